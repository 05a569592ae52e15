"""A model together with one instance."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modelgen import limits
from modelgen.errors import InputError
from modelgen.ir.model import Binding, CostTable, Ints, Model, Rule
from modelgen.ir.nodes import Expr, Ref
from modelgen.ir.space import Space, Tuples

_NONE = np.zeros(0, np.int64)


class Problem(Space):
    """A model with its parameters set, so that shapes and domains are numbers.

    With no binding it takes the model's default instance.
    """

    def __init__(self, model: Model, binding: Binding | None = None) -> None:
        self.model, self._positions = model, dict[Ref, int]()
        self.binding = binding or (model.instances[-1] if model.instances else Binding())
        data = _parameters(model, self.binding)
        shapes = {v.name: tuple(map(data.constant, v.shape)) for v in model.variables}
        for name, shape in shapes.items():
            if min(shape, default=0) < 0:
                raise InputError(f"{name!r} would have the shape {shape}; use a larger size")
        limits.require(sum(map(math.prod, shapes.values())), limits.CELLS, "variables")
        lower, upper = [_NONE], [_NONE]
        for variable in model.variables:
            lower.append(_limit(data, variable.lower, shapes[variable.name]))
            upper.append(_limit(data, variable.upper, shapes[variable.name]))
            if (lower[-1] > upper[-1]).any():
                raise InputError(f"{variable.name!r} has an empty domain; widen it")
            widest = (upper[-1].astype(float) - lower[-1]).max(initial=0) + 1
            limits.require(int(widest), limits.DOMAIN, f"values of {variable.name!r}")
        super().__init__(data.values, shapes, np.concatenate(lower), np.concatenate(upper))

    @property
    def optimises(self) -> bool:
        """Whether some solutions are better than others."""
        return self.model.objective is not None or bool(self.model.costs)

    def members(self, name: str) -> tuple[str, ...]:
        """The names of the members of a set. A set of numbers has none."""
        found = self.model.set_named(name)
        if found and found.kind == "number":
            return ()
        return found.members if found and found.members else self.binding.labels.get(name, ())

    @property
    def labels(self) -> dict[str, tuple[str, ...]]:
        """For each variable array of codes or of named members, the name of each value."""
        return {
            v.name: labels
            for v in self.model.variables
            if (labels := v.labels or (self.members(v.type.of) if v.type.kind == "member" else ()))
        }

    def with_rules(self, rules: Iterable[Rule]) -> Problem:
        """The same instance under other rules."""
        return Problem(replace(self.model, rules=tuple(rules)), self.binding)

    def scope(self, table: CostTable) -> tuple[int, ...]:
        """The flat positions of the cells of a cost table."""
        if unknown := [ref.name for ref in table.scope if ref.name not in self.offsets]:
            raise InputError(f"a cost table is over {unknown[0]!r}, which is not a variable")
        cells = tuple(map(self._position, table.scope))
        sizes = tuple(int(self.upper[cell] - self.lower[cell]) + 1 for cell in cells)
        if table.costs.shape != sizes or len(set(cells)) < len(cells):
            raise InputError(
                f"a cost table over {table.scope[0].name!r} needs different cells and the shape"
                f" {sizes}; learn the costs again for this instance"
            )
        return cells

    def _position(self, cell: Ref) -> int:
        if cell not in self._positions:
            place = int(self.address(cell, Tuples()).lower[0]) if self.shapes[cell.name] else 0
            self._positions[cell] = self.offsets[cell.name] + place
        return self._positions[cell]

    def split(self, assignment: NDArray[Any]) -> dict[str, NDArray[Any]]:
        """The arrays of a flat assignment, or of a stack of them."""
        return {name: assignment[..., self.positions(name)] for name in self.shapes}


def _parameters(model: Model, binding: Binding) -> Space:
    values: dict[str, Ints] = {}
    data = Space(values, {}, _NONE, _NONE)
    for parameter in model.parameters:
        if parameter.formula is not None:
            values[parameter.name] = np.asarray(data.constant(parameter.formula))
        elif parameter.name in binding.values:
            values[parameter.name] = np.asarray(binding.values[parameter.name], np.int64)
        else:
            raise InputError(f"{binding.name}: {parameter.name!r} has no value; give --instance")
    for parameter in model.parameters:
        shape, value = tuple(map(data.constant, parameter.shape)), values[parameter.name]
        if not value.size and 0 in shape:
            values[parameter.name] = value.reshape(shape)
        elif value.shape != shape:
            raise InputError(
                f"{binding.name}: {parameter.name!r} has the shape {value.shape}, not {shape};"
                " give --instance with data of this size"
            )
    return data


def _limit(data: Space, expr: Expr, shape: tuple[int, ...]) -> Ints:
    if isinstance(expr, Ref) and not expr.indices and np.ndim(data.values.get(expr.name, 0)):
        if data.values[expr.name].shape != shape:
            raise InputError(f"{expr.name!r} is a domain limit, so it needs the shape {shape}")
        return data.values[expr.name].ravel()
    return np.full(math.prod(shape), data.constant(expr), np.int64)
