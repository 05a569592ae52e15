"""Pairings: the pairs of cells that a rule compares."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from modelgen.ir.build import minus, plus, times
from modelgen.ir.nodes import ONE, Const, Expr, Index, Loop, Op
from modelgen.learn.rules.fields import REACH
from modelgen.learn.rules.groupings import around
from modelgen.learn.rules.scope import Indices, Scope, Span, loops, others, placed
from modelgen.learn.rules.views import View, squares, transposed
from modelgen.learn.rules.vocabulary import Vocabulary, filled


@dataclass(frozen=True)
class Link:
    """Pairs of positions on one axis: a list of them `along`, for each tuple of `outer`."""

    outer: Scope
    along: Scope
    left: Expr
    right: Expr
    cost: float
    directed: bool = True


@dataclass(frozen=True)
class Pairing:
    """Pairs of cells: a list of them `along`, for each tuple of `outer`."""

    outer: Scope
    along: Scope
    left: Indices
    right: Indices
    cost: float
    directed: bool = True

    @property
    def scope(self) -> Scope:
        """All the pairs, one at a time."""
        return self.outer + self.along


def step(span: Span, offset: Expr, cost: float) -> Link:
    """Each position with the one `offset` further on."""
    along = span.loop(stop=minus(span.stop, offset))
    return Link(Scope(), along, span.index, plus(span.index, offset), cost)


def links(words: Vocabulary, span: Span) -> Iterator[Link]:
    """The ways to pair the positions of one axis."""
    yield from _by_position(words, span) if span.ordered else ()
    i, j = span.index, span.copy()
    every = span.loop() + j.loop(plus(i, 1))
    yield _with_roles(Link(Scope(), every, i, j.index, 2, directed=False), span)
    for link in _by_data(words, span):
        yield _with_roles(link, span)


def _with_roles(link: Link, span: Span) -> Link:
    roles = dict.fromkeys((*link.along.roles, span.role(link.left), span.role(link.right)))
    return replace(link, along=replace(link.along, roles=tuple(roles)))


def _by_position(words: Vocabulary, span: Span) -> Iterator[Link]:
    i, offset = span.index, Index("d#offset")
    for distance, cost in ((1, 1.7), (2, 2.9), (3, 4.1), (7, 5)):
        if distance < max(span.sizes):
            yield step(span, Const(distance), cost)
    for scalar, _ in words.lengths(span):
        if scalar in words.settings:
            yield step(span, scalar, 5)
    if max(span.sizes) <= 3:
        return
    yield replace(step(span, offset, 2.5), outer=Scope((Loop(offset.name, ONE, span.length),)))
    yield Link(Scope(), span.loop(), i, Op("mod", (plus(i, 1), span.stop)), 3)
    half = Op("div", (span.stop, Const(2)))
    yield Link(Scope(), span.loop(stop=half), i, minus(minus(span.stop, 1), i), 4.5)
    if all(size % 2 == 0 for size in span.sizes):
        yield Link(Scope(), span.loop(stop=half), i, plus(i, half), 4.5)


def listed_pairs(words: Vocabulary, span: Span, reach: float = REACH) -> Iterator[Link]:
    """Pairs of positions that records name by two fields."""
    columns = [pointer for pointer in words.pointers(span, reach) if len(pointer.field.spans) == 1]
    for a, b in itertools.combinations(columns, 2):
        if a.field is not b.field and a.field.shape == b.field.shape:
            table = replace(a.field.spans[0], name="e#pair")
            yield Link(Scope(), table.loop(), a.position(table.index), b.position(table.index), 2)


def _by_data(words: Vocabulary, span: Span) -> Iterator[Link]:
    i, j = span.index, span.copy()
    yield from listed_pairs(words, span)
    for pointer in words.pointers(span):
        shape = pointer.field.shape
        if shape == (span.sizes,):
            yield Link(Scope(), span.loop(), i, pointer.position(i), 4)
        elif len(shape) == 2 and max(shape[1]) > 2:
            chain, place = pointer.field.spans[0], pointer.field.spans[1].trimmed(0, 1)
            ends = [pointer.position(chain.index, plus(place.index, end)) for end in (0, 1)]
            yield Link(chain.loop(), place.loop(), ends[0], ends[1], 4)
    both = span.loop() + j.loop()
    for lookup in words.lookups(both.roles):
        if lookup.used == (0, 1) and (test := next(filled(lookup), None)):
            yield Link(Scope(), both.only(Op("ne", (i, j.index)), test), i, j.index, 2.5)
        elif lookup.used == (0,) and lookup.field in words.groups:
            same = Op("eq", (lookup.ref, lookup.field.cell(j.index)))
            yield Link(Scope(), (span.loop() + j.loop(plus(i, 1))).only(same), i, j.index, 4)
            if span.ordered:
                after = Op("eq", (lookup.ref, lookup.field.cell(plus(i, 1))))
                link = step(span, ONE, 4)
                yield replace(link, along=link.along.only(after))


def pairings(words: Vocabulary, view: View) -> Iterator[Pairing]:
    """All the ways to pair the cells of a view."""
    spans = view.spans
    for axis, span in enumerate(spans):
        rest = loops(others(spans, axis))
        for link in links(words, span):
            left, right = placed(spans, {axis: link.left}), placed(spans, {axis: link.right})
            pairing = Pairing(rest + link.outer, link.along, left, right, link.cost, link.directed)
            yield pairing
            for p, q in squares(view):
                if axis not in (p, q):
                    yield replace(pairing, right=transposed(right, p, q), cost=link.cost + 1.5)
    for p, q in squares(view):
        above = spans[p].loop() + spans[q].loop(plus(spans[p].index, 1))
        cell = placed(spans)
        yield Pairing(loops(others(spans, p, q)), above, cell, transposed(cell, p, q), 3)
    if len(spans) == 2:
        yield from _on_a_plane(*spans) if all(span.ordered for span in spans) else ()
        yield from _cells_by_records(words, view)


def _on_a_plane(down: Span, across: Span) -> Iterator[Pairing]:
    """Cells a diagonal step apart, or a knight's move."""
    i, j = down.index, across.index
    corners = Scope((step(down, ONE, 0).along + step(across, ONE, 0).along).loops)
    yield Pairing(Scope(), corners, (i, j), (plus(i, 1), plus(j, 1)), 3.5)
    yield Pairing(Scope(), corners, (i, plus(j, 1)), (plus(i, 1), j), 3.5)
    row, column = down.copy(), across.copy()
    area = Op("abs", (times(minus(row.index, i), minus(column.index, j)),))
    near = loops((down, across)) + around(row, i, 2) + around(column, j, 2)
    leaps = Scope(near.loops, (Op("gt", (row.index, i)), Op("eq", (area, Const(2)))))
    yield Pairing(Scope(), leaps, (i, j), (row.index, column.index), 4.5, directed=False)


def _cells_by_records(words: Vocabulary, view: View) -> Iterator[Pairing]:
    """Records that name two cells of a plane, by four fields."""
    named = [[p for p in words.pointers(s) if len(p.field.spans) == 1] for s in view.spans]
    for rows in itertools.combinations(named[0], 2):
        for columns in itertools.permutations(named[1], 2):
            fields = {pointer.field for pointer in (*rows, *columns)}
            if len(fields) == 4 and len({field.shape for field in fields}) == 1:
                table = replace(rows[0].field.spans[0], name="e#pair")
                left, right = (
                    (row.position(table.index), column.position(table.index))
                    for row, column in zip(rows, columns, strict=True)
                )
                yield Pairing(Scope(), table.loop(), left, right, 4)
