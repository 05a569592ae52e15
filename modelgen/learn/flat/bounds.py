"""Upper bounds on many quantities at once, and bounds on sums and counts.

A bound needs two kinds of evidence. Shuffled rows must pass it often, and enough solutions must
press against it to show that the next value is impossible and not just rare.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from modelgen.ir.model import Ints, Rule
from modelgen.ir.nodes import Const, Op
from modelgen.learn.expressions import count, linear
from modelgen.learn.flat.sample import FEW_VALUES, Finding, Sample, scope_of

_TIGHT = math.log(0.01)
_LOOSE = math.log(0.25)
"""The chance of a bound being one too tight: below the first it is kept, below this doubted."""
_RIVALS = 20
"""Totals are few, but they are tried beside all the other kinds of rule."""
_TRIPLES = 16
"""The most cells among which every three are tried."""


class Top(NamedTuple):
    """An upper bound on one of the quantities."""

    number: int
    bound: int
    chance: float
    loose: bool


def highest(sample: Sample, seen: Ints) -> Ints:
    """The largest value in each row of [quantities, examples], but for the spare examples."""
    if not sample.spare:
        return np.asarray(seen.max(axis=1))
    return np.sort(seen, axis=1, kind="stable")[:, -1 - sample.spare]


def tops(sample: Sample, seen: Ints, shuffled: Ints, candidates: float) -> Iterator[Top]:
    """The notable bounds, from each quantity's values on the solutions and on shuffled rows."""
    top = highest(sample, seen)[:, None]
    rejected = np.count_nonzero(shuffled > top, axis=1)
    for k in np.flatnonzero(sample.notable(sample.chance(rejected), candidates)).tolist():
        bound = int(top[k, 0])
        exceptions, reached = int((seen[k] > bound).sum()), int((seen[k] == bound).sum())
        chance = float(sample.chance(rejected[k], exceptions))
        if reached > 10 * exceptions and sample.notable(chance, candidates):
            doubt = _doubt(seen[k], shuffled[k], bound, reached)
            if doubt < _LOOSE:
                yield Top(k, bound, chance, doubt > _TIGHT)


def _doubt(seen: Ints, shuffled: Ints, bound: int, reached: int) -> float:
    """The chance that the next value is allowed, though no solution has it."""
    at = np.count_nonzero(shuffled == bound) + 1
    beyond = float(np.count_nonzero(shuffled == shuffled[shuffled > bound].min()))
    if len(inside := seen[seen < bound]):
        # Where solutions thin out faster than shuffled rows do, this is a tail and no wall.
        before = (inside == inside.max()).sum() / ((shuffled == inside.max()).sum() + 1)
        beyond *= min(1, (reached + math.sqrt(reached)) / at / before) ** 3
    return reached * math.log(at / (at + beyond))


def totals(sample: Sample) -> Iterator[Finding]:
    """Bounds on the sum, and on the count of each value, over like cells and over slices."""
    problem = sample.problem
    scopes = [cells for cells in sample.alike(np.arange(problem.cells)) if len(cells) > 2]
    numbers = sample.numbers
    if len(numbers) > 2 and not any(np.isin(numbers, cells).all() for cells in scopes):
        yield from _sums(sample, numbers[None], np.ones(len(numbers), int), math.log(_RIVALS), 2)
    blocks = [cells[None] for cells in scopes]
    for name, shape in problem.shapes.items():
        for axis, extent in enumerate(shape if len(shape) > 1 and min(shape) > 1 else ()):
            blocks.append(np.moveaxis(problem.positions(name), axis, 0).reshape(extent, -1))
    tried = math.log(_RIVALS + sum(map(len, blocks)))
    for block in blocks:
        if not sample.labelled[block].any() and abs(sample.rows[:, block]).max() < 2**31:
            yield from _sums(sample, block, np.ones(block.shape[1], int), tried, tier=2)
        values = np.unique(sample.rows[:, block]).tolist()
        if len(values) <= FEW_VALUES and (len(values) > 2 or sample.labelled[block].any()):
            for value in values:
                yield from _counts(sample, block, value, tried + math.log(len(values)))


def sums_of_three(sample: Sample) -> Iterator[Finding]:
    """Bounds on `a + b + c` and on `a + b - c`."""
    if 2 < len(sample.numbers) <= _TRIPLES:
        scopes = np.array(list(combinations(sample.numbers, 3)))
        for signs in ((1, 1, 1), (1, 1, -1), (1, -1, 1), (-1, 1, 1)):
            yield from _sums(sample, scopes, np.array(signs), math.log(4 * len(scopes)), tier=5)


def _sums(sample: Sample, scopes: Ints, signs: Ints, tried: float, tier: int) -> Iterator[Finding]:
    seen, shuffled = (
        np.einsum("skr,k->sr", rows.T[scopes], signs) for rows in (sample.rows, sample.shuffled)
    )
    for side in (1, -1):
        for top in tops(sample, side * seen, side * shuffled, tried + math.log(2)):
            scope = scope_of(scopes[top.number])
            terms = [sample.cells[cell] for cell in scope]
            rule = linear(terms, (side * signs).tolist(), "le", top.bound)
            yield Finding(rule, scope, top.chance, tried + math.log(2), tier, top.loose)


def _counts(sample: Sample, scopes: Ints, value: int, tried: float) -> Iterator[Finding]:
    seen, shuffled = ((a.T[scopes] == value).sum(axis=1) for a in (sample.rows, sample.shuffled))
    for side in (1, -1):
        for top in tops(sample, side * seen, side * shuffled, tried + math.log(2)):
            scope = scope_of(scopes[top.number])
            tally = count(sample.test(cell, "eq", value) for cell in scope)
            rule = Rule(Op("le" if side > 0 else "ge", (tally, Const(side * top.bound))))
            yield Finding(rule, scope, top.chance, tried + math.log(2), 2, top.loose)
