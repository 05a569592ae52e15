"""Assignments near the solutions, to see what a rule adds to the others."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from modelgen.ir.model import Ints
from modelgen.learn.flat.sample import Sample
from modelgen.verify.moves import neighbours

_CELLS = 3_000_000
"""Values in one batch of probes."""


def general(sample: Sample) -> Ints:
    """Small changes, shuffled rows, and changes that a grid's own rules tend to allow."""
    problem, rng = sample.problem, sample.rng
    count = int(np.clip(_CELLS // 8 // problem.cells, 16, 1500))
    starts = _starts(sample, count)
    # Two values trade places everywhere.
    a, b = np.take_along_axis(starts, rng.integers(problem.cells, size=(count, 2)), 1).T[..., None]
    parts = [np.where(starts == a, b, np.where(starts == b, a, starts))]
    parts += [neighbours(problem, sample.rows, 2 * count, rng), sample.shuffled[:count]]
    for name, shape in problem.shapes.items():
        for axis in range(len(shape)):
            cells = np.moveaxis(problem.positions(name), axis, 0).reshape(shape[axis], -1)
            moved = _starts(sample, count // len(shape))
            here, there = cells[rng.integers(shape[axis], size=(2, len(moved)))]
            parts.append(_swapped(moved, here, there))
    return _within_domains(sample, parts)


def aimed(sample: Sample, scopes: Sequence[Sequence[int]]) -> Ints:
    """Changes to the cells of each scope: new values, and swaps with other cells."""
    problem, rng = sample.problem, sample.rng
    each = int(np.clip(_CELLS // problem.cells // max(len(scopes), 1), 4, 1500))
    picks = [rng.choice(scope, (2, each)) for scope in scopes]
    if not picks:
        return sample.rows[:0]
    targets = np.concatenate(picks, axis=1)
    probes, partners = _starts(sample, targets.shape[1]), _partners(sample)
    for here, share in zip(targets, (1, 0.5), strict=True):
        rows = np.flatnonzero(rng.random(len(probes)) < share)
        cell, move = here[rows], rng.integers(4, size=len(rows))
        other = partners[rng.integers(len(partners), size=len(rows)), cell]
        old = probes[rows, cell]
        fresh = rng.integers(problem.lower[cell], problem.upper[cell], endpoint=True)
        usual = sample.rows[rng.integers(len(sample), size=len(rows)), cell]
        probes[rows, cell] = np.select([move == 0, move == 1], [fresh, usual], probes[rows, other])
        probes[rows[move > 1], other[move > 1]] = old[move > 1]
    return _within_domains(sample, [probes])


def _starts(sample: Sample, count: int) -> Ints:
    return sample.rows[sample.rng.integers(len(sample), size=count)]


def _swapped(rows: Ints, here: Ints, there: Ints) -> Ints:
    each = np.arange(len(rows))[:, None]
    rows[each, here], rows[each, there] = rows[each, there], rows[each, here]
    return rows


def _partners(sample: Sample) -> Ints:
    """Cells to swap each cell with: in its own lines if it has any, and anywhere."""
    problem, rng = sample.problem, sample.rng
    partners = rng.integers(problem.cells, size=(32, problem.cells))
    for name, shape in problem.shapes.items():
        for partner in partners[:24] if shape else ():
            cells = problem.positions(name)
            partner[cells] = rng.permuted(cells, axis=int(rng.integers(len(shape))))
    return partners


def _within_domains(sample: Sample, parts: list[Ints]) -> Ints:
    problem = sample.problem
    probes = np.concatenate([part.astype(problem.dtype, copy=False) for part in parts])
    return np.asarray(probes[((probes >= problem.lower) & (probes <= problem.upper)).all(axis=1)])
