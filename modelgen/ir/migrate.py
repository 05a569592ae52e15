"""Bring a model of an earlier format up to date. Its answers stay as they were."""

from __future__ import annotations

from dataclasses import replace

from modelgen.ir.model import Model
from modelgen.ir.schema import Set, Type


def from_format_1(model: Model) -> Model:
    """Format 1 had axes and labels, but neither sets nor types."""
    sets: dict[str, Set] = {}
    for variable in model.variables:
        for axis, size in zip(variable.axes, variable.shape, strict=False):
            sets.setdefault(axis.key, Set(axis.key, size, "number" if axis.ordered else "name"))
    variables = (replace(v, type=Type("code")) if v.labels else v for v in model.variables)
    return replace(model, sets=tuple(sets.values()), variables=tuple(variables))
