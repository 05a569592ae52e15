"""Pairs of cells: order, distance, difference, and lists of their differences."""

from __future__ import annotations

from collections.abc import Iterator

from modelgen.ir.build import minus, plus, times
from modelgen.ir.nodes import Call, Each, Expr, Op, Operator
from modelgen.learn.rules import views
from modelgen.learn.rules.grammar import LONGEST, Grammar, Proposal, Quantity, Statement, each
from modelgen.learn.rules.pairings import Pairing, pairings
from modelgen.learn.rules.scope import loops, placed
from modelgen.learn.rules.views import View
from modelgen.learn.rules.vocabulary import Vocabulary


def propose(grammar: Grammar) -> Iterator[Proposal]:
    derived = each(views.margins, grammar.arrays) + each(views.positions, grammar.arrays)
    singles = [(view, view) for view in grammar.whole + grammar.mapped + derived]
    for first, second in singles + grammar.peers + [(b, a) for a, b in grammar.peers]:
        for pairing in pairings(grammar.words, first):
            cost = max(first.cost, second.cost) + pairing.cost + 2 * (first is not second)
            if cost + 1 <= LONGEST:
                yield from _compare(grammar.words, first, second, pairing, cost)
    for first, second in grammar.peers:
        yield from _across(first, second)


def _across(first: View, second: View) -> Iterator[Proposal]:
    """Two arrays compared in each place, and each line of one with that line of the other."""
    spans, a = first.spans, first.at(placed(first.spans))
    ops: tuple[Operator, ...] = ("ne", "eq", "lt", "le", "gt", "ge")
    for op in ops[:2] if "code" in (first.sort, second.sort) else ops:
        yield Statement(Op(op, (a, second.at(placed(spans)))), loops(spans), first.cost + 3)
    for axis, other in enumerate(span.copy() for span in spans):
        b = second.at(placed(spans, {axis: other.index}))
        yield Statement(Op("ne", (a, b)), loops((*spans, other)), first.cost + 2.9)


def _compare(
    words: Vocabulary, first: View, second: View, pairing: Pairing, cost: float
) -> Iterator[Proposal]:
    a, b = first.at(pairing.left), second.at(pairing.right)
    scope, outer = first.context + pairing.scope, first.context + pairing.outer
    changes = Op("ne", (a, b))

    def listed(body: Expr) -> tuple[Each]:
        return (Each(body, pairing.along.generator),)

    yield Statement(changes, scope, cost + 1)
    yield Statement(Op("eq", (a, b)), scope, cost + 1)
    if first.values:
        yield Quantity(Call("sum", listed(changes)), outer, cost + 4.5)
    yield Quantity(changes, scope, cost + 4, sort="flag")
    if first.values and second.values:
        roles = (first.values.role(a), second.values.role(b))
        for lookup in words.lookups(roles):
            if lookup.used == (0, 1):
                yield Quantity(lookup.ref, scope, cost + 2)
                yield Quantity(Call("sum", listed(lookup.ref)), outer, cost + 3)
    coded = "code" in (first.sort, second.sort)
    if coded and not (
        first is second and first.cost == 0 and first.values and first.values.ordered
    ):
        return
    # An order on all pairs is an order on neighbours.
    for op in ("lt", "le", "gt", "ge") if pairing.directed or scope.where else ():
        yield Statement(Op(op, (a, b)), scope, cost + 1.5)
    if coded:
        return
    yield Quantity(plus(a, b), scope, cost + 1.5 + (first.sort == "number"), first.sort == "number")
    if first.sort == "flag":
        yield Quantity(times(a, b), scope, cost + 3)
        return
    difference = minus(b, a)
    distance = Op("abs", (difference,))
    yield Quantity(distance, scope, cost + 1.9, gaps=True)
    yield Quantity(difference, scope, cost + (1.7 if pairing.directed else 3.5), gaps=True)
    if pairing.directed:
        yield Quantity(minus(a, b), scope, cost + 1.8)
    if first.values:
        yield Quantity(Call("sum", listed(distance)), outer, cost + 5)
    for body, extra in ((difference, 1.5), (distance, 1.6), (plus(a, b), 3)):
        yield Statement(Call("all_different", listed(body)), outer, cost + extra)
