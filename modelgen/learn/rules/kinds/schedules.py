"""Tasks in time: no overlap on one resource, and a limit on what runs at once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from modelgen.ir.build import plus, times
from modelgen.ir.nodes import Call, Each, Expr, Op
from modelgen.learn.rules import groupings
from modelgen.learn.rules.datagroups import data_groups
from modelgen.learn.rules.grammar import Grammar, Proposal, Quantity, Statement
from modelgen.learn.rules.groupings import Group
from modelgen.learn.rules.pairings import links
from modelgen.learn.rules.scope import Indices, loops, placed
from modelgen.learn.rules.views import View
from modelgen.learn.rules.vocabulary import Vocabulary


def propose(grammar: Grammar) -> Iterator[Proposal]:
    words = grammar.words
    for view in grammar.whole + grammar.gathered:
        if view.sort != "number" or view.values is None:
            continue
        for group in (*groupings.slices(view), *data_groups(words, view)):
            cell = group.members[0]
            for duration in _durations(words, view, cell) if group.inner.loops else ():
                lists = tuple(Each(e, group.inner.generator) for e in (view.at(cell), duration))
                yield Statement(Call("no_overlap", lists), group.outer, view.cost + group.cost + 3)
                yield from _at_once(words, view, group, duration)
    for view in grammar.whole:
        if view.sort == "number" and len(view.spans) == 1:
            yield from _apart(grammar, view)


def _durations(words: Vocabulary, view: View, cell: Indices) -> Iterator[Expr]:
    assert view.values is not None
    for lookup in words.lookups(view.roles(cell)):
        if lookup.field.fits(view.values):
            yield lookup.ref
    yield from (s for s, _ in words.lengths(view.values) if s in words.settings)


def _at_once(words: Vocabulary, view: View, group: Group, duration: Expr) -> Iterator[Proposal]:
    assert view.values is not None
    cell, time = group.members[0], replace(view.values, name="t#time")
    start, cost = view.at(cell), view.cost + group.cost + 5
    running = Op(
        "and", (Op("le", (start, time.index)), Op("lt", (time.index, plus(start, duration))))
    )
    # The most that runs at once is reached at some start, so later times need no rule.
    scope = group.outer + time.loop()
    yield Quantity(Call("sum", (Each(running, group.inner.generator),)), scope, cost)
    for lookup in words.lookups(view.roles(cell), 1):
        if lookup.ref != duration:
            load = Call("sum", (Each(times(lookup.ref, running), group.inner.generator),))
            yield Quantity(load, loops(lookup.extra) + scope, cost + 1)


def _apart(grammar: Grammar, view: View) -> Iterator[Proposal]:
    """Pairs that the data lists, or that another array puts on one resource, do not overlap."""
    words = grammar.words
    peers = [b if a is view else a for a, b in grammar.couples if view in (a, b)]
    for link in links(words, replace(view.spans[0], ordered=False)):
        left, right = placed(view.spans, {0: link.left}), placed(view.spans, {0: link.right})
        a, b, scope = view.at(left), view.at(right), link.outer + link.along
        lengths = _durations(words, view, left), _durations(words, view, right)
        for first, second in zip(*lengths, strict=True):
            apart = Op("or", (Op("le", (plus(a, first), b)), Op("le", (plus(b, second), a))))
            if link.directed:
                yield Statement(apart, scope, view.cost + link.cost + 5)
            for peer in peers if not link.directed else ():
                shared = Op("eq", (peer.at(left), peer.at(right)))
                yield Statement(Op("implies", (shared, apart)), scope, view.cost + 7)
