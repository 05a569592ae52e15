"""Read a model that is written in a solver's language. `read.READERS` lists the languages."""

from modelgen.data.models.read import read_model

__all__ = ["read_model"]
