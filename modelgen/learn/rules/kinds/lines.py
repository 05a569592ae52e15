"""Pairs of whole lines: how often they meet or agree, and their lexicographic order."""

from __future__ import annotations

from collections.abc import Iterator

from modelgen.ir.build import plus, times
from modelgen.ir.nodes import ONE, Call, Each, Expr, Generator, Op
from modelgen.learn.rules import groupings
from modelgen.learn.rules.grammar import Grammar, Proposal, Quantity, Statement
from modelgen.learn.rules.pairings import links, step
from modelgen.learn.rules.scope import Scope, loops, others, placed
from modelgen.learn.rules.views import View
from modelgen.learn.rules.vocabulary import Vocabulary


def propose(grammar: Grammar) -> Iterator[Proposal]:
    for view in grammar.whole + grammar.mapped:
        for axis, span in enumerate(view.spans) if len(view.spans) > 1 else ():
            yield from _meetings(grammar.words, view, axis)
            if view.sort != "code" and view.cost == 0 and span.ordered:
                link, inner = step(span, ONE, 0), loops(others(view.spans, axis)).generator
                a, b = (view.at(placed(view.spans, {axis: at})) for at in (link.left, link.right))
                yield from _ordered(a, b, inner, link.along, 4)
    for first, second in grammar.peers:
        for group in groupings.slices(first):
            a, b = first.at(group.members[0]), second.at(group.members[0])
            inner = group.inner.generator
            cost = first.cost + group.cost + 4
            yield Quantity(Call("sum", (Each(Op("eq", (a, b)), inner),)), group.outer, cost + 1)
            if "code" not in (first.sort, second.sort):
                yield from _ordered(a, b, inner, group.outer, cost)


def _ordered(a: Expr, b: Expr, inner: Generator, scope: Scope, cost: float) -> Iterator[Proposal]:
    for low, high in ((a, b), (b, a)):
        lists = Each(low, inner), Each(high, inner)
        yield Statement(Call("lex_lesseq", lists), scope, cost + 1)
        yield Statement(Call("lex_less", lists), scope, cost + 1.2)


def _meetings(words: Vocabulary, view: View, axis: int) -> Iterator[Proposal]:
    rest = loops(others(view.spans, axis)).generator
    for link in links(words, view.spans[axis]):
        if link.cost > 2.5 or link.outer.loops:
            continue
        a, b = (view.at(placed(view.spans, {axis: at})) for at in (link.left, link.right))
        scope, cost = view.context + link.along, view.cost + link.cost + link.directed
        if view.values and view.values.idle:
            # How many are off in both lines only reflects how many members there are. What one
            # line may not share with the next is a succession.
            busy = Op("and", (Op("eq", (a, b)), Op("ne", (a, view.values.start))))
            if not link.directed:
                yield Quantity(Call("sum", (Each(busy, rest),)), scope, cost + 4)
            continue
        yield Quantity(Call("sum", (Each(Op("ne", (a, b)), rest),)), scope, cost + 4)
        if view.sort == "flag":
            yield Quantity(Call("sum", (Each(times(a, b), rest),)), scope, cost + 3)
            continue
        yield Quantity(Call("sum", (Each(Op("eq", (a, b)), rest),)), scope, cost + 3)
        if view.sort == "number":
            yield Quantity(Call("sum", (Each(times(a, b), rest),)), scope, cost + 5)
        if view.values:
            pair = plus(times(a, view.values.length), b)
            yield Statement(Call("all_different", (Each(pair, rest),)), scope, cost + 3.5)
