"""Read FlatZinc, and MiniZinc through the FlatZinc that its compiler writes."""

from modelgen.data.models.flatzinc.compiler import read_minizinc
from modelgen.data.models.flatzinc.reader import read_flatzinc

__all__ = ["read_flatzinc", "read_minizinc"]
