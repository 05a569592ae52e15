"""DIMACS CNF and weighted CNF, solved through PySAT."""

from .backend import Cnf

__all__ = ["Cnf"]
