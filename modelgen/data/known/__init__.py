"""Read the constraints that a user already has, and join them to examples and learned models."""

from modelgen.data.known.join import join_known
from modelgen.data.known.merge import add_known
from modelgen.data.known.read import read_known

__all__ = ["add_known", "join_known", "read_known"]
