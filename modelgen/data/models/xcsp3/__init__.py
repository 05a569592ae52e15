"""XCSP3, after Boussemart, Lecoutre, Audemard and Piette, "XCSP3-core: A Format for Representing
Constraint Satisfaction/Optimization Problems", and the format's solution checker."""

from modelgen.data.models.xcsp3.instance import read_xcsp3

__all__ = ["read_xcsp3"]
