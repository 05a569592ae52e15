"""Roll ground constraints of one form into a rule with loops: the inverse of `ir.ground`.

Expressions have one form if they differ only in their numbers and in the lengths of their long
lists. Their rule is their anti-unification (Plotkin, 1970), with a formula in the loops' indices
for each number that differs. So `x[0] < x[1]`, `x[1] < x[2]` and `x[2] < x[3]` become
`x[i] < x[i + 1] for i in range(3)`.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, combinations, islice
from typing import Any

import numpy as np

from modelgen.data.models.ground import loops
from modelgen.data.models.ground.algebra import LIST
from modelgen.data.models.ground.tables import Tables
from modelgen.errors import LimitError
from modelgen.ir.globals import GLOBALS
from modelgen.ir.model import Ints, Rule
from modelgen.ir.nodes import AGGREGATES, Call, Const, Each, Expr, Items, Op, Ref, Table, Vector
from modelgen.ir.space import Tuples

_UNORDERED = AGGREGATES | {"all_different", "all_different_except", "all_equal"}
_NOUNS = {"mul": "weight", "add": "offset", "sub": "offset", "eq": "value", "ne": "value"}
"""What a table of an operator's operands is called. Other comparisons have a "bound"."""
_WRITTEN = 8
"""A lone list of up to this many items stays written out, unless loops give it with no table."""
_FAMILIES = 6
"""The most rules that constraints of one form are split into, so that each has plain loops."""
_CANDIDATES = 12
"""The most columns of indices that are tried as loops."""

Batch = Sequence[Any]
"""Nodes of one form."""


