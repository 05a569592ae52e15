"""Sums and counts over groups, plain or weighted by the data."""

from __future__ import annotations

from collections.abc import Iterator

from modelgen.ir.build import times
from modelgen.ir.nodes import Call, Each
from modelgen.learn.rules import groupings, views
from modelgen.learn.rules.datagroups import data_groups
from modelgen.learn.rules.grammar import LONGEST, Grammar, Proposal, Quantity, Statement, each
from modelgen.learn.rules.groupings import Group
from modelgen.learn.rules.scope import Scope, loops
from modelgen.learn.rules.views import View
from modelgen.learn.rules.vocabulary import Vocabulary, filled


def propose(grammar: Grammar) -> Iterator[Proposal]:
    words = grammar.words
    for view in grammar.values + grammar.flags:
        if view.sort == "code":
            continue
        # A sum of plain numbers is seldom bounded over anything but a whole line or a data group.
        extra = 0 if view.sort == "flag" else 0.5
        triples = groupings.triples(view) if view.sort == "flag" and view.cost == 0 else ()
        for group in (*grammar.groups(view, 1 + 4 * extra), *triples):
            yield from _sum(words, view, group, extra)
        for group in (*groupings.slices(view), *data_groups(words, view)):
            if view.cost + group.cost + 3 <= LONGEST:
                yield from _weighted(words, view, group)
    mixed = [view for pair in grammar.couples for view in views.joined(*pair)]
    for view in mixed + each(views.both_ways, grammar.arrays):
        for group in groupings.slices(view):
            yield from _sum(words, view, group, 0)


def _sum(words: Vocabulary, view: View, group: Group, extra: float) -> Iterator[Proposal]:
    total, scope = Call("sum", (group.items(view.at),)), view.context + group.outer
    cost = view.cost + group.cost + 1 + extra
    yield Quantity(total, scope, cost)
    if cost <= 7:
        for lookup in words.lookups(scope.roles, nominal=True):
            for test in filled(lookup):
                yield Quantity(total, scope.only(test), cost + 2)
    if group.cost <= 2 and scope.loops:
        yield Statement(Call("all_equal", (Each(total, scope.generator),)), Scope(), cost + 6)


def _weighted(words: Vocabulary, view: View, group: Group) -> Iterator[Proposal]:
    if not group.inner.loops:
        return
    cell, scope = group.members[0], view.context + group.outer
    inner = tuple(dict.fromkeys((*group.inner.roles, *view.linked(cell))))
    taken = {loop.name for loop in (*scope.loops, *group.inner.loops)}
    for lookup in words.lookups(inner + scope.roles, 1):
        fresh = all(span.name not in taken for span in lookup.extra)
        if fresh and min(lookup.used) < len(inner) and not lookup.field.is_flag:
            total = Call("sum", (Each(times(lookup.ref, view.at(cell)), group.inner.generator),))
            cost = view.cost + group.cost + 2.5 + len(lookup.extra)
            yield Quantity(total, loops(lookup.extra) + scope, cost)
