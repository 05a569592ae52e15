"""Views: arrays of expressions, made from the shapes and values of the variable arrays.

A cost is the length of a description, in nats: about the log of how many choices lead to it.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from modelgen.ir.build import minus, plus, times
from modelgen.ir.model import Variable
from modelgen.ir.nodes import ONE, ZERO, Call, Const, Each, Expr, Op, Operator
from modelgen.learn.rules.scope import NUMBERS, Indices, Role, Scope, Span, alike_sets, others
from modelgen.learn.rules.vocabulary import Vocabulary, quotient

Sort = Literal["number", "code", "flag"]

FEW_VALUES = 8
"""Up to this many numbers, each may have a meaning of its own, as labels do."""
_MOST_VALUES = 120


@dataclass(frozen=True)
class View:
    """`at(indices)` is the expression in one cell, for each tuple of `context`."""

    spans: tuple[Span, ...]
    at: Callable[[Indices], Expr]
    sort: Sort
    values: Span | None = None
    cost: float = 0
    context: Scope = field(default_factory=Scope)
    linked: Callable[[Indices], tuple[Role, ...]] = lambda indices: ()
    """The roles that a cell has beyond its indices: those of the record fields that name it."""

    def derived(
        self,
        change: Callable[[Expr, Indices], Expr],
        sort: Sort,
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

    @property
    def few(self) -> int:
        """How many values it has, if they are few and as many in all instances; else 0."""
        counts = set(self.values.sizes) if self.values and self.values.steady else {0}
        most = FEW_VALUES * (3 if self.sort == "code" else 1)
        return max(counts) if len(counts) == 1 and max(counts) <= most else 0


def plain(words: Vocabulary, variable: Variable) -> View:
    """A variable array as it is."""
    array, binary = words.arrays[variable.name], (variable.lower, variable.upper) == (ZERO, ONE)
    sort: Sort = "code" if words.is_nominal(variable) else "flag" if binary else "number"
    return View(array.spans, lambda indices: array.cell(*indices), sort, words.values(variable))


def _inserted(view: View, axis: int, index: Expr, indices: Indices) -> Expr:
    return view.at((*indices[:axis], index, *indices[axis:]))


def layers(view: View) -> Iterator[View]:
    """One position of a short axis, such as one shift: any, or an end if its length varies."""
    for axis, span in enumerate(view.spans):
        rest, fixed = others(view.spans, axis), len(set(span.sizes)) == 1
        special = len(rest) > 1 or (fixed and any(len(set(other.sizes)) > 1 for other in rest))
        if (
            special
            and (span.ordered or (fixed and span.steady))
            and min(span.sizes) >= 2
            and max(span.sizes) <= 4
        ):
            ends = [ZERO, minus(span.stop, 1)]
            for index in map(Const, range(span.sizes[0])) if fixed else ends:
                yield replace(view, spans=rest, at=partial(_inserted, view, axis, index), cost=4)


def flags(view: View) -> Iterator[View]:
    """`x == v` for all values, or all but an end; `x == c` and `x != c` for one value."""
    values = view.values
    if view.sort == "flag" or values is None or max(values.sizes) > _MOST_VALUES:
        return

    def test(op: Operator, value: Expr, cost: float, context: Scope | None = None) -> View:
        return view.derived(lambda cell, _: Op(op, (cell, value)), "flag", cost, context)

    # Each label has its own meaning, so a rule for all of them is no likelier than a rule for one.
    yield test("eq", values.index, 4 if view.few and view.sort == "code" else 1.5, values.loop())
    if view.sort == "number":
        yield test("eq", values.index, 2.5, values.trimmed(1, 0).loop())
        if view.cost == 0:
            yield test("eq", values.index, 3, values.trimmed(0, 1).loop())
    cost = 2 + math.log(view.few or 3)
    for k in range(view.few or 1):
        yield test("eq", plus(values.start, k), cost + 0.2 * (k == 0))
        if max(values.sizes) > 2:
            yield test("ne", plus(values.start, k), cost + (k > 0))


def _slope(join: Callable[..., Expr], slope: int, axis: int, cell: Expr, at: Indices) -> Expr:
    return join(cell, times(Const(slope), at[axis]))


def sloped(view: View) -> Iterator[View]:
    """`x[i] + c * i`."""
    for axis, span in enumerate(view.spans):
        for slope in (1, 2, 3) if view.sort == "number" and span.ordered else ():
            for join in (plus, minus):
                yield view.derived(partial(_slope, join, slope, axis), "number", 1 + 1.2 * slope)


def _part(op: Operator, start: Expr, divisor: Expr, cell: Expr, _: Indices) -> Expr:
    return Op(op, (minus(cell, start), divisor))


def divided(words: Vocabulary, view: View) -> Iterator[View]:
    """`x div p` and `x mod p`, as the day and the hour of a time slot are, and parity."""
    values = view.values
    if values is None or view.sort != "number" or min(values.sizes) < 4:
        return
    parts: list[tuple[Operator, Expr, Expr]] = [("mod", Const(2), Const(2))]
    for p, sizes in words.lengths(values):
        if min(sizes) > 1 and all(n % d == 0 for n, d in zip(values.sizes, sizes, strict=True)):
            parts += [("mod", p, p), ("div", p, quotient(values.length, p))]
    for op, divisor, count in parts:
        change = partial(_part, op, values.start, divisor)
        yield view.derived(change, "number", 4, values=words.span("v#part", ZERO, count))


def alike(a: View, b: View) -> bool:
    """Whether two views have the same shape in every instance."""
    same = [span.sizes for span in a.spans] == [span.sizes for span in b.spans]
    return same and all(alike_sets(p.of, q.of) for p, q in zip(a.spans, b.spans, strict=True))


def zipped(a: View, b: View) -> Iterator[View]:
    """The pair `(a[i], b[i])` as one code."""
    if b.values is not None:
        count = b.values.length
        yield a.derived(lambda cell, at: plus(times(cell, count), b.at(at)), "code", b.cost + 3)


def _with(op: Operator, other: View, cell: Expr, at: Indices) -> Expr:
    return Op(op, (cell, other.at(at)))


def joined(a: View, b: View) -> Iterator[View]:
    """Sums, differences and products of two views, cell by cell."""
    ops: tuple[Operator, ...] = ("add", "sub", "mul")
    for op in ops if "code" not in (a.sort, b.sort) else ():
        yield a.derived(partial(_with, op, b), "number", b.cost + 3 + (op == "mul"))


def either(a: View, b: View) -> Iterator[View]:
    """`(a[i] == v) + (b[i] == v)`: whether a team plays, at home or away."""
    if (
        a.values
        and b.values
        and a.values.sizes == b.values.sizes
        and alike_sets(a.values.of, b.values.of)
    ):
        for first, second in itertools.islice(zip(flags(a), flags(b), strict=False), 1):
            yield first.derived(partial(_with, "add", second), "flag", b.cost + 2)


def squares(view: View) -> Iterator[tuple[int, int]]:
    """The pairs of axes that run over equally many things."""
    for p, q in itertools.combinations(range(len(view.spans)), 2):
        a, b = view.spans[p], view.spans[q]
        if a.stop == b.stop or (
            a.sizes == b.sizes
            and a.ordered
            and b.ordered
            and (alike_sets(a.of, b.of) or a.of[0] == b.of[0] == NUMBERS)
        ):
            yield p, q


def transposed(indices: Indices, p: int, q: int) -> Indices:
    """The indices with two of them exchanged."""
    return tuple(indices[{p: q, q: p}.get(axis, axis)] for axis in range(len(indices)))


def _plus_mirror(view: View, p: int, q: int, cell: Expr, at: Indices) -> Expr:
    return plus(cell, view.at(transposed(at, p, q)))


def both_ways(view: View) -> Iterator[View]:
    """`x[i, j] + x[j, i]`: whether two things are related in either direction."""
    for p, q in squares(view) if view.sort == "flag" else ():
        yield view.derived(partial(_plus_mirror, view, p, q), "number", 3)


def _summed(view: View, axis: int, by_position: bool, indices: Indices) -> Expr:
    line = view.spans[axis].copy("+")
    cell = _inserted(view, axis, line.index, indices)
    return Call(
        "sum", (Each(times(line.index, cell) if by_position else cell, line.loop().generator),)
    )


def margins(view: View) -> Iterator[View]:
    """A 0/1 cube summed along one axis: whether someone works on a day, at whatever task."""
    for axis in range(len(view.spans)) if view.sort == "flag" and len(view.spans) > 2 else ():
        at = partial(_summed, view, axis, False)
        yield View(others(view.spans, axis), at, "flag", cost=view.cost + 3)


def positions(view: View) -> Iterator[View]:
    """Where the 1 stands in each line of a 0/1 matrix, or each value in a permutation."""
    if len(view.spans) == 1 and view.values and view.values.sizes == view.spans[0].sizes:
        line, start = view, view.values.start
        marks = View(
            (view.spans[0], view.spans[0]),
            lambda at: Op("eq", (line.at(at[1:]), plus(at[0], start))),
            "flag",
        )
        yield View(view.spans, partial(_summed, marks, 1, True), "number", cost=view.cost + 4)
    for axis in (0, 1) if view.sort == "flag" and len(view.spans) == 2 else ():
        if view.spans[axis].ordered:
            at = partial(_summed, view, axis, True)
            yield View(others(view.spans, axis), at, "number", cost=view.cost + 4.5)
