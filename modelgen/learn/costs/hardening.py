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
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelgen.ir.model import Bools, Ints
from modelgen.learn.costs.tally import BREAKS, Tally, comparable, relations
from modelgen.learn.statistics import Floats
from modelgen.rewrite.cliques import maximal_cliques

_LUCK = math.log(1000)
"""All the tests of one kind pass a false event once in a thousand data sets."""
_RELATION, _TABLE = 100.0, 300.0
"""The strength, summed over one relation or one table, that rules out 3% or 1% of chance."""
_FEW = 3
_MARGIN = 2.0
_NEARLY = 0.1
"""An event is nearly absent below this share of its strength."""


@dataclass(frozen=True, eq=False)
class _Group:
    """Cells that seldom repeat a value, or never."""

    pairs: tuple[Ints, Ints]
    fresh: float
    """The strength of the pairs that no earlier group holds."""


class Absences:
    """The events that examples avoid. Relations are [relations, cells, cells], as in `BREAKS`."""

    def __init__(self, tally: Tally, labels: Sequence[tuple[str, ...]]) -> None:
        self.tally = tally
        self.seen, self.expected = relations(tally) * comparable(labels)
        self.bar = _LUCK + math.log(np.count_nonzero(self.expected) + 1)
        self.beyond = self.seen - tally.excused(self.expected)
        self.surprising = _surprise(self.seen, self.expected) > self.bar
        self.nearly = self.beyond <= np.maximum(_NEARLY * self.expected, self.expected >= 4)
        self.groups = list(self._groups())

    def nearly_decided(self) -> Bools:
        """The pairs of cells that are nearly always equal, or nearly never: [cells, cells]."""
        result: Bools = (self.nearly & self.surprising)[[0, -1]].any(axis=0)
        for group in self.groups:
            result[group.pairs] = True
        return result

    def impossible(self) -> Bools:
        """The pairs of values that the evidence forbids: [columns, columns], upper blocks."""
        tally, coding = self.tally, self.tally.coding
        places = np.nonzero(tally.expected > self.bar / 2)
        seen, expected = tally.seen[places], tally.expected[places]
        rarest = max(self._rarest(seen, expected), self._rarest(self.seen, self.expected))
        sure = self._relations(rarest)

        forbidden = np.zeros(tally.seen.shape, bool)
        for breaks, pairs, count, strength in zip(
            BREAKS.values(), sure, self.seen, self.expected, strict=True
        ):
            total = strength[pairs].sum()
            if total >= _RELATION and count[pairs].sum() <= tally.excused(total):
                broken = breaks(coding.value[:, None], coding.value)
                forbidden |= pairs[coding.cell][:, coding.cell] & broken

        lone = (seen <= tally.excused(expected)) & (expected > _MARGIN * rarest)
        lone &= ~forbidden[places] & (_surprise(seen, expected) > _LUCK + math.log(forbidden.size))
        first, second = places[0][lone], places[1][lone]
        pair = coding.cell[first] * coding.width + coding.cell[second]
        table = np.unique(pair, return_inverse=True)[1]
        enough = np.bincount(table, expected[lone])[table] >= _TABLE
        forbidden[first[enough], second[enough]] = True
        return forbidden

    def _relations(self, rarest: float) -> Bools:
        """The relations that are never broken, beyond luck and well above any rare event."""
        beyond, whole = self.beyond[-1], []
        for group in self.groups:
            if beyond[group.pairs].max() <= 0:
                whole.append(group)
            elif np.median(beyond[group.pairs]) <= _FEW and beyond[group.pairs].max() <= 3 * _FEW:
                rarest = max(rarest, group.fresh)
        sure: Bools = (self.beyond <= 0) & self.surprising & (self.expected > _MARGIN * rarest)
        for group in whole:
            sure[-1][group.pairs] |= self.expected[-1][group.pairs].sum() > _MARGIN * rarest
        return sure

    def _rarest(self, seen: Floats, expected: Floats) -> float:
        """The greatest strength of an event that is possible, yet hardly ever occurs."""
        beyond = seen - self.tally.excused(expected)
        few = (beyond > 0) & (beyond <= _FEW)
        seen, expected = seen[few], expected[few]
        return float(expected[_surprise(seen, expected) > self.bar / 2].max(initial=0))

    def _groups(self) -> Iterator[_Group]:
        """Few examples leave many pairs unequal by luck, but no large group.

        Each group must be surprising for the pairs that no larger or cleaner one explains.
        """
        seen, expected, sizes = self.seen[-1], self.expected[-1], self.tally.coding.sizes
        edges = np.argwhere(self.nearly[-1] & (expected > 0.5)).tolist()
        cliques = [np.array(clique) for clique in maximal_cliques(edges) if len(clique) > 2]
        unexplained = expected.copy()
        for members in sorted(cliques, key=lambda m: (-len(m), seen[m][:, m].sum())):
            inside, size = np.ix_(members, members), len(members)
            fresh, strengths = unexplained[inside], expected[inside]
            # Few groups that use up all the values can be made mostly of pairs already explained.
            completes = size >= sizes[members].max() and fresh.sum() < strengths.sum() / 2
            bar = _LUCK + math.log(size if completes else math.comb(len(sizes), size))
            if fresh.sum() <= bar or _surprise(seen[inside][fresh > 0].sum(), fresh.sum()) <= bar:
                continue
            if (strengths + strengths.T).sum(axis=0).min() <= _LUCK + math.log(len(sizes)):
                continue  # one cell may have joined a true group by luck
            first, second = np.triu_indices(size, 1)
            yield _Group((members[first], members[second]), float(fresh.sum()))
            unexplained[inside] = 0


def _surprise(seen: Any, expected: Any) -> Any:
    """A lower bound on -log of the chance of a count this low (Chernoff's, for Poisson counts)."""
    seen = np.minimum(seen, expected)
    return expected - seen + seen * np.log(np.maximum(seen, 1e-9) / np.maximum(expected, 1e-9))
