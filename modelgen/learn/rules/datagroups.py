"""Groupings that the input data names."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace

from modelgen.ir.nodes import ONE, Call, Each, Expr, Op
from modelgen.learn.rules.fields import Field
from modelgen.learn.rules.groupings import Group
from modelgen.learn.rules.pairings import listed_pairs
from modelgen.learn.rules.scope import Scope, Span, loops, others, placed
from modelgen.learn.rules.views import View
from modelgen.learn.rules.vocabulary import Vocabulary, filled


def data_groups(words: Vocabulary, view: View) -> Iterator[Group]:
    """All the groups that input data can pick from the cells of a view."""
    yield from _by_label(words, view)
    yield from _by_membership(words, view)
    if not view.linked(placed(view.spans)):
        yield from _neighbours(words, view)
        yield from _trios(words, view)


def _split(view: View, axes: set[int], outer: Scope, test: Expr, cost: float) -> Iterator[Group]:
    """The cells that pass `test`, for each position of the other axes and for all together."""
    cell, rest = (placed(view.spans),), others(view.spans, *axes)
    inner = loops(view.spans[axis] for axis in sorted(axes)).only(test)
    yield Group(outer + loops(rest), inner, cell, cost)
    for axis in range(len(rest)):
        yield Group(outer + loops(others(rest, axis)), inner + rest[axis].loop(), cell, cost + 1.5)


def _axes(view: View, used: tuple[int, ...]) -> set[int]:
    """The axes behind some roles of a cell. Linked roles come from the axes of the records."""
    records = {axis for axis, span in enumerate(view.spans) if span.name.startswith("k#record")}
    own = {k for k in used if k < len(view.spans)}
    return own if len(own) == len(used) else own | records


def _by_label(words: Vocabulary, view: View) -> Iterator[Group]:
    """Cells with one value in a field (a region, a machine), or in either of two (a match)."""
    labelled = [
        (lookup, words.groups[lookup.field])
        for lookup in words.lookups(view.roles(placed(view.spans)), nominal=True)
        if lookup.field in words.groups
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
        if (
            a.field.type == b.field.type
            and a.field.type.kind != "code"
            and (things := _common(words, a.field, b.field))
        ):
            either = Op("or", tuple(Op("eq", (end.ref, things.index)) for end in (a, b)))
            yield from _split(view, _axes(view, a.used), things.loop(), either, 4)


def _common(words: Vocabulary, *fields: Field) -> Span | None:
    """The things that two fields both name, if they seem to."""
    base = min(field.lowest for field in fields)
    counts = tuple(max(tops) - base + 1 for tops in zip(*(f.highest for f in fields), strict=True))
    if not all(base in field.bases(counts) for field in fields):
        return None
    known = [words.groups[field] for field in fields]
    return next((g for g in known if g.sizes == counts and words.sizes(g.start)[0] == base), None)


def _by_membership(words: Vocabulary, view: View) -> Iterator[Group]:
    """Cells that 0/1 data marks: one set, or one for each row of a matrix."""
    roles, taken = view.roles(placed(view.spans)), {loop.name for loop in view.context.loops}
    for lookup in (each for each in words.lookups(roles, nominal=True) if each.field.nominal):
        for test in filled(lookup):
            yield from _split(view, _axes(view, lookup.used), Scope(), test, 3)
    for lookup in words.lookups(roles + view.context.roles, 1):
        own = tuple(k for k in lookup.used if k < len(roles))
        if not lookup.field.is_flag or not own or any(s.name in taken for s in lookup.extra):
            continue
        axes, marked, sets = _axes(view, own), Op("eq", (lookup.ref, ONE)), loops(lookup.extra)
        yield from _split(view, axes, sets, marked, 2.5)
        if lookup.extra and len(lookup.field.shape) == 2 and len(set(lookup.field.shape)) == 1:
            itself = Op("eq", lookup.ref.indices)
            yield from _split(view, axes, sets, Op("or", (marked, itself)), 4)


def _neighbours(words: Vocabulary, view: View) -> Iterator[Group]:
    """The positions that a list of edges joins to each position, with or without it."""
    for axis, span in enumerate(view.spans):
        centre = span.copy("@")
        for edge in listed_pairs(words, span):
            ends = (centre.index, span.index), (span.index, centre.index)
            joins = (
                Op("and", (Op("eq", (edge.left, a)), Op("eq", (edge.right, b)))) for a, b in ends
            )
            joined = Call("any", (Each(Op("or", tuple(joins)), edge.along.generator),))
            itself = Op("eq", (span.index, centre.index))
            for test in (joined, Op("or", (itself, joined))):
                yield next(_split(view, {axis}, centre.loop(), test, 4))


def _trios(words: Vocabulary, view: View) -> Iterator[Group]:
    """The positions in three fields of each record."""
    for axis, span in enumerate(view.spans):
        columns = [pointer for pointer in words.pointers(span) if len(pointer.field.spans) == 1]
        for trio in itertools.combinations(columns, 3):
            fields = {pointer.field for pointer in trio}
            if len(fields) == 3 and len({field.shape for field in fields}) == 1:
                table = replace(trio[0].field.spans[0], name="k#trio")
                members = tuple(placed(view.spans, {axis: p.position(table.index)}) for p in trio)
                yield Group(table.loop() + loops(others(view.spans, axis)), Scope(), members, 3.5)
