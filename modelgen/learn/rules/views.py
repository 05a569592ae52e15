"""Views: arrays of expressions, made from the variable arrays and the data.

A cost is the length of a description, in nats: about the log of how many choices lead to it.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from modelgen.ir.build import minus, plus, times
from modelgen.ir.model import Variable
from modelgen.ir.nodes import ZERO, Call, Const, Each, Expr, Op, Operator, Ref
from modelgen.learn.rules.scope import Indices, Role, Scope, Span, others, placed
from modelgen.learn.rules.vocabulary import REACH, Field, Vocabulary, index_by

FEW_VALUES = 8
"""Up to this many numbers, each may have a meaning of its own, as labels do."""


@dataclass(frozen=True)
class View:
    """`at(indices)` is the expression in one cell, for each tuple of `context`."""

    spans: tuple[Span, ...]
    at: Callable[[Indices], Expr]
    sort: Literal["number", "code", "flag"]
    values: Span | None = None
    cost: float = 0
    context: Scope = field(default_factory=Scope)
    linked: Callable[[Indices], tuple[Role, ...]] = lambda indices: ()
    """The roles that a cell has beyond its indices: those of the record fields that name it."""

    def derived(
        self,
        change: Callable[[Expr, Indices], Expr],
        sort: Literal["number", "code", "flag"],
        cost: float,
        context: Scope | None = None,
        values: Span | None = None,
    ) -> View:
        """The view whose cells are `change(cell, indices)`."""
        return View(
            self.spans,
            lambda indices: change(self.at(indices), indices),
            sort,
            values,
            self.cost + cost,
            self.context + (context or Scope()),
            self.linked,
        )

    def roles(self, indices: Indices) -> tuple[Role, ...]:
        """The roles of one cell."""
        own = (span.role(index) for span, index in zip(self.spans, indices, strict=True))
        return (*own, *self.linked(indices))


def plain(words: Vocabulary, variable: Variable) -> View:
    """A variable array as it is."""
    binary = (variable.lower, variable.upper) == (ZERO, Const(1))
    return View(
        words.axes[variable.name],
        lambda indices: Ref(variable.name, indices),
        "code" if variable.labels else "flag" if binary else "number",
        words.values(variable),
    )


def layers(view: View) -> Iterator[View]:
    """One position of a short axis that has one length in all instances, such as one shift."""
    for axis, span in enumerate(view.spans):
        rest = others(view.spans, axis)
        special = len(rest) > 1 or any(len(set(other.sizes)) > 1 for other in rest)
        if special and len(set(span.sizes)) == 1 and 2 <= span.sizes[0] <= 4:
            for k in range(span.sizes[0]):
                yield replace(_pinned(view, rest, {axis: lambda _, k=k: Const(k)}), cost=4)  # type: ignore[misc]


def _pinned(view: View, spans: tuple[Span, ...], pins: dict[int, Callable[[Expr], Expr]]) -> View:
    """The view over `spans`, whose last axes are those of `view` that are not pinned."""
    free = [axis for axis in range(len(view.spans)) if axis not in pins]

    def at(indices: Indices) -> Expr:
        chosen = dict(zip(free, indices[len(indices) - len(free) :], strict=True))
        return view.at(placed(view.spans, chosen | {a: pin(indices[0]) for a, pin in pins.items()}))

    return replace(view, spans=spans, at=at)


def pointers(
    words: Vocabulary, span: Span, reach: float = REACH
) -> Iterator[tuple[Field, Callable[..., Expr]]]:
    """The data that could name positions of `span`, each with the position that a cell names."""
    for data in words.fields.values():
        for base in words.bases(data, span, reach):
            if not data.is_flag or max(span.sizes) <= 2:
                yield data, lambda *at, name=data.name, base=base: minus(Ref(name, at), base)


def gathered(words: Vocabulary, view: View) -> Iterator[View]:
    """The cells, or the slices, that records name by one field for each of some axes."""
    options = [[None, *(p for p in pointers(words, s) if len(p[0].spans) == 1)] for s in view.spans]
    for choice in itertools.product(*options):
        named = {axis: pointer for axis, pointer in enumerate(choice) if pointer}
        fields = [data for data, _ in named.values()]
        if len({data.spans[0].sizes for data in fields}) != 1 or len(set(fields)) < len(fields):
            continue
        table = replace(fields[0].spans[0], name="k#record", ordered=False)
        pins = {axis: position for axis, (_, position) in named.items()}

        def linked(
            indices: Indices, pins: dict[int, Callable[..., Expr]] = pins
        ) -> tuple[Role, ...]:
            return tuple(Role(pin(indices[0]), view.spans[a].sizes) for a, pin in pins.items())

        found = _pinned(view, (table, *others(view.spans, *named)), pins)
        yield replace(
            found, cost=view.cost + 2 + len(view.spans) / 2 + (len(found.spans) > 1), linked=linked
        )


def flags(view: View) -> Iterator[View]:
    """`x == v` for all values, or all but an end; `x == c` and `x != c` for one value."""
    values = view.values
    if view.sort == "flag" or values is None or max(values.sizes) > 120:
        return

    def test(op: Operator, value: Expr, cost: float, context: Scope | None = None) -> View:
        return view.derived(lambda cell, _: Op(op, (cell, value)), "flag", cost, context)

    count = values.sizes[0]
    few = len(set(values.sizes)) == 1 and count <= FEW_VALUES * (3 if view.sort == "code" else 1)
    # Each label has its own meaning, so a rule for all of them is no likelier than a rule for one.
    yield test("eq", values.index, 4 if few and view.sort == "code" else 1.5, values.loop())
    if view.sort == "number":
        yield test("eq", values.index, 2.5, values.trimmed(1, 0).loop())
        if view.cost == 0:
            yield test("eq", values.index, 3, values.trimmed(0, 1).loop())
    for k in range(count if few else 1):
        yield test("eq", plus(values.start, k), 2 + 0.2 * (k == 0) + math.log(count if few else 3))
        if max(values.sizes) > 2:
            yield test("ne", plus(values.start, k), 2 + (k > 0) + math.log(count if few else 3))


def looked_up(words: Vocabulary, view: View) -> Iterator[View]:
    """`data[x[i]]`, `data[i, x[i]]`, and `data[k, x[i]]` for each k."""
    if view.values is None or view.sort == "code":
        return
    for data in words.fields.values():
        for number, extra in _by_value(view, data.name, data.spans, 1):
            cell = _cell(view, data.name, data.spans, 1, number)
            sort: Literal["flag", "number"] = "flag" if data.is_flag else "number"
            # Data in the very shape of a grid is most likely about its cells, not its values.
            twin = len(data.spans) > 1 and [s.sizes for s in data.spans] == [
                s.sizes for s in view.spans
            ]
            cost = 2.5 + bool(extra.loops) + 3 * twin
            yield view.derived(cell, sort, cost, extra, words.groups.get(data.name))


def followed(words: Vocabulary, view: View) -> Iterator[View]:
    """`y[x[i]]` and `x[x[t, r], r]`: a variable array, indexed by the view's values."""
    if view.values is None or view.sort != "number":
        return
    for variable in words.model.variables:
        target, spans = plain(words, variable), words.axes[variable.name]
        for number, _ in _by_value(view, variable.name, spans, 0):
            cell = _cell(view, variable.name, spans, 0, number)
            yield view.derived(cell, target.sort, 3, values=target.values)


