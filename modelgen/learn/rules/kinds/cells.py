"""Single cells: givens, forbidden values, deadlines, look-ups, `y[x[i]]`, the ends of a line."""

from __future__ import annotations

from collections.abc import Iterator

from modelgen.ir.build import minus
from modelgen.ir.nodes import Op
from modelgen.learn.rules import dataviews, views
from modelgen.learn.rules.grammar import Grammar, Proposal, Quantity, Statement, each
from modelgen.learn.rules.scope import Scope, loops, others, placed
from modelgen.learn.rules.views import View
from modelgen.learn.rules.vocabulary import Vocabulary, filled


def propose(grammar: Grammar) -> Iterator[Proposal]:
    words = grammar.words
    derived = each(lambda view: dataviews.followed(words, view), grammar.arrays)
    derived += each(lambda view: dataviews.shifted(words, view), grammar.whole + grammar.gathered)
    derived += [view for pair in grammar.couples for view in views.joined(*pair)]
    derived += each(views.both_ways, grammar.arrays)
    tests = [view for view in grammar.flags if not view.context.loops]
    for view in grammar.values + derived + tests:
        yield from _cells(words, view)
    for view in grammar.arrays:
        yield from _landmarks(view)


def _cells(words: Vocabulary, view: View) -> Iterator[Proposal]:
    at = placed(view.spans)
    scope = view.context + loops(view.spans) + Scope(roles=view.linked(at))
    sort, gaps = view.sort, view.sort != "flag"
    yield Quantity(view.at(at), scope, view.cost + 1, gaps, sort)
    for lookup in words.lookups(scope.roles, nominal=True):
        for test in filled(lookup):
            yield Quantity(view.at(at), scope.only(test), view.cost + 2.5, gaps, sort)
    for p, q in views.squares(view):
        rest = view.context + loops(others(view.spans, q))
        yield Quantity(view.at(placed(view.spans, {q: at[p]})), rest, view.cost + 3, sort=sort)
        yield Quantity(
            view.at(at), scope.only(Op("ne", (at[p], at[q]))), view.cost + 2.5, sort=sort
        )


def _landmarks(view: View) -> Iterator[Proposal]:
    """The first and last cells and lines, which break symmetry or pin a route's ends."""
    spans = view.spans
    if not spans:
        return
    first, last = tuple(s.start for s in spans), tuple(minus(s.stop, 1) for s in spans)
    # Among names, nobody is first.
    ordered = [axis for axis, span in enumerate(spans) if span.ordered]
    for corner in (first, last):
        if len(ordered) == len(spans):
            yield Quantity(view.at(corner), Scope(), 4, sort=view.sort)
        for axis in ordered if len(spans) > 1 else ():
            line = view.at(placed(spans, {axis: corner[axis]}))
            yield Quantity(line, loops(others(spans, axis)), 4.5, sort=view.sort)
    if view.sort == "number" and len(ordered) == len(spans):
        for op in ("lt", "gt", "eq"):
            yield Statement(Op(op, (view.at(first), view.at(last))), Scope(), 6)
