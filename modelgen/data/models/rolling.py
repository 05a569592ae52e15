"""Roll constraints that differ only in their numbers up into loops.

A solver's file spells out `x[0] < x[1]`, `x[1] < x[2]` and so on. As one rule,
`x[i] < x[i + 1] for i in range(n)`, they read as a modeller wrote them, and NumPy handles them
all at once. Numbers that follow no formula go into a table of data.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count, groupby, islice, pairwise
from typing import TypeAlias

import numpy as np

from modelgen.ir.build import minus, plus, times
from modelgen.ir.globals import GLOBALS
from modelgen.ir.model import Bools, Ints, Rule
from modelgen.ir.nodes import (
    COMPARISONS,
    ZERO,
    Call,
    Const,
    Each,
    Expr,
    Generator,
    Index,
    Items,
    Loop,
    Node,
    Op,
    Ref,
    Table,
    Vector,
    children,
    transform,
)

Form: TypeAlias = Expr
"""An expression with 0 for each of its numbers. A list of items of one form is an `Each` over a
loop with no name."""

ALIKE = 3
"""The fewest rules or items that make a loop."""
SHORT = 10
"""A list of up to this many items reads better written out than through a table of data."""
MANY = 1_000
"""With more rules than this, they give up first their names and then their sentences to share a
loop. Each separate rule costs every command about a millisecond."""
_RUNS = 4
"""The most loops in a row that one form may take, as the rows and the columns of a matrix do."""
_AXES = 3
"""The most nested loops that one list may take."""
_EXACT = 2**31
"""Below this, no product of a step and an index wraps."""


class Roller:
    """`data` stores a table under a name like the one given. `places` moves cells."""

    def __init__(
        self, data: Callable[[Ints, str], str], taken: Collection[str], places: Mapping[Ref, Ref]
    ) -> None:
        self._data, self._taken, self._places = data, taken, places
        self._cells: dict[Ref, tuple[Form, list[int]]] = {}

    def families(self, rules: Sequence[Rule]) -> list[tuple[Rule, list[list[int]]]]:
        """Rules with no loops, by form: the first with its form, and the numbers of each."""
        formed = []
        for rule in rules:
            numbers: list[int] = []
            formed.append((rule, self._form(rule.expr, numbers), numbers))
        for kept in (2, 1, 0):
            found: dict[object, tuple[Rule, Form, list[list[int]]]] = {}
            for rule, form, numbers in formed:
                key = form, rule.role, (rule.sentence, rule.name)[:kept]
                if key not in found:
                    found[key] = rule, form, []
                found[key][2].append(numbers)
                if kept and len(found) > MANY:
                    break
            else:
                break
        return [
            (replace(rule, expr=form, sentence=rule.sentence * bool(kept)), rows)
            for rule, form, rows in found.values()
        ]

    def rules(self, first: Rule, rows: list[list[int]]) -> Iterator[Rule]:
        """The rules for one of the `families`."""
        numbers = np.array(rows, np.int64)
        if len(rows) < ALIKE or not numbers.size:
            yield from (replace(first, expr=self._expr(first.expr, row, ())) for row in numbers)
            return
        for run in _runs(numbers):
            block, loops = self._looped(run, ())
            yield replace(first, expr=self._expr(first.expr, block, loops), over=Generator(loops))

    def expression(self, expr: Expr) -> Expr:
        """One expression, with loops for its long lists."""
        numbers: list[int] = []
        form = self._form(expr, numbers)
        return self._expr(form, np.array(numbers, np.int64), ())

    def _form(self, expr: Expr, numbers: list[int]) -> Form:
        """The form of `expr`. Its numbers are appended to `numbers`."""
        if isinstance(expr, Ref):
            if (known := self._cells.get(expr)) is None:
                cell, own = self._places.get(expr, expr), list[int]()
                form = Ref(cell.name, tuple([self._form(index, own) for index in cell.indices]))
                known = self._cells[expr] = form, own
            numbers += known[1]
            return known[0]
        if isinstance(expr, Const):
            numbers.append(expr.value)
            return ZERO
        if isinstance(expr, Op):
            return Op(expr.op, tuple([self._form(arg, numbers) for arg in expr.args]))
        if isinstance(expr, Table):
            return Table(self._list_form(expr.items, numbers), expr.relation)
        assert isinstance(expr, Call)
        lists = tuple([self._list_form(each, numbers) for each in expr.lists])
        return Call(expr.function, (_by_runs(lists[0]),) if expr.function == "sum" else lists)

    def _list_form(self, vector: Vector, numbers: list[int]) -> Vector:
        if isinstance(vector, Each):
            return Each(transform(vector.body, self._moved), vector.over)
        return _as_list([self._form(item, numbers) for item in vector.items])

    def _moved(self, expr: Expr) -> Expr:
        return self._places.get(expr, expr) if isinstance(expr, Ref) else expr

    def _expr(self, form: Form, numbers: Ints, loops: tuple[Loop, ...], what: str = "") -> Expr:
        """`numbers` has an axis for each loop, and a last for the form's numbers. `what` they
        stand for names their table."""
        match form:
            case Const():
                return self._number(numbers[..., 0], loops, what or "value")
            case Ref(name, indices):
                parts = zip(indices, _shares(indices, numbers), strict=True)
                return Ref(name, tuple(self._expr(*part, loops, f"{name} index") for part in parts))
            case Op(op, args):
                what = "coefficient" if op == "mul" else "offset" if op in ("add", "sub") else what
                what = "bound" if op in COMPARISONS - {"eq", "ne"} else what
                parts = zip(args, _shares(args, numbers), strict=True)
                built = tuple(self._expr(*part, loops, what) for part in parts)
                return times(*built) if op == "mul" else Op(op, built)
            case Table(items, relation):
                return Table(self._list(items, numbers, loops, ""), relation)
        assert isinstance(form, Call)
        known = GLOBALS.get(form.function)
        names = [argument.name for argument in known.arguments] if known else [""]
        lists = zip(form.lists, _shares(form.lists, numbers), names, strict=True)
        return Call(form.function, tuple(self._list(f, own, loops, n) for f, own, n in lists))

    def _list(self, form: Vector, numbers: Ints, loops: tuple[Loop, ...], what: str) -> Vector:
        if isinstance(form, Items):
            parts = zip(form.items, _shares(form.items, numbers), strict=True)
            return Items(tuple(self._expr(*part, loops, what) for part in parts))
        if not (length := _length(form)):
            return form
        rows = numbers.reshape(*numbers.shape[:-1], length, numbers.shape[-1] // length)
        block, inner = self._looped(rows, loops)
        if not loops and length <= SHORT and (len(inner) > 1 or not _linear(block).all()):
            return Items(tuple(self._expr(form.body, row, ()) for row in rows))
        return Each(self._expr(form.body, block, (*loops, *inner), what), Generator(inner))

    def _looped(self, rows: Ints, outer: tuple[Loop, ...]) -> tuple[Ints, tuple[Loop, ...]]:
        """Nested loops for the last axis but one, in which most of the numbers are linear."""

        def laid(shape: tuple[int, ...]) -> Ints:
            return rows.reshape(*rows.shape[:-2], *shape, rows.shape[-1])

        shapes = _shapes(rows[(0,) * len(outer)], _AXES)
        shape = max(shapes, key=lambda shape: (int(_linear(laid(shape)).sum()), -len(shape)))
        names = (n for n in chain("ijkl", map("i{}".format, count(2))) if n not in self._taken)
        fresh = zip(islice(names, len(outer), None), shape, strict=False)
        return laid(shape), tuple(Loop(name, ZERO, Const(extent)) for name, extent in fresh)

    def _number(self, values: Ints, loops: tuple[Loop, ...], what: str) -> Expr:
        """A formula in the loops' indices, or else a look-up."""
        if not loops:
            return Const(int(values))
        moving = [bool(np.diff(values, axis=axis).any()) for axis in range(len(loops))]
        values = np.asarray(values[tuple(slice(None) if moves else 0 for moves in moving)])
        indices = [Index(loop.name) for loop, moves in zip(loops, moving, strict=True) if moves]
        if not _linear(values[..., None])[0]:
            return Ref(self._data(np.ascontiguousarray(values), what), tuple(indices))
        formula: Expr = Const(int(values.flat[0]))
        for axis, index in enumerate(indices):
            step = int(np.diff(values, axis=axis).flat[0])
            formula = (plus if step > 0 else minus)(formula, times(Const(abs(step)), index))
        return formula


