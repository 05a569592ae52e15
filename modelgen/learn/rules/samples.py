"""The instances and examples that candidates are tried on. Winners then face all the data."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelgen.ir.model import Ints
from modelgen.ir.space import Space
from modelgen.learn.rules.bench import Bench
from modelgen.verify.moves import uniform

INSTANCES = 5
EXAMPLES = 1200
"""In all samples together."""
DRAWS = 32
"""Random assignments with the examples' value frequencies."""
RIVALS = 80
"""Assignments that the rules known so far allow."""
LARGE = 1200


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
            uniform(space, RIVALS // 2, rng).astype(space.dtype),
            _like(space, examples, RIVALS // 2, rng),
        ]
        samples.append(
            Sample(number, Bench(space), space.columns(np.concatenate(rows)), len(examples))
        )
    return samples
