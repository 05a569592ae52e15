"""Connected regions, paths and loops: a flag chooses nodes or edges of a graph.

Paths and trees are connected edges with bounds on the count at each node, so each part is proposed
alone. A loop is also proposed whole: any small change to it breaks a count as well, so no walk
could show that its connectedness says more.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace

from modelgen.ir.graphs import one_loop
from modelgen.ir.nodes import ZERO, Expr, Op
from modelgen.learn.rules import graphs
from modelgen.learn.rules.fields import Lookup
from modelgen.learn.rules.grammar import Grammar, Proposal, Quantity, Statement
from modelgen.learn.rules.scope import Indices, Role, Span, loops, others, placed
from modelgen.learn.rules.views import View
from modelgen.learn.rules.vocabulary import Vocabulary, filled

_COUNT = 4
"""The edges at a node or round a face cost, in nats, what a sum over a neighbourhood does. To
leave out the places with no clue costs nothing more."""
_CONNECTED = 4.5
"""More than a count, and less than a count with a bound of its own. So clues are kept before a
loop, which few moves keep whole, and a loop before the bounds that it implies."""
_COMPLEMENT = 0.7
"""One choice of two."""
_BY_REGION = 2
"""As for any group that a field names."""
_AS_EDGES = 2
"""Few square matrices and few lists are edges. Two arrays that fit a lattice nearly always are."""


def propose(grammar: Grammar) -> Iterator[Proposal]:
    words, flags = grammar.words, _flags(grammar)
    for flag in flags:
        for view in (flag, *_by_region(words, flag)):
            for graph in graphs.node_graphs(words, view):
                rest = others(view.spans, *graph.axes)
                cost = view.cost + _CONNECTED + len(rest)
                yield Statement(graph.connected(view), view.context + loops(rest), cost)
    for drawn in _edge_graphs(words, flags):
        yield Statement(drawn.edges.connected(), drawn.context, drawn.cost + _CONNECTED)
        yield Statement(one_loop(drawn.edges), drawn.context, drawn.cost + _CONNECTED)
        yield from _counts(words, drawn)
    for amounts in _edge_graphs(words, [view for view in grammar.whole if view.sort == "number"]):
        yield from _counts(words, amounts)


def _cell(view: View) -> Expr:
    return view.at(placed(view.spans))


def _flags(grammar: Grammar) -> list[View]:
    """The 0/1 arrays, their complements, and the tests of the other arrays for a value."""
    cells = set(map(_cell, grammar.whole))
    binary = [view for view in grammar.whole if view.sort == "flag"]
    tests = [
        view
        for view in grammar.flags
        if isinstance(test := _cell(view), Op) and test.op in ("eq", "ne") and test.args[0] in cells
    ]
    return [*binary, *map(_complement, binary), *tests]


def _complement(flag: View) -> View:
    return replace(flag, at=lambda at: Op("eq", (flag.at(at), ZERO)), cost=flag.cost + _COMPLEMENT)


def _by_region(words: Vocabulary, flag: View) -> Iterator[View]:
    """The flag within each region that a field of its shape numbers."""

    def roles(at: Indices) -> tuple[Role, ...]:
        return tuple(span.role(index) for span, index in zip(flag.spans, at, strict=True))

    def within(lookup: Lookup, regions: Span) -> View:
        def at(indices: Indices) -> Expr:
            inside = Op("eq", (lookup.at(roles(indices)), regions.index))
            return Op("and", (inside, flag.at(indices)))

        context = flag.context + regions.loop()
        return replace(flag, at=at, cost=flag.cost + _BY_REGION, context=context)

    for lookup in words.lookups(roles(placed(flag.spans)), nominal=True):
        if lookup.field in words.groups and lookup.used == tuple(range(len(flag.spans))):
            yield within(lookup, words.groups[lookup.field])


def _edge_graphs(words: Vocabulary, views: list[View]) -> Iterator[graphs.EdgeGraph]:
    for a, b in itertools.combinations(views, 2):
        if _test(a) == _test(b) and (lattice := graphs.lattice(a, b)):
            yield lattice
    # A square of codes or numbers is a board, so only an array's own values may be edges.
    for view in views:
        for graph in graphs.edge_graphs(words, view) if _test(view) is None else ():
            yield replace(graph, cost=graph.cost + _AS_EDGES)


def _test(view: View) -> object:
    """What a view asks of each cell of its array, if anything."""
    cell = _cell(view)
    return (cell.op, cell.args[1], view.context.generator) if isinstance(cell, Op) else None


def _counts(words: Vocabulary, graph: graphs.EdgeGraph) -> Iterator[Quantity]:
    for view in filter(None, (graphs.at_nodes(graph), graphs.round_faces(graph))):
        scope, cost = view.context + loops(view.spans), view.cost + _COUNT
        yield Quantity(_cell(view), scope, cost, gaps=True)
        for lookup in words.lookups(scope.roles, nominal=True):
            for test in filled(lookup):
                yield Quantity(_cell(view), scope.only(test), cost)
