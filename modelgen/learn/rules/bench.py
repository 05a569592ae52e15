"""Where candidates are evaluated: a space that compiles what they share only once."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from modelgen import limits
from modelgen.ir.model import Ints
from modelgen.ir.nodes import Expr, Generator, Index, Ref, names, walk
from modelgen.ir.space import Space, Tuples
from modelgen.ir.terms import Term
from modelgen.learn.rules.candidate import Candidate


class Bench(Space):
    """It refuses unwieldy candidates. With a `share` below 1, it tries only some index tuples."""

    def __init__(self, space: Space, share: float = 1) -> None:
        super().__init__(space.values, space.shapes, space.lower, space.upper)
        self.ground_limit = max(2_500_000, 12 * self.cells)
        self._share = share
        self._root = Tuples()
        self._known: dict[Any, Any] = {}
        self._rows = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Bench, (Space(self.values, self.shapes, self.lower, self.upper), self._share)

    def _keep(self, key: Any, value: Any, owner: Tuples, rows: int) -> Any:
        self._rows += rows + 20
        if self._rows > max(3_000_000, 100 * self.cells):
            self._known.clear()
            self._rows = 0
        # Holding the owner keeps its id from being used again.
        self._known[key] = value, owner
        return value, owner

    def expand(self, over: Generator, outer: Tuples | None = None) -> tuple[Tuples, Ints]:
        owner = outer or self._root
        if (known := self._known.get((over, id(owner)))) is None:
            tuples, parents = super().expand(over, owner)
            limits.require(tuples.count, max(60_000, 9 * self.cells), "terms in a candidate")
            wanted = max(12, math.ceil(tuples.count * self._share))
            if outer is None and wanted < tuples.count:
                rows = np.sort(np.random.default_rng(0).choice(tuples.count, wanted, replace=False))
                tuples, parents = tuples.take(rows), parents[rows]
            known = self._keep((over, id(owner)), (tuples, parents), owner, tuples.count)
        found: tuple[Tuples, Ints] = known[0]
        return found

    def term(self, expr: Expr, tuples: Tuples) -> Term:
        if (known := self._known.get((expr, id(tuples)))) is None:
            looks_up = isinstance(expr, Ref) and not names(*expr.indices).isdisjoint(self.shapes)
            term = self._looked_up(expr, tuples) if looks_up else super().term(expr, tuples)
            known = self._keep((expr, id(tuples)), term, tuples, tuples.count)
        found: Term = known[0]
        return found

    def _looked_up(self, expr: Expr, tuples: Tuples) -> Term:
        """A look-up by a variable is slow, and pairs and windows repeat each one many times."""
        key = np.zeros(tuples.count, np.int64)
        for name in {n.name for n in walk(expr) if isinstance(n, Index)} & set(tuples.indices):
            index = tuples.indices[name] - tuples.indices[name].min(initial=0)
            key = key * (index.max(initial=0) + 1) + index
        _, first, again = np.unique(key, return_index=True, return_inverse=True)
        once = super().term(expr, tuples.take(first))
        return Term(
            once.lower[again],
            once.upper[again],
            once.magnitude,
            lambda x: once.values(x).take(again, 0),
        )

    def compiled(self, expr: Expr, over: Generator) -> Term:
        """`expr` for each tuple of `over`."""
        return self.term(expr, self.expand(over)[0])

    def excess(self, candidate: Candidate, columns: Ints, values: Ints | None = None) -> Ints:
        """By how much each tuple breaks a candidate, where positive: [tuples, assignments]."""
        if values is None:
            values = self.compiled(candidate.expr, candidate.over).values(columns)
        if candidate.relation == "holds":
            return np.equal(values, 0).view(np.int8)
        bound = self.compiled(candidate.bound, candidate.over).values(columns)
        if candidate.relation in ("eq", "ne"):
            test = np.not_equal if candidate.relation == "eq" else np.equal
            broken: Ints = test(values, bound).view(np.int8)
            return broken
        return subtract(values, bound) if candidate.relation == "le" else subtract(bound, values)


def subtract(a: Ints, b: Ints) -> Ints:
    """`a - b`, in a type wide enough for it."""
    width = min(2 * max(a.itemsize, b.itemsize), 8)
    difference: Ints = np.subtract(a, b, dtype=np.dtype(f"i{width}"))
    return difference
