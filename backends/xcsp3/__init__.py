"""XCSP3-core, solved by ACE."""

from .backend import Xcsp3

__all__ = ["Xcsp3"]