def _by_value(
    view: View, name: str, spans: tuple[Span, ...], spare: int
) -> Iterator[tuple[int, Scope]]:
    roles = _value_roles(view, placed(view.spans))
    for number, lookup in enumerate(index_by(name, spans, roles, spare)):
        if 0 in lookup.used:
            yield number, lookup.extra


def _value_roles(view: View, indices: Indices) -> tuple[Role, ...]:
    assert view.values is not None
    return view.values.role(view.at(indices)), *view.roles(indices)


def _cell(
    view: View, name: str, spans: tuple[Span, ...], spare: int, number: int
) -> Callable[[Expr, Indices], Expr]:
    return lambda _, at: list(index_by(name, spans, _value_roles(view, at), spare))[number].ref


def sloped(view: View) -> Iterator[View]:
    """`x[i] + c * i`."""
    for axis, span in enumerate(view.spans):
        for slope in (1, 2, 3) if view.sort == "number" and span.ordered else ():
            for join in (plus, minus):
                yield view.derived(_slope(join, slope, axis), "number", 1 + 1.2 * slope)


def _slope(join: Callable[..., Expr], slope: int, axis: int) -> Callable[[Expr, Indices], Expr]:
    return lambda cell, indices: join(cell, times(Const(slope), indices[axis]))


def shifted(words: Vocabulary, view: View) -> Iterator[View]:
    """`x[i] + data[i]`, as a task's end is, and the distance from `data[i]`."""
    joins: list[tuple[Callable[[Expr, Expr], Expr], float]] = [
        (plus, 3),
        (lambda a, b: Op("abs", (minus(a, b),)), 5),
    ]
    if view.sort == "number":
        for number, (data, _) in enumerate(words.lookups(view.roles(placed(view.spans)))):
            for join, cost in joins if not data.is_flag else ():
                yield view.derived(_with_data(words, view, number, join), "number", cost)


