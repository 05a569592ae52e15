"""CPMpy scripts, solved by CP-SAT in this process."""

from .backend import Cpmpy

__all__ = ["Cpmpy"]
