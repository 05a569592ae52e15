"""Values that may not meet or follow each other, and runs that may not be short."""

from __future__ import annotations

from collections.abc import Iterator

from modelgen.ir.build import minus, plus
from modelgen.ir.nodes import ONE, Call, Const, Expr, Items, Op, is_boolean
from modelgen.learn.rules import views
from modelgen.learn.rules.grammar import Grammar, Pattern, Proposal, Statement, each
from modelgen.learn.rules.pairings import listed_pairs, pairings, step
from modelgen.learn.rules.scope import Scope, loops, others, placed
from modelgen.learn.rules.views import View
from modelgen.learn.rules.vocabulary import Vocabulary


def propose(grammar: Grammar) -> Iterator[Proposal]:
    words = grammar.words
    for view in grammar.whole:
        if view.sort != "flag":
            yield from _forbidden(words, view)
            yield from _forbidden_by_data(words, view)
    for a, b in grammar.couples:
        if (values := _few(words, a)) and values == _few(words, b) and a.sort != "flag":
            at = placed(a.spans)
            yield Pattern((a.at(at), b.at(at)), values, loops(a.spans), a.cost + 2)
    marks = each(views.flags, grammar.arrays) + each(views.margins, grammar.arrays)
    for view in grammar.whole + marks:
        if view.sort == "flag":
            yield from _runs(words, view)


def _few(words: Vocabulary, view: View) -> range | None:
    """The values of a view, if they are few and the same in all instances."""
    starts = set(words.sizes(view.values.start)) if view.values and view.few else ()
    return range(min(starts), min(starts) + view.few) if len(starts) == 1 else None


def _forbidden(words: Vocabulary, view: View) -> Iterator[Proposal]:
    values = _few(words, view)
    for pairing in pairings(words, view):
        a, b, cost = view.at(pairing.left), view.at(pairing.right), view.cost + pairing.cost
        patterned = values is not None and pairing.cost <= 3
        # Of two values, "any but the first" is the second, which a pattern names.
        if view.values and not (patterned and view.few == 2):
            busy = Op("ne", (a, view.values.start))
            yield Statement(Op("implies", (busy, Op("ne", (a, b)))), pairing.scope, cost + 3)
            both = Op("and", (busy, Op("ne", (b, view.values.start))))
            yield Statement(Op("not", (both,)), pairing.scope, cost + 4)
        if values and patterned:
            yield Pattern((a, b), values, pairing.scope, cost + 1)
    for axis, span in enumerate(view.spans):
        if values and len(values) <= 5 and span.ordered:
            cells = (view.at(placed(view.spans, {axis: plus(span.index, k)})) for k in range(3))
            scope = loops(others(view.spans, axis)) + step(span, Const(2), 0).along
            yield Pattern(tuple(cells), values, scope, view.cost + 4)


def _forbidden_by_data(words: Vocabulary, view: View) -> Iterator[Proposal]:
    """Records that each name two values, of which the second may not follow the first."""
    values = view.values
    for link in listed_pairs(words, values, reach=0) if values else ():
        assert values is not None
        named = plus(link.left, values.start), plus(link.right, values.start)
        for axis, span in enumerate(view.spans):
            next_to = step(span, ONE, 0)
            a, b = (view.at(placed(view.spans, {axis: at})) for at in (next_to.left, next_to.right))
            scope = loops(others(view.spans, axis)) + next_to.along + link.along
            for first, then in (named, named[::-1]) if span.ordered else ():
                both = Op("and", (Op("eq", (a, first)), Op("eq", (b, then))))
                yield Statement(Op("not", (both,)), scope, view.cost + 6)


def _runs(words: Vocabulary, view: View) -> Iterator[Proposal]:
    """A run that starts after the first position lasts a while, or to the end of the line."""
    for axis, span in enumerate(view.spans):
        if not span.ordered or max(span.sizes) < 4:
            continue
        later = span.copy()
        cells = [
            view.at(placed(view.spans, {axis: at}))
            for at in (minus(span.index, 1), span.index, later.index)
        ]
        lengths: list[tuple[Expr, float]] = [(Const(n), 3 + n / 2) for n in (2, 3, 4)]
        lengths += [(s, 3.5) for s, _ in words.lengths(span) if s in words.settings]
        # A tested value has its opposite among the views already; a 0/1 cell has not.
        for wanted in (True,) if is_boolean(cells[0]) else (True, False):
            before, here, then = (
                _holds(cell, state)
                for cell, state in zip(cells, (not wanted, wanted, wanted), strict=True)
            )
            lasts = Op("implies", (Op("and", (before, here)), then))
            for length, cost in lengths:
                stop = Call("min", (Items((span.stop, plus(span.index, length))),))
                within = span.loop(ONE) + later.loop(plus(span.index, 1), stop)
                scope = view.context + loops(others(view.spans, axis)) + Scope(within.loops)
                yield Statement(lasts, scope, view.cost + cost + 1)


def _holds(cell: Expr, wanted: bool) -> Expr:
    if isinstance(cell, Op) and cell.op in ("eq", "ne"):
        return cell if wanted else Op("ne" if cell.op == "eq" else "eq", cell.args)
    return Op("ge", (cell, ONE)) if wanted else Op("eq", (cell, Const(0)))
