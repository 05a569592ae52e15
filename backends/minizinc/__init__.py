"""MiniZinc models and data files, solved by Gecode."""

from .backend import MiniZinc

__all__ = ["MiniZinc"]
