"""Assignments near the solutions, to see what a rule adds to the others."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from modelgen.ir.model import Ints
from modelgen.ir.space import Space
from modelgen.learn.flat.sample import Sample
from modelgen.verify.moves import moves

_VALUES = 2_000_000
"""Values in one batch of probes, which bounds its memory and its time."""
_FEWEST, _MOST = 64, 6000
"""Probes in a batch. The most give each of an array's 20 or so moves 300 tries."""
_PATCHES = 32
"""Setting up the moves costs more than making them, so further scopes share a patch."""
_AROUND = 2
"""Further lines along each axis of a patch, for its cells to trade values with."""


def general(sample: Sample) -> Ints:
    """Neighbours of the solutions, and a quarter as many shuffled rows."""
    count = _batch(sample, 1)
    near = _moved(sample, _arrays(sample), count)
    return np.concatenate([near, _within_domains(sample, sample.shuffled[: count // 4])])


def aimed(sample: Sample, scopes: Sequence[Sequence[int]]) -> Ints:
    """Neighbours that differ from a solution only in and around one of the scopes."""
    scopes = list(dict.fromkeys(map(tuple, scopes)))
    arrays, parts = _arrays(sample), [np.zeros((0, sample.problem.cells), sample.problem.dtype)]
    shares = np.array_split(np.arange(len(scopes)), _PATCHES)[: len(scopes)]
    for share in shares:
        cells = np.concatenate([scopes[number] for number in share])
        patches = [_patch(array, cells, sample.rng) for array in arrays]
        parts.append(_moved(sample, [p for p in patches if p.size], _batch(sample, len(shares))))
    return np.concatenate(parts)


def _batch(sample: Sample, parts: int) -> int:
    return int(np.clip(_VALUES // sample.problem.cells // parts, _FEWEST // parts, _MOST))


def _arrays(sample: Sample) -> list[Ints]:
    """The cells as arrays. Columns of one kind make a line, so that moves can exchange them."""
    problem = sample.problem
    shaped = [problem.positions(name) for name, shape in problem.shapes.items() if shape]
    columns = [problem.offsets[name] for name, shape in problem.shapes.items() if not shape]
    lines = [np.intersect1d(kind, np.array(columns, int)) for kind in sample.kinds]
    return [array for array in (*shaped, *lines) if array.size]


def _patch(array: Ints, cells: Ints, rng: np.random.Generator) -> Ints:
    """The part of an array that the lines through `cells` span, with a few others."""
    places = np.nonzero(np.isin(array, cells))
    if not len(places[0]):
        return array[:0]
    lines = []
    for own, extent in zip(places, array.shape, strict=True):
        others = rng.permutation(np.setdiff1d(np.arange(extent), own))
        lines.append(np.union1d(own, others[:_AROUND]))
    return np.asarray(array[np.ix_(*lines)])


def _moved(sample: Sample, arrays: list[Ints], count: int) -> Ints:
    """Solutions after one move within these arrays of cells."""
    problem, rng = sample.problem, sample.rng
    cells = np.concatenate([array.ravel() for array in arrays])
    shapes = {str(number): array.shape for number, array in enumerate(arrays)}
    space = Space({}, shapes, problem.lower[cells], problem.upper[cells])
    rows = _within_domains(sample, sample.rows[rng.integers(len(sample), size=count)])
    part, kinds = rows[:, cells].astype(np.int64), moves(space)
    # Not `neighbours`, which draws its own starts: each row must keep the rest of its cells.
    for kind, some in zip(
        rng.permutation(len(kinds)), np.array_split(part, len(kinds)), strict=True
    ):
        if len(some):
            kinds[kind](some, rng)
    rows[:, cells] = np.clip(part, space.lower, space.upper)
    return rows


def _within_domains(sample: Sample, rows: Ints) -> Ints:
    problem = sample.problem
    return np.asarray(np.clip(rows, problem.lower, problem.upper), problem.dtype)