def _with_data(
    words: Vocabulary, view: View, number: int, join: Callable[[Expr, Expr], Expr]
) -> Callable[[Expr, Indices], Expr]:
    return lambda cell, at: join(cell, list(words.lookups(view.roles(at)))[number][1].ref)


def divided(words: Vocabulary, view: View) -> Iterator[View]:
    """`x div p` and `x mod p`, as the day and the hour of a time slot are, and parity."""
    values = view.values
    if values is None or view.sort != "number" or min(values.sizes) < 4:
        return
    divisors = [(Const(2), (2,) * len(values.sizes)), *words.lengths(values)]
    for divisor, sizes in divisors:
        exact = all(size % p == 0 for size, p in zip(values.sizes, sizes, strict=True))
        if min(sizes) > 1 and (exact or isinstance(divisor, Const)):
            parts: list[tuple[Operator, Expr]] = [("mod", divisor)]
            if not isinstance(divisor, Const):
                parts.append(("div", words.quotient(values.length, divisor)))
            for op, count in parts:
                span = words.span("v#part", ZERO, count)
                yield view.derived(_part(op, values.start, divisor), "number", 4, values=span)


def _part(op: Operator, start: Expr, divisor: Expr) -> Callable[[Expr, Indices], Expr]:
    return lambda cell, _: Op(op, (minus(cell, start), divisor))


def alike(a: View, b: View) -> bool:
    """Whether two views have the same shape in every instance."""
    return [span.sizes for span in a.spans] == [span.sizes for span in b.spans]


def zipped(a: View, b: View) -> View | None:
    """The pair `(a[i], b[i])` as one code."""
    if a.values is None or b.values is None or not alike(a, b):
        return None
    count = b.values.length
    return a.derived(lambda cell, at: plus(times(cell, count), b.at(at)), "code", b.cost + 3)


def joined(a: View, b: View) -> Iterator[View]:
    """Sums, differences and products of two views, cell by cell."""
    ops: tuple[Operator, ...] = ("add", "sub", "mul")
    if alike(a, b) and "code" not in (a.sort, b.sort):
        for op in ops:
            change = lambda cell, at, op=op: Op(op, (cell, b.at(at)))  # noqa: E731
            yield a.derived(change, "number", b.cost + 3 + (op == "mul"))


def squares(view: View) -> Iterator[tuple[int, int]]:
    """The pairs of axes that run over equally many things."""
    for p, q in itertools.combinations(range(len(view.spans)), 2):
        a, b = view.spans[p], view.spans[q]
        if a.stop == b.stop or (a.sizes == b.sizes and a.ordered and b.ordered):
            yield p, q


def transposed(indices: Indices, p: int, q: int) -> Indices:
    """The indices with two of them exchanged."""
    return tuple(indices[{p: q, q: p}.get(axis, axis)] for axis in range(len(indices)))


def both_ways(view: View) -> Iterator[View]:
    """`x[i, j] + x[j, i]`: whether two things are related in either direction."""
    for p, q in squares(view) if view.sort == "flag" else ():
        change = lambda cell, at, p=p, q=q: plus(cell, view.at(transposed(at, p, q)))  # noqa: E731
        yield view.derived(change, "number", 3)


def margins(view: View) -> Iterator[View]:
    """A 0/1 cube summed along one axis: whether someone works on a day, at whatever task."""
    for axis in range(len(view.spans)) if view.sort == "flag" and len(view.spans) > 2 else ():
        yield _margin(view, axis)


def _margin(view: View, axis: int) -> View:
    summed = view.spans[axis].copy("+")

    def at(indices: Indices) -> Expr:
        cell = view.at((*indices[:axis], summed.index, *indices[axis:]))
        return Call("sum", (Each(cell, summed.loop().generator),))

    return View(others(view.spans, axis), at, "flag", None, view.cost + 3)


def inverted(view: View) -> Iterator[View]:
    """Where each value stands in a sequence that may be a permutation."""
    if len(view.spans) == 1 and view.values and view.values.sizes == view.spans[0].sizes:
        line, values = view.spans[0].copy("+"), view.values

        def at(indices: Indices) -> Expr:
            here = Op("eq", (view.at((line.index,)), plus(indices[0], values.start)))
            return Call("sum", (Each(times(line.index, here), line.loop().generator),))

        yield View(view.spans, at, "number", None, view.cost + 4)
