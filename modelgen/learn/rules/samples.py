"""The instances and examples that candidates are tried on. Winners then face all the data."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from modelgen import limits
from modelgen.ir.model import Ints
from modelgen.ir.nodes import Expr, Generator, Ref, names
from modelgen.ir.space import Space, Tuples
from modelgen.ir.terms import Term
from modelgen.learn.rules.candidate import Candidate

INSTANCES = 5
EXAMPLES = 1200
"""In all samples together."""
DRAWS = 32
"""Random assignments with the examples' value frequencies."""
RIVALS = 80
"""Assignments that the rules known so far allow."""
LARGE = 1200


class Bench(Space):
    """A space that compiles what candidates share only once, and refuses unwieldy ones."""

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
        if self._rows > 12_000_000:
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
            term, rows = super().term(expr, tuples), tuples.count
            if isinstance(expr, Ref) and rows < 5000 and names(*expr.indices) & set(self.shapes):
                term, rows = _remembering(term), 20 * rows
            known = self._keep((expr, id(tuples)), term, tuples, rows)
        found: Term = known[0]
        return found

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


def _remembering(term: Term) -> Term:
    """Many candidates look up the same values for the same assignments, one after another."""
    last: list[Ints] = []

    def run(columns: Ints) -> Ints:
        if not last or last[0] is not columns:
            last[:] = columns, term.values(columns)
        return last[1]

    return replace(term, run=run)


def subtract(a: Ints, b: Ints) -> Ints:
    """`a - b`, in a type wide enough for it."""
    width = min(2 * max(a.itemsize, b.itemsize), 8)
    difference: Ints = np.subtract(a, b, dtype=np.dtype(f"i{width}"))
    return difference


@dataclass(frozen=True, eq=False)
class Sample:
    """Distinct examples of one instance, and random assignments to compare them with.

    `columns` holds the `count` examples, then `DRAWS` assignments whose cells are drawn with the
    examples' value frequencies, then `RIVALS` that the rules known so far allow.
    """

    number: int
    bench: Bench
    columns: Ints
    count: int

    @property
    def examples(self) -> Ints:
        """The examples, one a row."""
        return self.columns[:, : self.count].T

    @property
    def large(self) -> bool:
        """Whether the instance is too large to try everything on all of it."""
        return self.bench.cells >= LARGE

    def against(self, rivals: Ints) -> Sample:
        """The same sample with other rivals; with none, the examples stand in."""
        rivals = rivals if len(rivals) else self.examples
        rivals = rivals[np.linspace(0, len(rivals) - 1, RIVALS).astype(int)]
        columns = np.hstack([self.columns[:, : self.count + DRAWS], self.bench.columns(rivals)])
        return Sample(self.number, self.bench, columns, self.count)

    def scout(self) -> Sample:
        """The same sample, on so few index tuples that it is as quick as a small one."""
        bench = Bench(self.bench, min(1, 0.5 * LARGE / max(self.bench.cells, 1)))
        return Sample(self.number, bench, self.columns, self.count)


def uniform(space: Space, count: int, rng: np.random.Generator) -> Ints:
    """Uniformly random assignments, one a row."""
    shape = (count, space.cells)
    return rng.integers(space.lower, space.upper, shape, endpoint=True).astype(space.dtype)


def _like(space: Space, examples: Ints, count: int, rng: np.random.Generator) -> Ints:
    draws = np.empty((count, space.cells), space.dtype)
    for name in space.shapes:
        cells = space.positions(name).ravel()
        if len(cells):
            shape = (count, len(cells))
            draws[:, cells] = examples[
                rng.integers(len(examples), size=shape), rng.choice(cells, shape)
            ]
    return np.clip(draws, space.lower, space.upper).astype(space.dtype)


def _pooled(spaces: Sequence[Space], solutions: Sequence[Ints]) -> list[Ints]:
    """Instances that differ only in their labels give all their examples to the first."""
    twins: dict[tuple[Any, ...], list[int]] = {}
    for number, space in enumerate(spaces):
        data = (np.asarray(a).tobytes() for a in (space.lower, space.upper, *space.values.values()))
        twins.setdefault((*space.shapes.values(), *data), []).append(number)
    pooled = [examples[:0] for examples in solutions]
    for first, *rest in twins.values():
        parts = [solutions[number] for number in (first, *rest)]
        pooled[first] = np.concatenate(parts) if rest else parts[0]
    return pooled


def draw_samples(
    spaces: Sequence[Space], solutions: Sequence[Ints], rng: np.random.Generator
) -> list[Sample]:
    """Samples of the instances that tell the most for their size, the best first."""
    solutions = _pooled(spaces, solutions)

    def worth(number: int) -> float:
        cells = spaces[number].cells
        return min(len(solutions[number]), 40) * math.log(1 + cells) / (1 + cells / 120)

    order = sorted((k for k, s in enumerate(solutions) if s.size), key=worth, reverse=True)
    counts = np.cumsum([len(solutions[k]) for k in order])
    # With few examples in each, more instances are needed.
    order = order[: max(INSTANCES, min(2 * INSTANCES, int(np.searchsorted(counts, 60)) + 1))]
    samples = []
    for number in order:
        space, examples = spaces[number], solutions[number]
        most = max(40, min(EXAMPLES, 100_000 // space.cells) // len(order))
        if len(examples) > most:
            examples = examples[np.sort(rng.choice(len(examples), most, replace=False))]
        rows = [
            examples.astype(space.dtype),
            _like(space, examples, DRAWS, rng),
            uniform(space, RIVALS // 2, rng),
            _like(space, examples, RIVALS // 2, rng),
        ]
        samples.append(
            Sample(number, Bench(space), space.columns(np.concatenate(rows)), len(examples))
        )
    return samples
