"""Entries that take time: those that share a resource keep apart, perhaps by a gap.

The gap may depend on the two, as a press needs washing between two inks.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from modelgen.ir.build import minus, plus
from modelgen.ir.model import Bools, Ints
from modelgen.ir.nodes import Expr, Op, names
from modelgen.learn.evidence import ERRORS, NEARLY
from modelgen.learn.features.feature import FEW_VALUES, negated, substituted
from modelgen.learn.features.scope import Scope
from modelgen.learn.rules.candidate import PROMISE, Candidate
from modelgen.learn.rules.familiar import prices
from modelgen.learn.rules.familiar.plans import Facet, Plan
from modelgen.learn.rules.familiar.trying import both, pressed, seen, tried
from modelgen.learn.rules.tallies import Counter

_MOST = 40
"""A budget: the ways to read a start and an end from the entries."""


class _Interval(NamedTuple):
    start: Expr
    end: Expr


@dataclass(frozen=True)
class _Pairs:
    """Each entry with each other, in both orders."""

    plan: Plan
    counter: Counter

    def other(self, expr: Expr) -> Expr:
        """The same about the other entry."""
        axis = self.plan.axes[0]
        return substituted(expr, {axis.name: axis.copy().index})

    def scope(self, *, ordered: bool) -> Scope:
        axis, second = self.plan.axes[0], self.plan.axes[0].copy()
        if ordered:
            return (axis.loop() + second.loop()).only(Op("ne", (axis.index, second.index)))
        return axis.loop() + second.loop(plus(axis.index, 1))

    def seen(self, expr: Expr) -> Ints:
        return seen(self.counter.sample, expr, self.scope(ordered=True))

    def share(self, facet: Facet) -> Expr:
        same = Op("eq", (facet.expr, self.other(facet.expr)))
        return Op("and", (facet.at_work, same)) if facet.span.idle else same

    def varies(self, expr: Expr) -> bool:
        return not names(expr).isdisjoint(self.plan.words.arrays)


def intervals(plan: Plan, counter: Counter) -> Iterator[Candidate]:
    """No overlap on a resource, and the gaps that the examples always leave."""
    if len(plan.axes) != 1 or plan.chosen:
        return
    pairs = _Pairs(plan, counter)
    for interval in itertools.islice(_intervals(plan), _MOST):
        facets = [f for f in plan.facets[1:] if f.expr != interval.start and not f.is_flag]
        sharing = {facet: pairs.seen(pairs.share(facet)) > 0 for facet in facets}
        follows = pairs.seen(Op("le", (interval.start, pairs.other(interval.start)))) > 0
        gaps = pairs.seen(minus(pairs.other(interval.start), interval.end))
        apart: list[set[Facet]] = []
        for shared in itertools.chain(*(itertools.combinations(facets, k) for k in (0, 1, 2))):
            decided = pairs.varies(interval.start) or any(facet.decided for facet in shared)
            if not decided or any(known <= set(shared) for known in apart):
                continue
            among = np.all([follows, *(sharing[facet] for facet in shared)], axis=0)
            expected = float(np.mean(gaps[follows] < 0) * among.sum()) if shared else np.inf
            if among.any() and np.sum(gaps[among] < 0) <= min(
                NEARLY * expected, ERRORS * among.sum()
            ):
                apart.append(set(shared))
                yield from _Resource(pairs, interval, shared, gaps, among).rules(expected)


def _intervals(plan: Plan) -> Iterator[_Interval]:
    """A decided start with a length; or a start in the data, with a length or an end."""
    roles = tuple(facet.role for facet in plan.facets if not facet.field)
    numbers = [cell for cell in plan.words.lookups(roles) if not cell.field.is_flag]
    lengths = [c for c in numbers if c.field.lowest > 0 and c.field.type.kind != "date"]
    for array in (each for each in plan.arrays if each.sort == "number"):
        start = plan.own(array.unit).expr
        yield from (_Interval(start, plus(start, length.ref)) for length in lengths)
        yield _Interval(start, plus(start, 1))
    given = sorted(numbers, key=lambda cell: cell.field.type.kind == "quantity")
    for first, second in itertools.permutations([c for c in given if c.used == (0,)], 2):
        own = zip(first.field.values, second.field.values, strict=True)
        if first.field.type == second.field.type and all((a <= b).all() for a, b in own):
            yield _Interval(first.ref, plus(second.ref, first.field.type.kind == "date"))
        elif second in lengths and second.field.type.kind == "quantity":
            yield _Interval(first.ref, plus(first.ref, second.ref))


@dataclass(frozen=True)
class _Resource:
    """`among` marks the pairs that share it, with the earlier first. `gaps` lie between them."""

    pairs: _Pairs
    interval: _Interval
    shared: tuple[Facet, ...]
    gaps: Ints
    among: Bools

    def rules(self, overlaps: float) -> Iterator[Candidate]:
        pairs, cost = self.pairs, prices.GAP + len(self.shared) / 2
        least, expected = self._least(self.among, 0)
        # Entries that take one step each only have to differ, which is a count's business.
        if self.interval.end != plus(self.interval.start, 1):
            yield from self._rule(0, (), cost + bool(least), overlaps)
        yield from self._rule(least, (), cost + 0.5, overlaps + expected) if least else ()
        for facet in (f for f in pairs.plan.attributes(0) if f not in self.shared):
            differ = Op("ne", (facet.expr, pairs.other(facet.expr)))
            mutual, expected = self._least(self.among & (pairs.seen(differ) > 0), least)
            if mutual > least:
                yield from self._rule(mutual, (differ,), cost + prices.GAP, expected)
            values = facet.meanings * (len(facet.meanings) <= FEW_VALUES)
            firsts = [(facet.has(a),) for a in values]
            cases = [(facet.has(a), pairs.other(facet.has(b))) for a in values for b in values]
            floors = np.where(pairs.seen(differ) > 0, mutual, least)
            for case in (*firsts, *cases):
                own = self.among & (pairs.seen(both(case)) > 0)
                floor = int(floors[own].min(initial=mutual))
                gap, expected = self._least(own, floor)
                if gap > floors[own].max(initial=floor):
                    floors[own], length = gap, cost + prices.GAP + len(case)
                    yield from self._rule(gap, case, length, expected, ordered=True)

    def _least(self, among: Bools, floor: int) -> tuple[int, float]:
        """The gap that some pairs leave but for slips, and how many would leave less by chance:
        as many as lie as far on its other side."""
        gaps = np.sort(self.gaps[among & (self.gaps >= floor)])
        for slips in range(int(ERRORS * len(gaps)), -1, -1) if len(gaps) else ():
            least = int(gaps[slips])
            expected = np.count_nonzero((gaps >= least) & (gaps < 2 * least - floor))
            if expected >= PROMISE and np.sum(gaps < least) <= NEARLY * np.sum(gaps == least) / 2:
                return least, float(expected)
        return floor, 0

    def _rule(
        self,
        gap: int,
        case: tuple[Expr, ...],
        cost: float,
        expected: float,
        *,
        ordered: bool = False,
    ) -> Iterator[Candidate]:
        pairs, (start, end) = self.pairs, self.interval
        before = Op("le", (plus(end, gap), pairs.other(start)))
        after = Op("le", (plus(pairs.other(end), gap * (not ordered)), start))
        tests = [pairs.share(facet) for facet in self.shared]
        given = [*(test for test in tests if not pairs.varies(test)), *case]
        decided = [test for test in tests if pairs.varies(test)]
        clear: Expr = Op("or", (before, after))
        if not pairs.varies(start):
            given += [negated(before), negated(after)]
            clear = negated(decided.pop())
        claim = Op("implies", (both(decided), clear)) if decided else clear
        scope = pairs.scope(ordered=ordered).only(*given)
        return pressed(tried(pairs.counter, claim, scope, cost, expected))