def _as_list(forms: list[Form]) -> Vector:
    if len(forms) >= ALIKE and forms.count(forms[0]) == len(forms):
        return Each(forms[0], Generator((Loop("", ZERO, Const(len(forms))),)))
    return Items(tuple(forms))


def _by_runs(terms: Vector) -> Vector:
    """The terms of a long sum, with an inner sum for each long run of one form."""
    if isinstance(terms, Each) or len(terms.items) <= SHORT:
        return terms
    parts: list[Form] = []
    for _, alike in groupby(terms.items):
        run = list(alike)
        parts += [Call("sum", (_as_list(run),))] if len(run) > SHORT else run
    return Items(tuple(parts))


def _length(form: Each) -> int:
    """The number of items of one form, or 0 for a list that came with its own loops."""
    match form.over.loops:
        case (Loop("", _, Const(length)),):
            return length
    return 0


def _width(form: Node) -> int:
    """How many numbers a form takes."""
    if isinstance(form, Each):
        return _length(form) * _width(form.body)
    return 1 if isinstance(form, Const) else sum(map(_width, children(form)))


def _shares(forms: Sequence[Node], numbers: Ints) -> Iterator[Ints]:
    start = 0
    for form in forms:
        yield numbers[..., start : (start := start + _width(form))]


def _linear(block: Ints) -> Bools:
    """For each place on the last axis, whether it is a linear function of the other axes."""
    axes = tuple(range(block.ndim - 1))
    linear = np.asarray((abs(block) < _EXACT).all(axis=axes) | (block.ndim == 1))
    for axis in axes:
        steps = np.diff(block, axis=axis)
        linear &= (steps == steps[(slice(1),) * len(axes)]).all(axis=axes)
    return linear


def _shapes(rows: Ints, axes: int) -> Iterator[tuple[int, ...]]:
    """Ways to fold the rows. An inner loop ends where some number first changes its step."""
    yield (len(rows),)
    if axes > 1 and len(rows) > ALIKE:
        steps = np.diff(rows, axis=0)
        periods = np.unique((steps != steps[0]).argmax(axis=0) + 1).tolist()
        for period in [p for p in periods if p > 1 and len(rows) % p == 0][-_AXES:]:
            yield from ((*outer, period) for outer in _shapes(rows[::period], axes - 1))


def _runs(rows: Ints) -> list[Ints]:
    """The rows in a few runs of even steps, if they come so."""
    turns = 2 + np.flatnonzero(np.diff(rows, n=2, axis=0).any(axis=1))
    cuts = [0]
    while len(cuts) <= _RUNS and len(turns := turns[turns > cuts[-1] + 1]):
        cuts.append(int(turns[0]))
    runs = [rows[start:stop] for start, stop in pairwise([*cuts, len(rows)])]
    return runs if len(runs) <= _RUNS and min(map(len, runs)) >= ALIKE else [rows]
