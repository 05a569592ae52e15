"""Views that the input data makes: cells that records name, and values looked up."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from modelgen.ir.build import minus, plus
from modelgen.ir.nodes import Expr, Op
from modelgen.learn.rules.fields import Lookup
from modelgen.learn.rules.scope import Indices, Role, loops, others, placed
from modelgen.learn.rules.views import View, plain
from modelgen.learn.rules.vocabulary import Pointer, Vocabulary


def gathered(words: Vocabulary, view: View) -> Iterator[View]:
    """The cells, or the slices, that data names by one field for each of some axes."""
    for choice in itertools.product(*([None, *words.pointers(span)] for span in view.spans)):
        named = {axis: pointer for axis, pointer in enumerate(choice) if pointer}
        fields = [pointer.field for pointer in named.values()]
        if len({field.shape for field in fields}) != 1 or len(set(fields)) < len(fields):
            continue
        # A matrix of positions leaves at most one axis free, or the views would be countless.
        rank, free = len(fields[0].spans), len(view.spans) - len(named)
        if rank == 1 or (rank == 2 and free < 2):
            yield _gathered(view, named)


def _gathered(view: View, named: dict[int, Pointer]) -> View:
    fields = [pointer.field for pointer in named.values()]
    table = tuple(
        replace(span, name=f"k#record{axis}", ordered=False)
        for axis, span in enumerate(fields[0].spans)
    )
    free = [axis for axis in range(len(view.spans)) if axis not in named]

    def pinned(indices: Indices) -> dict[int, Expr]:
        return {axis: pointer.position(*indices[: len(table)]) for axis, pointer in named.items()}

    def at(indices: Indices) -> Expr:
        rest = dict(zip(free, indices[len(table) :], strict=True))
        return view.at(placed(view.spans, rest | pinned(indices)))

    def linked(indices: Indices) -> tuple[Role, ...]:
        return tuple(view.spans[axis].role(index) for axis, index in pinned(indices).items())

    cost = 2 + len(view.spans) / 2 + bool(free) * len(table) + 2 * _twin(view, fields[0].shape)
    spans = (*table, *others(view.spans, *named))
    return replace(view, spans=spans, at=at, cost=view.cost + cost, linked=linked)


def _twin(view: View, shape: tuple[tuple[int, ...], ...]) -> bool:
    """Data in the very shape of a grid is most likely about its cells, not its values."""
    return len(shape) > 1 and shape == tuple(span.sizes for span in view.spans)


def _with_value(view: View, indices: Indices) -> tuple[Role, ...]:
    assert view.values is not None
    return view.values.role(view.at(indices)), *view.roles(indices)


def _by_value(view: View, lookup: Lookup, _: Expr, indices: Indices) -> Expr:
    return lookup.at(_with_value(view, indices))


def looked_up(words: Vocabulary, view: View) -> Iterator[View]:
    """`data[x[i]]`, `data[i, x[i]]`, and `data[k, x[i]]` for each k."""
    if view.values is None:
        return
    for lookup in words.lookups(_with_value(view, placed(view.spans)), 1, nominal=True):
        # Codes index only data that is keyed by them.
        keyed = any(
            span.of for k, span in zip(lookup.choice, lookup.field.spans, strict=True) if k == 0
        )
        if 0 in lookup.used and (keyed or view.sort != "code"):
            data = lookup.field
            unlikely = _twin(view, data.shape) or view.sort == "flag"
            yield view.derived(
                partial(_by_value, view, lookup),
                "code" if data.nominal else "flag" if data.is_flag else "number",
                2.5 + len(lookup.extra) + 3 * unlikely,
                loops(lookup.extra),
                words.groups.get(data),
            )


def followed(words: Vocabulary, view: View) -> Iterator[View]:
    """`y[x[i]]` and `x[x[t, r], r]`: a variable array, indexed by the view's values."""
    for variable in words.model.variables if view.values and view.sort == "number" else ():
        target = plain(words, variable)
        for lookup in words.arrays[variable.name].lookups(_with_value(view, placed(view.spans))):
            if 0 in lookup.used:
                change = partial(_by_value, view, lookup)
                yield view.derived(change, target.sort, 3, values=target.values)


def _beside(view: View, lookup: Lookup, join: Callable[..., Expr], cell: Expr, at: Indices) -> Expr:
    return join(cell, lookup.at(view.roles(at)))


def shifted(words: Vocabulary, view: View) -> Iterator[View]:
    """`x[i] + data[i]`, as a task's end is, and the distance from `data[i]`."""
    joins = [(plus, 3), (lambda a, b: Op("abs", (minus(a, b),)), 5)]
    for lookup in words.lookups(view.roles(placed(view.spans))) if view.sort == "number" else ():
        for join, cost in joins if not lookup.field.is_flag else ():
            yield view.derived(partial(_beside, view, lookup, join), "number", cost)


def matched(words: Vocabulary, view: View) -> Iterator[View]:
    """`x[i] == data[i]`, and `x[i] == data[i, k]` along a new axis: a value that data lists."""
    if view.values is None or view.sort != "number":
        return
    for pointer in words.pointers(view.values):
        for lookup in pointer.field.lookups(view.roles(placed(view.spans)), 1):
            if all(span.name not in {own.name for own in view.spans} for span in lookup.extra):
                yield _matched(view, lookup, plus(view.values.start, -pointer.base))


def _matched(view: View, lookup: Lookup, shift: Expr) -> View:
    rank = len(view.spans)

    def at(indices: Indices) -> Expr:
        listed = lookup.at(view.roles(indices[:rank]), *indices[rank:])
        return Op("eq", (view.at(indices[:rank]), plus(listed, shift)))

    spans = (*view.spans, *(replace(span, ordered=False) for span in lookup.extra))
    return View(spans, at, "flag", None, view.cost + 3, linked=lambda at: view.linked(at[:rank]))
