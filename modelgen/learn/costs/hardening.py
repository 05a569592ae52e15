"""Which pairs of values are impossible, and not merely rare.

An event is a pair of values of two cells, a relation between two cells, or two equal cells in a
group. Its strength is how often it would occur if the cells were independent. One that never
occurs is forbidden only if it passes three tests:

1. Luck: of all the events of its kind, none would be missing by chance.
2. Rarity: it would have been seen even at a small fraction of its chance rate.
3. Company: nothing nearly as strong occurs just once or twice. Such events show that the data
   has rare ones, and then an unseen one is likely the next of them (Good, 1953).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelgen.ir.model import Bools, Ints
from modelgen.ir.nodes import Operator
from modelgen.learn.costs.sample import Sample
from modelgen.learn.statistics import Coding, Floats
from modelgen.parallel import Executor
from modelgen.rewrite.cliques import maximal_cliques

BREAKS: dict[Operator, Callable[..., Any]] = {
    "eq": np.not_equal, "lt": np.greater_equal, "gt": np.less_equal,
    "le": np.greater, "ge": np.less, "ne": np.equal,
}  # fmt: skip
"""The relations that a table can turn out to be, strongest first, each with what breaks it."""

_LUCK = math.log(1000)
"""All the tests of one kind pass a false event once in a thousand data sets."""
_RELATION, _TABLE = 100.0, 300.0
"""The strength, summed over one relation or one table, that rules out 3% or 1% of chance."""
_FEW = 3
_MARGIN = 2.0
_MISREAD = 0.1
"""The most, as a share of chance, that may be put down to misread cells."""


@dataclass(frozen=True, eq=False)
class Tally:
    """Counts [columns, columns] of pairs of values, of which the upper blocks are used."""

    coding: Coding
    seen: Floats
    expected: Floats
    misread: float
    """How often an impossible event may seem to occur, as a share of its strength."""

    @classmethod
    def of(cls, sample: Sample, executor: Executor) -> Tally:
        """The tally of the likeliest readings. Repeats count as far as chance explains them."""
        coding = sample.coding
        crowding = math.exp(math.log(3 * sample.total) - np.log(coding.sizes).sum())
        capped = sample.weighted(np.minimum(sample.weights, max(math.floor(crowding), 1)))
        seen = capped.likeliest().pair_counts(executor)
        expected = np.zeros(seen.shape, np.float32)
        for cell, _, later, cuts in coding.strips():
            block = seen[coding.span(cell), later[0] :]
            rows = np.add.reduceat(block, cuts, axis=1)
            shares = (rows / np.maximum(rows.sum(axis=0), 1))[:, coding.cell[later] - cell - 1]
            expected[coding.span(cell), later[0] :] = shares * block.sum(axis=0)
        # Either cell may be misread, and classifiers are often twice too sure of themselves.
        return cls(coding, seen, expected, min(4 * sample.doubt(), _MISREAD))

    def excused(self, expected: Any) -> Any:
        """The count that misreading can explain."""
        mean = self.misread * expected
        return np.floor(mean + 4 * np.sqrt(mean) + 3 * np.minimum(mean, 1) ** 0.25)


def comparable(labels: Sequence[tuple[str, ...]]) -> Bools:
    """Where each relation means something: [relations, cells, cells]. Labels have no order."""
    kinds = {each: number for number, each in enumerate(dict.fromkeys([(), *labels]))}
    kind = np.array([kinds[each] for each in labels])
    alike = np.triu(kind[:, None] == kind, 1)
    return np.array([alike if op in ("eq", "ne") else alike & (kind == 0) for op in BREAKS])


def impossible(tally: Tally, labels: Sequence[tuple[str, ...]]) -> Bools:
    """The pairs of values that the evidence forbids: [columns, columns], in the upper blocks."""
    coding = tally.coding
    seen, expected = _relations(tally) * comparable(labels)
    bar = _LUCK + math.log(max(np.count_nonzero(expected), 1))
    absent = seen <= tally.excused(expected)
    sure = absent & (_surprise(seen, expected) > bar)
    groups, near = _groups(tally, seen[-1], expected[-1], absent[-1])

    strong = tally.expected > _LUCK + math.log(max(np.count_nonzero(tally.expected), 1))
    few = tally.seen <= tally.misread * tally.expected * 2 + 30
    places = np.nonzero(strong & few)
    counts, strengths = tally.seen[places], tally.expected[places]
    entry_bar = _LUCK + 2 * math.log(coding.width)
    rare = max(near, _rarest(tally, seen, expected, bar), _rarest(tally, counts, strengths, bar))

    sure &= expected > _MARGIN * rare
    for members, strength in groups:
        if strength > _MARGIN * rare:
            sure[-1][np.ix_(members, members)] |= np.triu(np.ones((len(members),) * 2, bool), 1)
    forbidden = np.zeros(tally.seen.shape, bool)
    for breaks, pairs, count, strength in zip(BREAKS.values(), sure, seen, expected, strict=True):
        total = strength[pairs].sum()
        if total >= _RELATION and count[pairs].sum() <= tally.excused(total):
            forbidden |= pairs[coding.cell][:, coding.cell] & breaks(
                coding.value[:, None], coding.value
            )

    lone = (counts <= tally.excused(strengths)) & (_surprise(counts, strengths) > entry_bar)
    lone &= (strengths > _MARGIN * rare) & ~forbidden[places]
    first, second = places[0][lone], places[1][lone]
    table = np.unique(coding.cell[first] * coding.width + coding.cell[second], return_inverse=True)
    enough = np.bincount(table[1], strengths[lone])[table[1]] >= _TABLE
    forbidden[first[enough], second[enough]] = True
    return forbidden


def _relations(tally: Tally) -> Floats:
    """How often each relation is broken, and would be by chance: [2, relations, cells, cells]."""
    coding, cells = tally.coding, len(tally.coding.sizes)
    signs = np.zeros((2, 3, cells, cells))
    for cell, own, later, cuts in coding.strips():
        a, b = coding.value[own, None], coding.value[later]
        masks = np.array([a < b, a == b, a > b])
        for number, counts in enumerate((tally.seen, tally.expected)):
            sums = (masks * counts[coding.span(cell), later[0] :]).sum(axis=1)
            signs[number, :, cell, cell + 1 :] = np.add.reduceat(sums, cuts, axis=1)
    broken = np.array([breaks(np.array([-1, 0, 1]), 0) for breaks in BREAKS.values()], float)
    result: Floats = np.einsum("rs,ksij->krij", broken, signs)
    return result


def _surprise(seen: Any, expected: Any) -> Any:
    """A lower bound on -log of the chance of a count this low (Chernoff's, for Poisson counts)."""
    seen = np.minimum(seen, expected)
    return expected - seen + seen * np.log(np.maximum(seen, 1e-9) / np.maximum(expected, 1e-9))


def _rarest(tally: Tally, seen: Floats, expected: Floats, bar: float) -> float:
    """The greatest strength of an event that is possible, yet hardly ever occurs."""
    beyond = seen - tally.excused(expected)
    rare = (beyond > 0) & (beyond <= _FEW) & (_surprise(seen, expected) > bar / 2)
    return float(expected[rare].max(initial=0))


def _groups(
    tally: Tally, seen: Floats, expected: Floats, absent: Bools
) -> tuple[list[tuple[Ints, float]], float]:
    """Groups of cells that never repeat a value, with their strengths, and that of the strongest
    group that nearly does not.

    Few examples leave many pairs unequal by luck, but no large group. Each group must be
    surprising for the pairs that no larger one explains.
    """
    seen, expected, cells = seen + seen.T, expected + expected.T, len(seen)
    unexplained = expected.copy()
    groups, near = [], 0.0
    for clique in maximal_cliques(np.argwhere(np.triu(absent & (expected > 0.5))).tolist()):
        members, size = np.array(clique), len(clique)
        inside = np.ix_(members, members)
        count = (seen[inside] * (unexplained[inside] > 0)).sum() / 2
        # Few groups that use up all the values can be made mostly of pairs already explained.
        full = size >= tally.coding.sizes[members].max()
        completes = full and unexplained[inside].sum() < expected[inside].sum() / 2
        bar = _LUCK + math.log(size if completes else math.comb(cells, size))
        if size < 3 or _surprise(count, unexplained[inside].sum() / 2) <= bar:
            continue
        if expected[inside].sum(axis=0).min() <= _LUCK + math.log(cells):
            continue  # one cell may have joined a true group by luck
        groups.append((members, expected[inside].sum() / 2))
        counts, strengths = seen[members].sum(axis=0), expected[members].sum(axis=0)
        beyond = counts - tally.excused(strengths)
        joins = (beyond > 0) & (beyond <= size) & (_surprise(counts, strengths) > strengths * 0.6)
        joins &= (expected[members] > 0.5).all(axis=0)
        if joins.any():
            joined = unexplained[inside].sum() / 2 + unexplained[members].sum(axis=0)[joins].max()
            near = max(near, joined)
        unexplained[inside] = 0
    return groups, near
