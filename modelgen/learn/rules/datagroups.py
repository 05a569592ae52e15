"""Groupings that the input data names."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace

from modelgen.ir.nodes import ONE, Expr, Op
from modelgen.learn.rules.groupings import Group
from modelgen.learn.rules.scope import Scope, Span, loops, others, placed
from modelgen.learn.rules.views import View, pointers
from modelgen.learn.rules.vocabulary import Vocabulary


def data_groups(words: Vocabulary, view: View) -> Iterator[Group]:
    """All the groups that input data can pick from the cells of a view."""
    yield from _by_label(words, view)
    yield from _by_membership(words, view)
    yield from _listed(words, view)


def _split(view: View, axes: set[int], outer: Scope, test: Expr, cost: float) -> Iterator[Group]:
    """The cells that pass `test`, for each position of the other axes and for all together."""
    cell, rest = (placed(view.spans),), others(view.spans, *axes)
    inner = loops(view.spans[axis] for axis in sorted(axes)).only(test)
    yield Group(outer + loops(rest), inner, cell, cost)
    for axis in range(len(rest)):
        yield Group(outer + loops(others(rest, axis)), inner + rest[axis].loop(), cell, cost + 1.5)


def _axes(view: View, used: tuple[int, ...]) -> set[int]:
    """The axes behind some roles of a cell. Linked roles come from the first axis."""
    return {k if k < len(view.spans) else 0 for k in used}


def _by_label(words: Vocabulary, view: View) -> Iterator[Group]:
    """Cells with one value in a field (a region, a machine), or in either of two (a match)."""
    labelled = [
        (lookup, words.groups[data.name])
        for data, lookup in words.lookups(view.roles(placed(view.spans)))
        if data.name in words.groups
    ]
    for lookup, groups in labelled:
        test = Op("eq", (lookup.ref, groups.index))
        cost = 2 + (list(lookup.used) != sorted(lookup.used))
        yield from _split(view, _axes(view, lookup.used), groups.loop(), test, cost)
    for (a, first), (b, second) in itertools.combinations(labelled, 2):
        if a.used != b.used or len(a.used) > 1:
            continue
        both = Op("and", (Op("eq", (a.ref, first.index)), Op("eq", (b.ref, second.index))))
        yield from _split(view, _axes(view, a.used), first.loop() + second.loop(), both, 6)
        if things := _common(words, a.ref.name, b.ref.name):
            either = Op("or", tuple(Op("eq", (end.ref, things.index)) for end in (a, b)))
            yield from _split(view, _axes(view, a.used), things.loop(), either, 4)


def _common(words: Vocabulary, *fields: str) -> Span | None:
    """The things that two fields both name, if they seem to."""
    data = [words.fields[name] for name in fields]
    base = min(each.lowest for each in data)
    counts = tuple(max(tops) - base + 1 for tops in zip(*(d.highest for d in data), strict=True))
    if not all(base in each.bases(counts) for each in data):
        return None
    known = [words.groups[name] for name in fields]
    return next((g for g in known if g.sizes == counts and words.sizes(g.start)[0] == base), None)


def _by_membership(words: Vocabulary, view: View) -> Iterator[Group]:
    """Cells that 0/1 data marks: one set, or one for each row of a matrix."""
    for data, lookup in words.lookups(view.roles(placed(view.spans)) + view.context.roles, 1):
        own = tuple(k for k in lookup.used if k < len(view.roles(placed(view.spans))))
        taken = {loop.name for loop in view.context.loops}
        if not data.is_flag or not own or any(p.name in taken for p in lookup.extra.loops):
            continue
        axes, marked = _axes(view, own), Op("eq", (lookup.ref, ONE))
        yield from _split(view, axes, lookup.extra, marked, 2.5)
        if len(data.spans) == 2 and lookup.extra.loops and len({s.sizes for s in data.spans}) == 1:
            itself = Op("eq", lookup.ref.indices)
            yield from _split(view, axes, lookup.extra, Op("or", (marked, itself)), 4)


def _listed(words: Vocabulary, view: View) -> Iterator[Group]:
    """The positions in each row of a matrix, or in three fields of each record."""
    for axis, span in enumerate(view.spans):
        rest, named = loops(others(view.spans, axis)), list(pointers(words, span))
        for data, position in named:
            if len(data.spans) == 2:
                row, place = data.spans
                member = placed(view.spans, {axis: position(row.index, place.index)})
                yield Group(row.loop() + rest, place.loop(), (member,), 2.5)
        columns = [(data, position) for data, position in named if len(data.spans) == 1]
        for trio in itertools.combinations(columns, 3):
            fields = {data for data, _ in trio}
            if len(fields) == 3 and len({data.spans[0].sizes for data in fields}) == 1:
                table = replace(trio[0][0].spans[0], name="k#triple")
                members = tuple(placed(view.spans, {axis: at(table.index)}) for _, at in trio)
                yield Group(table.loop() + rest, Scope(), members, 3.5)
