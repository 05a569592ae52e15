"""A model in the making: its arrays, its data and its ground constraints."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from modelgen import limits
from modelgen.data.models.ground.algebra import operands
from modelgen.data.models.ground.loops import Store
from modelgen.data.models.ground.rolling import MANY, Roller
from modelgen.data.models.ground.tables import Tables
from modelgen.errors import InputError
from modelgen.ir.model import Binding, Ints, Model, Objective, Role, Rule, Sense, Variable
from modelgen.ir.nodes import ONE, Call, Const, Expr, Items, Node, Op, Ref, children, is_boolean
from modelgen.ir.schema import Set

Bounds = tuple[int, int]

PACKED = (
    "The file has too many constraints to keep its single variables apart, so they are the cells"
    " of arrays, in the file's order. Tables of examples and answers still have their names."
)

_FEW_SCALARS = 20
"""So few single variables keep their names in any model."""
_DEEPEST = limits.NESTING // 3
"""An operand deeper than this could take its rule past the limit, once that is written out."""
_LARGEST_COPY = 40
"""The most nodes of an expression that is written out at each of many uses."""


def is_crowded(scalars: int, uses: int) -> bool:
    """Whether single variables must become an array. Apart, each of the constraints that use them
    is a rule of its own, which costs every command a millisecond."""
    return scalars > _FEW_SCALARS and uses > 2 * MANY


class Origin(NamedTuple):
    """Where a constraint comes from. Only those of one origin share a rule."""

    name: str = ""
    role: Role = ""
    sentence: str = ""


class Draft:
    """Collects variables and ground constraints. `model` rolls those of one form into a rule."""

    def __init__(self, reserved: Sequence[str] = ()) -> None:
        """No table will take a name in `reserved`, which must hold the user's."""
        self.tables = Tables(reserved)
        self.variables: dict[str, Variable] = {}
        self.sets: dict[str, Set] = {}
        self.cells: dict[str, list[Ref]] = {}
        """The cells of each variable array, in row-major order."""
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.positions: dict[Expr, int] = {}
        """The place of each cell in the list of its array."""
        self.fixed: dict[Expr, int] = {}
        """The cells that a constraint gives one value."""
        self.helpers = self.tables.fresh("helper")
        """The name of the array of helper variables, if there are any."""
        self._helpers: list[Bounds] = []
        self._measures: dict[Node, tuple[int, int]] = {}
        self.goal: tuple[Expr, Sense] | None = None
        self._constraints: dict[Origin, dict[Expr, None]] = {}
        self._bounds: dict[Expr, Bounds] = {}
        self._hulls: dict[str, Bounds] = {}

    def declare(
        self, name: str, shape: tuple[int, ...], domains: Sequence[Bounds], **fields: Any
    ) -> list[Ref]:
        """Add an array with the limits of each cell, and any other `fields` of a `Variable`."""
        limits.require(len(shape), limits.RANK, f"axes of {name!r}")
        limits.require(len(self.positions) + len(domains), limits.CELLS, "variables")
        if name in self.variables:
            raise InputError(f"two variables are called {name!r}; give each a name of its own")
        for low, high in set(domains):
            limits.require(max(-low, high), limits.MAGNITUDE, f"a value of {name!r}")
            limits.require(
                high - low + 1, limits.DOMAIN, f"values of {name!r}", "narrow its domain"
            )
        ends = np.array(domains, np.int64).reshape(-1, 2)
        lower, upper = (
            self._limit(f"{name}_{word}", ends[:, end].reshape(shape))
            for end, word in enumerate(("lower", "upper"))
        )
        self.variables[name] = Variable(name, tuple(map(Const, shape)), lower, upper, **fields)
        for limit in (end for end in (lower, upper) if isinstance(end, Ref)):
            self.tables.axes.setdefault(limit.name, self.variables[name].axes)
        places = product(*(map(Const, range(extent)) for extent in shape)) if domains else ()
        cells = [Ref(name, place) for place in places]
        self.cells[name], self.shapes[name] = cells, shape
        self.positions.update(zip(cells, range(len(cells)), strict=True))
        self._bounds.update(zip(cells, domains, strict=True))
        self._hulls[name] = (int(ends.min()), int(ends.max())) if cells else (0, 0)
        return cells

    def _limit(self, name: str, values: Ints) -> Expr:
        if not values.size or values.min() == values.max():
            return Const(int(values.max(initial=0) if not values.size else values.flat[0]))
        return Ref(self.tables.add(name, values))

    def helper(self, domain: Bounds) -> Ref:
        """A new variable that is not the user's."""
        cell = Ref(self.helpers, (Const(len(self._helpers)),))
        self._helpers.append(domain)
        self._bounds[cell] = domain
        return cell

    def is_unwieldy(self, expr: Expr, *, shared: bool) -> bool:
        """Whether a helper variable should stand for it. With `shared`, it has several uses."""
        size, depth = self._measure(expr)
        return depth > _DEEPEST or (shared and size > _LARGEST_COPY)

    def _measure(self, node: Node) -> tuple[int, int]:
        if isinstance(node, Const) or node in self.positions:
            return 1, 1
        if (known := self._measures.get(node)) is None:
            sizes, depths = zip((0, 0), *map(self._measure, children(node)), strict=True)
            known = self._measures[node] = sum(sizes) + 1, max(depths) + 1
        return known

    def require(self, test: Expr, origin: Origin = Origin()) -> None:  # noqa: B008
        """Add a constraint: a value that is 0 or 1."""
        if test != ONE:
            own = self._constraints.setdefault(origin, {})
            for part in operands(test, conjunction=True):
                own[part if is_boolean(part) else Op("eq", (part, ONE))] = None

    def bounds(self, expr: Expr) -> Bounds:
        """Limits on a value, which are no tighter than those that the evaluator finds."""
        if isinstance(expr, Const):
            return expr.value, expr.value
        if (known := self._bounds.get(expr)) is None:
            known = self._bounds[expr] = (0, 1) if is_boolean(expr) else self._interval(expr)
            limits.require(max(-known[0], known[1]), limits.MAGNITUDE, "a value of an expression")
        return known

    def _interval(self, expr: Expr) -> Bounds:
        match expr:
            case Ref(name) if name in self._hulls:
                return self._hulls[name]
            case Ref(name):
                return self.tables.hull(name)
            case Call("distinct", (Items(items),)):
                return min(len(items), 1), len(items)
            case Call(function, (Items(items),)):
                return interval(function, list(map(self.bounds, items)))
        assert isinstance(expr, Op)
        return interval(expr.op, list(map(self.bounds, expr.args)))

    def model(self) -> Model:
        """The model, with a different name for each rule."""
        if self._helpers:
            self.declare(self.helpers, (len(self._helpers),), self._helpers)
        if not self.variables:
            raise InputError("no variables; give a model that has some")
        roller, names = Roller(Store(self.tables.add, self.variables)), Tables()
        rules: list[Rule] = []
        for origin, constraints in self._constraints.items():
            own = roller.rules(list(constraints))
            for number, rule in enumerate(own, 1):
                name = f"{origin.name}_{number}" if len(own) > 1 else origin.name
                name = names.fresh(name if origin.name else f"c{len(rules) + 1}")
                rules.append(replace(rule, name=name, role=origin.role, sentence=origin.sentence))
        objective = self.goal and Objective(roller.expression(self.goal[0]), self.goal[1])
        return Model(
            variables=tuple(self.variables.values()),
            rules=tuple(rules),
            parameters=self.tables.parameters(),
            objective=objective,
            instances=(Binding("instance", self.tables.values),),
            sets=tuple(self.sets.values()),
            notes=(PACKED,) if any(v.columns for v in self.variables.values()) else (),
        )


def interval(op: str, parts: Sequence[Bounds]) -> Bounds:
    """Limits on the value of an operator or an aggregate, from those on its arguments."""
    if op in ("add", "sum", "min", "max"):
        combine: Any = {"min": min, "max": max}.get(op, sum)
        return combine(low for low, _ in parts), combine(high for _, high in parts)
    (low, high), (least, most) = parts[0], parts[-1]
    match op:
        case "sub":
            return low - most, high - least
        case "neg":
            return -high, -low
        case "abs":
            return max(low, -high, 0), max(-low, high)
        case "mod":
            top = max(-least, most, 1) - 1
            return min(max(low, -top), 0), max(min(high, top), 0)
        case "div" if least <= 0 <= most:
            return -max(-low, high), max(-low, high)
        case "div":
            corners = [quotient(a, b) for a in (low, high) for b in (least, most)]
        case _:
            corners = list(map(math.prod, product((low, high), (least, most))))
    return min(corners), max(corners)


def quotient(a: int, b: int) -> int:
    """`a / b`, rounded towards zero."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
