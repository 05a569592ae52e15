"""Globals, tables, `distinct` and `product` in simpler ground nodes, exact under negation too."""

from __future__ import annotations

from functools import reduce

from modelgen import limits
from modelgen.ir.build import times
from modelgen.ir.globals import GLOBALS
from modelgen.ir.globals.definition import Helpers
from modelgen.ir.globals.parts import all_of, any_of, op, sum_of
from modelgen.ir.nodes import ONE, Call, Cell, Const, Expr, Items, Table
from modelgen.ir.space import Space
from modelgen.rewrite.conditions import items_of


class _NoHelpers:
    """For a back end that cannot add variables. Shared parts are repeated, so the text of a large
    `connected` or `subcircuit` grows exponentially."""

    def __init__(self, space: Space) -> None:
        self.space = space

    def bounds(self, expr: Expr) -> tuple[int, int]:
        match expr:
            case Const(value):
                return value, value
            case Cell(position):
                return int(self.space.lower[position]), int(self.space.upper[position])
        return -limits.MAGNITUDE, limits.MAGNITUDE

    def variable(self, expr: Expr) -> Expr:
        return expr


def decompose(expr: Call | Table, space: Space, helpers: Helpers | None = None) -> Expr:
    """`expr` in operators, `Element`, `sum`, `min`, `max`, `any`, `all` and simpler globals."""
    if isinstance(expr, Table):
        items = items_of(expr.items)
        rows = dict.fromkeys(map(tuple, space.values[expr.relation].tolist()))
        tests = ([op("eq", x, v) for x, v in zip(items, row, strict=True)] for row in rows)
        return any_of(map(all_of, tests))
    if expr.function == "product":
        return reduce(times, items_of(expr.lists[0]) or (ONE,))
    if expr.function == "distinct":
        xs = items_of(expr.lists[0])
        limits.require(len(xs) ** 2, limits.GROUND, "pairs in one distinct")
        return sum_of(all_of(op("ne", x, y) for y in xs[:k]) for k, x in enumerate(xs))
    constraint = GLOBALS[expr.function]
    args = (arg.items if isinstance(arg, Items) else arg for arg in constraint.unpack(expr))
    return constraint.decompose(helpers or _NoHelpers(space), *args)
