"""Limits on groups of entries: how many they have, what they weigh, how many kinds they hold."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from modelgen.errors import InputError
from modelgen.ir.build import minus, plus, times
from modelgen.ir.globals import GLOBALS
from modelgen.ir.nodes import ONE, ZERO, Call, Each, Expr, Generator, Ref, names
from modelgen.learn.features import prices as grammar_prices
from modelgen.learn.features.beside import Base, data_beside
from modelgen.learn.features.scope import Scope
from modelgen.learn.rules.bases import NOTHING
from modelgen.learn.rules.bounds import bounded
from modelgen.learn.rules.candidate import Candidate
from modelgen.learn.rules.familiar import prices
from modelgen.learn.rules.familiar.bands import bands
from modelgen.learn.rules.familiar.cases import Cases
from modelgen.learn.rules.familiar.plans import Plan
from modelgen.learn.rules.familiar.selections import Selection
from modelgen.learn.rules.familiar.trying import seen, tried
from modelgen.learn.rules.grammar import Quantity
from modelgen.learn.rules.tallies import Counter


def counts(plan: Plan, found: Sequence[Selection], counter: Counter) -> Iterator[Candidate]:
    """Cover, clashes, loads and hours, each with the cases that the examples show."""
    limits = Limits(plan, counter)
    for selection in found:
        with suppress(InputError):
            if selection.inner.loops:
                yield from _of_groups(selection, limits)
    for selection in found:
        with suppress(InputError):
            yield from _weighed(selection, limits) if selection.inner.loops else ()


def _of_groups(selection: Selection, limits: Limits) -> Iterator[Candidate]:
    count, outer, counter = selection.total(), selection.outer(), limits.counter
    for candidate in limits.of(count, outer, selection.cost):
        yield from list(_as_clash(selection, candidate, counter)) or [candidate]
    yield from bands(selection, count, selection.cost, counter, constant=False)
    # Where no group has two entries, the kinds are as many as the entries.
    if len(selection.keyed) < 2 or seen(counter.sample, count, outer).max(initial=0) < 2:
        return
    one_code = any(p.test and not p.key and p.cost == prices.ONE for p in selection.parts)
    for part in (p for p in selection.keyed if not one_code or (p.key and p.key.calendar)):
        kinds, rest = part.outer.each("sum", selection.some), selection.outer(part)
        cost = selection.cost + prices.DISTINCT
        for candidate in limits.of(kinds, rest, cost):
            if candidate.relation == "le":
                yield candidate
            elif (candidate.relation, candidate.bound) == ("eq", ONE):
                scope = Scope(candidate.over.loops, candidate.over.where)
                length = candidate.cost - prices.FORM
                yield from tried(counter, kinds, scope, length, bound=("le", ONE))


def _as_clash(selection: Selection, limit: Candidate, counter: Counter) -> Iterator[Candidate]:
    """Each value at most once, or each pair of values: they all differ."""
    parts = [part for part in selection.parts if part.test]
    keys = [part.key for part in parts if part.key and not part.key.field]
    plain = (limit.relation, limit.bound, limit.over) == ("le", ONE, selection.outer().generator)
    if not (plain and keys and len(keys) == len(parts)):
        return
    code: Expr = ZERO
    for key in keys:
        code = plus(times(code, key.span.length), selection.placed(key.expr))
    cells = Each(code, selection.inner.generator)
    if any(key.span.away for key in keys):
        return
    if not any(key.span.idle for key in keys):
        differ: Expr = Call("all_different", (cells,))
    elif len(keys) == 1:
        differ = GLOBALS["all_different_except"](cells, ZERO)
    else:
        return
    yield from tried(counter, differ, selection.outer(*parts), selection.cost, limit.tally.by_parts)


def _weighed(selection: Selection, limits: Limits) -> Iterator[Candidate]:
    plan, outer = selection.plan, selection.outer()
    if sum(part.cost for part in selection.parts if not part.key) > prices.AT_WORK:
        return
    for weight, whole in _weights(selection):
        total = whole or selection.total(weight)
        cost = selection.cost + prices.WEIGHT - prices.AT_WORK * bool(whole)
        yield from limits.of(total, outer, cost, unit=plan.words.places(weight))
        yield from bands(selection, total, cost, limits.counter, constant=True)


def _weights(selection: Selection) -> Iterator[tuple[Expr, Expr | None]]:
    """The amounts that differ within a group. With one that each code has, off and leave too,
    comes its sum over all the cells."""
    plan = selection.plan
    own = [facet for facet in plan.facets if not facet.field]
    within = {part.source for part in selection.parts if part.inner.loops}
    tests = {part.source: part.test for part in selection.parts if part.test}
    roles = tuple(facet.role for facet in own)
    for cell in plan.amounts(roles):
        sources = frozenset().union(*(own[k].sources for k in cell.used))
        arrays = [source for source in sources if isinstance(source, str)]
        if cell.field.is_flag or not plan.words.source_of(cell.field.name):
            continue
        if len(arrays) == 1 and list(tests.values()) == [plan.own(arrays[0]).at_work]:
            yield cell.ref, selection.inner.each("sum", selection.placed(cell.ref))
        elif sources & within and (plan.chosen or any(p.key for p in selection.parts if p.test)):
            yield cell.ref, None
    times = [cell for cell in plan.words.lookups(roles) if cell.field.type.kind == "time"]
    for start in times:
        for end in (end for end in times if end.used == start.used and end is not start):
            pairs = zip(start.field.values, end.field.values, strict=True)
            if all((a <= b).all() for a, b in pairs) and names(end.ref).isdisjoint(tests):
                yield minus(end.ref, start.ref), None


class Limits:
    """Finds the limits of totals: constants, by case, and what the data states."""

    def __init__(self, plan: Plan, counter: Counter) -> None:
        self.plan, self.counter = plan, counter
        self._cases: dict[Generator, Cases] = {}

    def of(self, total: Expr, scope: Scope, cost: float, unit: int = 0) -> Iterator[Candidate]:
        """`unit` is the number of decimal places that the total has."""
        words, sample, cost = self.plan.words, self.counter.sample, cost + prices.FORM
        values = seen(sample, total, scope)
        if scope.generator not in self._cases:
            self._cases[scope.generator] = Cases(self.plan, sample, scope)
        guards = self._cases[scope.generator].of(values)
        # A limit for all the cases comes after their own, which are as a person would list them.
        options = [(scope, cost + 2 * prices.CASE * bool(guards), NOTHING)]
        options += [(scope.only(*guard), cost + prices.CASE, NOTHING) for guard in guards]
        options += [(scope, cost, base) for base in self._stated(scope, unit)]
        for own, length, base in options:
            for candidate in bounded(
                words, Quantity(total, own, length, against=base), self.counter
            ):
                # That some entries never occur is for a table to say.
                if candidate.bound != ZERO:
                    # An exact count may be a side effect, unless the data states it.
                    rank = candidate.rank if base.stated else max(candidate.rank, candidate.cost)
                    yield replace(candidate, rank=rank)

    def _stated(self, scope: Scope, unit: int) -> Iterator[Base]:
        words = self.plan.words
        settings = (Base(each, grammar_prices.DATUM, 0, stated=True) for each in words.settings)
        for base in (*data_beside(words, tuple(dict.fromkeys(scope.roles))), *settings):
            amount = isinstance(base.expr, Ref) and words.is_amount(base.expr.name)
            if amount and words.places(base.expr) == unit:
                yield Base(base.expr, base.cost, 0, stated=True)
