"""What .wcsp and .cfn share: cost functions over value indices, under a bound on their sum."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modelgen import limits
from modelgen.data.models.catalogue import Catalogue
from modelgen.errors import InputError
from modelgen.ir.build import minus, times
from modelgen.ir.model import FORBIDDEN, CostTable, Ints, Model, Objective
from modelgen.ir.modelfile_check import at
from modelgen.ir.nodes import ZERO, Call, Const, Expr, Items, Op, Ref


class Function(NamedTuple):
    """Each of the different `rows` of indices has its own cost, and any other row `default`."""

    name: str
    scope: list[Ref]
    default: int
    rows: Ints
    costs: Ints


class CostCatalogue(Catalogue):
    """A function that only forbids becomes a rule, and any other a cost table."""

    def __init__(self) -> None:
        super().__init__()
        self._functions: list[Function] = []

    def variable(self, name: str, size: int) -> None:
        """Add a variable whose values are its indices."""
        if size < 1:
            raise InputError(f"{name!r} has the domain size {size}; give 1 or more")
        limits.require(size, limits.DOMAIN, f"values of {name!r}")
        self.declare(name, [np.arange(size)])

    def sizes(self, scope: Sequence[Ref]) -> list[int]:
        """The number of values of each variable."""
        return [len(self.domains[cell]) for cell in scope]

    def function(self, function: Function) -> None:
        """Add a function in extension."""
        scope, rows = function.scope, function.rows
        self.spend(rows.size)
        if len(set(scope)) < len(scope):
            raise InputError("its scope has a variable twice; mend it")
        if ((rows < 0) | (rows >= self.sizes(scope))).any():
            raise InputError("a tuple has a value outside its domain; mend it")
        if len(rows) > 1 and (not scope or len(np.unique(rows, axis=0)) < len(rows)):
            raise InputError("a tuple is listed twice; keep one")
        self._functions.append(function)

    def different_indices(self, name: str, scope: Sequence[Ref]) -> None:
        """toulbar2's all-different compares indices, which are values only in equal domains."""
        if len({self.domains[cell][0] for cell in scope}) <= 1 and all(
            (np.diff(self.domains[cell]) == 1).all() for cell in scope
        ):
            self.different(name, scope)
        else:
            indices = [self._lookup([cell], np.arange(len(self.domains[cell]))) for cell in scope]
            self.different(name, indices)

    def knapsack(self, name: str, capacity: int, weights: Sequence[tuple[Ref, int, int]]) -> None:
        """Require that the weights of the chosen (variable, index) add up to `capacity`."""
        terms = []
        for cell, index, weight in weights:
            if not 0 <= index < len(self.domains[cell]):
                raise InputError(f"{cell.name!r} has no value number {index}; mend it")
            chosen = Op("eq", (cell, Const(int(self.domains[cell][index]))))
            terms.append(times(Const(weight), chosen))
        self.require(name, Op("ge", (Call("sum", (Items(tuple(terms)),)), Const(capacity))))

    def network(self, bound: int, precision: int = 0, *, negated: bool = False) -> Model:
        """The model whose solutions cost less than `bound` in all.

        `negated` costs come from a file that maximises. They become its objective again, unless
        they have decimals, which an objective cannot.
        """
        levels = [self._levels(function) for function in self._functions]
        least = sum(int(each[0]) for each in levels if each[0] != FORBIDDEN)
        slack, constant = bound - least, 0
        soft: list[tuple[list[Ref], Ints]] = []
        if slack <= 0:
            self.require("bound", Op("ne", (ZERO, ZERO)))
        for function, costs in zip(self._functions, levels, strict=True):
            # A cost forbids if it reaches the bound even where all others are at their least.
            ceiling = min(int(costs[0]) + max(slack, 1), FORBIDDEN)
            with at(function.name):
                if (costs < ceiling).sum() > 1:
                    soft.append((function.scope, self._dense(function, ceiling)))
                    continue
                constant += int(costs[0]) if costs[0] < ceiling else 0
                if costs[-1] >= ceiling:
                    self._forbid(function, ceiling)
        limits.require(abs(constant), limits.MAGNITUDE, "the constant cost")
        if constant + sum(int(table[table != FORBIDDEN].max()) for _, table in soft) >= bound:
            paid = tuple(self._lookup(s, np.where(t == FORBIDDEN, 0, t)) for s, t in soft)
            self.require("bound", Op("lt", (Call("sum", (Items(paid),)), Const(bound - constant))))
        if constant and self.domains:
            first = next(iter(self.domains))
            soft.append(([first], np.full(self.sizes([first]), constant)))
        unit = 10**precision
        if negated and soft and not any((t[t != FORBIDDEN] % unit).any() for _, t in soft):
            gains = tuple(self._gain(scope, table, unit) for scope, table in soft)
            return replace(
                self.model(), objective=Objective(Call("sum", (Items(gains),)), "maximize")
            )
        tables = tuple(CostTable(tuple(s), self._spread(s, t, FORBIDDEN)) for s, t in soft)
        return replace(self.model(), costs=tables, precision=precision if tables else 0)

    def _gain(self, scope: list[Ref], table: Ints, unit: int) -> Expr:
        """A negated table as a term of the objective. What it forbids becomes a rule."""
        if len(rows := np.argwhere(table == FORBIDDEN)):
            self._forbid(Function("", scope, 0, rows, np.full(len(rows), FORBIDDEN)), FORBIDDEN)
        return self._lookup(scope, np.where(table == FORBIDDEN, 0, -table // unit))

    def _levels(self, function: Function) -> Ints:
        """The different costs that some tuple has."""
        partial = len(function.rows) < math.prod(self.sizes(function.scope))
        return np.unique(np.append(function.costs, function.default) if partial else function.costs)

    def _forbid(self, function: Function, ceiling: int) -> None:
        if not function.scope:
            self.require(function.name, Op("ne", (ZERO, ZERO)))
            return
        allowed = function.default >= ceiling
        rows = function.rows[(function.costs < ceiling) == allowed]
        values = [self.domains[cell][rows[:, k]] for k, cell in enumerate(function.scope)]
        self.table(function.name, function.scope, np.column_stack(values), allowed=allowed)

    def _dense(self, function: Function, ceiling: int) -> Ints:
        limits.require(len(function.scope), 20, "variables of a table of finite costs")
        self.spend(math.prod(shape := self.sizes(function.scope)))
        table = np.full(shape, function.default, np.int64)
        table[tuple(function.rows.T)] = function.costs
        return np.where(table >= ceiling, FORBIDDEN, table)

    def _spread(self, scope: Sequence[Ref], table: Ints, filler: int) -> Ints:
        """A table by index as one by value, counted from each variable's lowest."""
        places = [self.domains[cell] - self.domains[cell].min() for cell in scope]
        self.spend(math.prod(shape := [int(place.max()) + 1 for place in places]))
        spread = np.full(shape, filler, np.int64)
        spread[np.ix_(*places)] = table
        return spread

    def _lookup(self, scope: Sequence[Ref], table: Ints) -> Expr:
        indices = tuple(minus(cell, int(self.domains[cell].min())) for cell in scope)
        return Ref(self.data(self._spread(scope, table, 0)), indices)
