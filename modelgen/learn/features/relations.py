"""The graphs that the data gives on the positions of an axis, as a list of edges or a matrix."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from modelgen.ir.nodes import Expr, Op
from modelgen.learn.features.fields import REACH, Field, Lookup
from modelgen.learn.features.scope import Span
from modelgen.learn.features.vocabulary import Pointer, Vocabulary, filled

Joined = Callable[[Expr, Expr], Expr]
"""The test that two positions share an edge."""


def could_be_ends(a: Field, b: Field) -> bool:
    """Whether two fields of one list differ in each record, as the two ends of an edge do."""
    pairs = zip(a.values, b.values, strict=True)
    return a.shape == b.shape and a.type == b.type and all((p != q).all() for p, q in pairs)


def edge_lists(
    words: Vocabulary, nodes: Span, reach: float = REACH
) -> Iterator[tuple[Pointer, Pointer]]:
    """Records that name two nodes."""
    columns = [pointer for pointer in words.pointers(nodes, reach) if len(pointer.field.spans) == 1]
    for a, b in itertools.combinations(columns, 2):
        if a.base == b.base and could_be_ends(a.field, b.field):
            yield a, b


def listed(words: Vocabulary, nodes: Span, reach: float = REACH) -> Iterator[Joined]:
    """For each list of edges, whether it has a pair in either order."""
    return (partial(_in_list, *ends) for ends in edge_lists(words, nodes, reach))


def marked(words: Vocabulary, nodes: Span) -> Iterator[Joined]:
    """For each symmetric matrix with blanks, whether it has a pair."""
    for cell in words.lookups((nodes.loop() + nodes.copy().loop()).roles):
        symmetric = cell.used == (0, 1) and all((v == v.T).all() for v in cell.field.values)
        if symmetric and any(filled(cell)):
            yield partial(_in_matrix, cell, nodes)


def _in_list(source: Pointer, target: Pointer, a: Expr, b: Expr) -> Expr:
    edges = replace(source.field.spans[0], name="e#edge")
    ends = source.position(edges.index), target.position(edges.index)
    ways = (
        Op("and", (Op("eq", (ends[0], p)), Op("eq", (ends[1], q)))) for p, q in ((a, b), (b, a))
    )
    return edges.loop().each("any", Op("or", tuple(ways)))


def _in_matrix(cell: Lookup, nodes: Span, a: Expr, b: Expr) -> Expr:
    return next(filled(replace(cell, roles=(nodes.role(a), nodes.role(b)))))
