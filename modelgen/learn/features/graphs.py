"""The graphs that the shapes of the arrays and the input data suggest.

The cells of a feature are either the nodes of a graph or its edges. Only sizes and values decide.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from modelgen.ir.build import minus, plus
from modelgen.ir.globals import GLOBALS
from modelgen.ir.graphs import Cells, EdgeList, EdgeMatrix, Edges, Lattice
from modelgen.ir.nodes import ZERO, Call, Each, Expr, Items
from modelgen.learn.features import prices
from modelgen.learn.features.feature import Feature
from modelgen.learn.features.fields import REACH, Field
from modelgen.learn.features.relations import could_be_ends, edge_lists
from modelgen.learn.features.scope import NUMBERS, Indices, Scope, Span, alike_sets, loops, placed
from modelgen.learn.features.vocabulary import Pointer, Vocabulary, filled


@dataclass(frozen=True)
class NodeGraph:
    """The cells along some `axes` of a feature are nodes. `links` are the ends of the edges between
    them. A grid, whose cells are linked by their sides, needs none."""

    axes: tuple[int, ...]
    links: tuple[Each, ...] = ()

    def connected(self, feature: Feature) -> Expr:
        """Whether the cells that hold are connected, at one position of the other axes."""
        spans = [feature.axes[axis] for axis in self.axes]
        chosen = Each(feature.expr, loops(spans).generator)
        if self.links:
            return GLOBALS["connected"](chosen, *self.links)
        return GLOBALS["connected_grid"](chosen, spans[-1].length)


@dataclass(frozen=True)
class EdgeGraph:
    """The cells of one feature or two are `edges`, for each tuple of `context`."""

    edges: Edges
    nodes: tuple[Span, ...]
    faces: tuple[Span, ...]
    """Only a lattice has any."""
    cost: float
    context: Scope


def at_nodes(graph: EdgeGraph) -> Feature:
    """For each node, the sum of the edges that meet there: its degree, if they are flags."""
    return _total(graph, graph.nodes, graph.edges.at_node)


def _total(graph: EdgeGraph, axes: tuple[Span, ...], at: Cells) -> Feature:
    expr, cost = at(placed(axes)), graph.cost + prices.INCIDENT
    return Feature(expr, "number", cost, axes, graph.context, measure=True, gaps=True)


def round_faces(graph: EdgeGraph) -> Feature | None:
    """For each face of a lattice, the sum of its four sides."""
    if not isinstance(graph.edges, Lattice):
        return None
    return _total(graph, graph.faces, graph.edges.round_face)


def node_graphs(words: Vocabulary, feature: Feature) -> Iterator[NodeGraph]:
    """The graphs whose nodes the cells of a feature could be."""
    for axis, (rows, columns) in enumerate(itertools.pairwise(feature.axes)):
        if rows.ordered and columns.ordered:
            yield NodeGraph((axis, axis + 1))
    for axis, span in enumerate(feature.axes):
        for links in (*_listed_links(words, span), *_marked_links(words, span)):
            yield NodeGraph((axis,), links)


def _listed_links(words: Vocabulary, nodes: Span) -> Iterator[tuple[Each, ...]]:
    """Records that name two nodes."""
    for ends in edge_lists(words, nodes):
        edges = replace(ends[0].field.spans[0], name="e#link")
        yield tuple(Each(end.position(edges.index), edges.loop().generator) for end in ends)


def _marked_links(words: Vocabulary, nodes: Span) -> Iterator[tuple[Each, ...]]:
    """An adjacency matrix, or a matrix of lengths with blanks."""
    ends = [replace(nodes, name=name) for name in ("a#source", "b#target")]
    pairs = loops(ends)
    for lookup in words.lookups(pairs.roles):
        if lookup.used == (0, 1) and (test := next(filled(lookup), None)):
            yield tuple(Each(end.index, pairs.only(test).generator) for end in ends)


def lattice(a: Feature, b: Feature) -> EdgeGraph | None:
    """The lattice whose edges two matrices are, if one has a row more and the other a column."""
    if len(a.axes) != 2 or len(b.axes) != 2:
        return None
    for across, down in (a, b), (b, a):
        (rows, inner_columns), (inner_rows, columns) = across.axes, down.axes
        if _lie_between(inner_rows, rows) and _lie_between(inner_columns, columns):
            edges = Lattice(rows.length, columns.length, across.at, down.at)
            faces = inner_rows, inner_columns
            return EdgeGraph(edges, (rows, columns), faces, max(a.cost, b.cost), a.context)
    return None


def _lie_between(gaps: Span, posts: Span) -> bool:
    return gaps.ordered and posts.ordered and gaps.sizes == tuple(n - 1 for n in posts.sizes)


def edge_graphs(words: Vocabulary, feature: Feature) -> Iterator[EdgeGraph]:
    """The graphs whose edges a feature's cells could be: a square matrix, or listed edges."""
    graph = partial(EdgeGraph, faces=(), cost=feature.cost, context=feature.context)
    match feature.axes:
        case rows, columns if feature.sort == "flag":
            if rows.sizes == columns.sizes and alike_sets(rows.of, columns.of):
                yield graph(EdgeMatrix(rows.length, feature.at), (rows,))
        case (edges,):
            cells = words.lookups(edges.loop().roles, nominal=True)
            for a, b in itertools.combinations([cell.field for cell in cells], 2):
                if could_be_ends(a, b) and (found := _nodes(words, a, b)):
                    nodes, base = found
                    source, target = _end(Pointer(a, base)), _end(Pointer(b, base))
                    listed = EdgeList(nodes.length, edges.length, source, target, feature.at)
                    yield graph(listed, (nodes,))


def _end(pointer: Pointer) -> Cells:
    def position(at: Indices) -> Expr:
        return pointer.position(*at)

    return position


def _nodes(words: Vocabulary, a: Field, b: Field) -> tuple[Span, int] | None:
    """The things that two fields name, and the number of the first."""
    if a.nominal:
        return (words.groups[a], 0) if a.type.kind == "member" and a in words.groups else None
    base = min(a.lowest, b.lowest)
    named = [np.union1d(p, q) for p, q in zip(a.values, b.values, strict=True)]
    if base not in (0, 1) or a.type.places or not all(map(len, named)):
        return None
    counts = tuple(int(nodes[-1]) + 1 - base for nodes in named)
    if sum(map(len, named)) < REACH * sum(counts):
        return None
    axes = (span for array in (*words.fields, *words.arrays.values()) for span in array.spans)
    for span in (*axes, *(words.span("", ZERO, scalar) for scalar in words.scalars)):
        # The last node may have no edge in some instance.
        spare = [size - count for size, count in zip(span.sizes, counts, strict=True)]
        if min(spare) == 0 and 2 * spare.count(0) > len(spare) and alike_sets(span.of, NUMBERS):
            return replace(span, name="node#"), base
    edges = replace(a.spans[0], name="e#any")
    later = Call("max", (Items((a.cell(edges.index), b.cell(edges.index))),))
    last = Call("max", (Each(later, edges.loop().generator),))
    return words.span("node#", ZERO, plus(minus(last, base), 1)), base
