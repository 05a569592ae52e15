"""toulbar2's .wcsp and .cfn formats, solved by toulbar2."""

from .backend import Wcsp

__all__ = ["Wcsp"]