class Roller:
    """Rolls the expressions of one model, and adds the tables that they need."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self._numbers: dict[Hashable, int] = {}
        self._forms: dict[Expr, int] = {}
        self._alike: dict[Items, bool] = {}

    def rules(self, constraints: Sequence[Expr]) -> list[Rule]:
        """Rules that hold just when all the constraints do."""
        forms: dict[int, list[Expr]] = {}
        for constraint in constraints:
            forms.setdefault(self._form(constraint), []).append(constraint)
        return [rule for batch in forms.values() for rule in self._rules(batch)]

    def expression(self, expr: Expr) -> Expr:
        """The same value, with loops for its long lists."""
        self._form(expr)
        return self._general([expr], Tuples(), "value")

    def _form(self, expr: Any) -> int:
        """A number for each form."""
        kind = type(expr)
        if kind is Const:
            return 0
        if (known := self._forms.get(expr)) is not None:
            return known
        if kind is Op:
            key: Hashable = expr.op, *map(self._form, expr.args)
        elif kind is Ref:
            key = Ref, expr.name, *map(self._form, expr.indices)
        elif kind is Call:
            key = expr.function, *map(self._list_form, expr.lists)
        else:
            key = Table, expr.relation, self._list_form(expr.items)
        known = self._forms[expr] = self._numbers.setdefault(key, len(self._numbers) + 1)
        return known

    def _list_form(self, items: Items) -> Hashable:
        forms = tuple(map(self._form, items.items))
        alike = self._alike[items] = len(forms) >= LIST and forms.count(forms[0]) == len(forms)
        return forms[0] if alike else forms

    def _rules(self, batch: Batch) -> Iterator[Rule]:
        if len(batch) < LIST:
            yield from (Rule(self._general([each], Tuples(), "value")) for each in batch)
            return
        columns = self._candidates(batch)
        if nest := _whole(columns):
            yield Rule(self._general(batch, nest.tuples, "value"), nest.over)
        elif families := _families(columns):
            for rows in families:
                yield from self._rules([batch[row] for row in rows.tolist()])
        else:
            nest = loops.counting(Tuples(), np.array([len(batch)]), self.tables)
            yield Rule(self._general(batch, nest.tuples, "value"), nest.over)

    def _candidates(self, batch: Batch) -> list[Ints]:
        return list(islice(self._indices(batch), _CANDIDATES))

    def _indices(self, batch: Batch) -> Iterator[Ints]:
        """Each constant index of the form, and each value tested for; of a list, its two ends'."""
        match first := batch[0]:
            case Ref(_, indices):
                for axis, index in enumerate(indices):
                    own = [each.indices[axis] for each in batch]
                    yield from [_values(own)] if isinstance(index, Const) else self._indices(own)
            case Op(op, args):
                for k, arg in enumerate(args):
                    own = [each.args[k] for each in batch]
                    tested = op in ("eq", "ne") and isinstance(arg, Const)
                    yield from [_values(own)] if tested else self._indices(own)
            case Call() | Table():
                for k, items in enumerate(_lists(first)):
                    for place in (0, -1) if self._alike[items] else range(len(items.items)):
                        yield from self._indices([_lists(each)[k].items[place] for each in batch])

    def _general(self, batch: Batch, tuples: Tuples, noun: str) -> Expr:
        """One expression that is each of the batch at its tuple."""
        match first := batch[0]:
            case Const():
                return first if len(batch) == 1 else self._formula(batch, tuples, noun)
            case Ref(name, indices):
                axes = zip(*(each.indices for each in batch), strict=True)
                nouns = _axis_nouns(name, len(indices))
                return Ref(name, tuple(map(self._general, axes, [tuples] * len(nouns), nouns)))
            case Op(op):
                sides = zip(*(each.args for each in batch), strict=True)
                noun = _NOUNS.get(op, "bound")
                return Op(op, tuple(self._general(side, tuples, noun) for side in sides))
            case Table(_, relation):
                items = [each.items for each in batch]
                return Table(self._vector(items, tuples, "value", ordered=True), relation)
        function = first.function
        nouns = [each.name for each in GLOBALS[function].arguments] if function in GLOBALS else []
        lists = zip(zip(*(each.lists for each in batch), strict=True), nouns or [noun], strict=True)
        ordered = function not in _UNORDERED
        return Call(function, tuple(self._vector(a, tuples, n, ordered=ordered) for a, n in lists))

    def _formula(self, batch: Batch, tuples: Tuples, noun: str) -> Expr:
        return loops.formula(_values(batch), tuples, self.tables, noun)

    def _vector(self, lists: Batch, outer: Tuples, noun: str, *, ordered: bool) -> Vector:
        if self._alike[lists[0]]:
            lengths = np.array([len(each.items) for each in lists])
            items = list(chain.from_iterable(each.items for each in lists))
            parents = np.repeat(np.arange(len(lists)), lengths)
            nest = loops.regular(outer, parents, self._candidates(items), ordered=ordered)
            if nest or len(lists) > 1 or len(items) > _WRITTEN:
                nest = nest or loops.counting(outer, lengths, self.tables)
                return Each(self._general(items, nest.tuples, noun), nest.over)
        places = zip(*(each.items for each in lists), strict=True)
        return Items(tuple(self._general(place, outer, noun) for place in places))


def _lists(node: Any) -> Sequence[Items]:
    lists: Sequence[Items] = node.lists if hasattr(node, "lists") else (node.items,)
    return lists


def _values(constants: Batch) -> Ints:
    try:
        return np.array([each.value for each in constants], np.int64)
    except OverflowError:
        raise LimitError("a number is past 2^62; scale the data down") from None


def _axis_nouns(array: str, rank: int) -> list[str]:
    words = {1: ["index"], 2: ["row", "column"]}.get(rank, [f"axis{k + 1}_" for k in range(rank)])
    return [f"{array}_{word}" for word in words]


def _whole(columns: Sequence[Ints]) -> loops.Nest | None:
    parents = np.zeros(len(columns[0]) if columns else 0, np.int64)
    return loops.regular(Tuples(), parents, columns, ordered=False) if columns else None


def _families(columns: Sequence[Ints]) -> list[Ints]:
    """The rows, split by whether two columns agree, if that gives plain loops. It tells the rules
    on the rows of a grid from those on its columns."""
    tests = [a == b for a, b in combinations(columns, 2)]
    for test in [each for each in tests if LIST <= each.sum() <= len(each) - LIST][:_FAMILIES]:
        parts = [np.flatnonzero(test == test[0]), np.flatnonzero(test != test[0])]
        if any(_whole([column[rows] for column in columns]) for rows in parts):
            return parts
    return []
