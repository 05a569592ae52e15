"""Aggregates, globals and tables as terms, for many lists and many examples at once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelgen import limits
from modelgen.errors import InputError
from modelgen.ir.globals import GLOBALS, Global
from modelgen.ir.globals.all_different import distinct
from modelgen.ir.model import Bools, Ints
from modelgen.ir.nodes import Function
from modelgen.ir.terms import Term, dtype_for, fixed, magnitude_of

_NO_VARIABLES = np.zeros((0, 1), np.int8)


@dataclass(slots=True)
class Lists:
    """One list for each index tuple: `term` holds their items end to end."""

    term: Term
    lengths: Ints


class _Block:
    """Lays lists out as [lists, width, examples]. A short list repeats its first item."""

    def __init__(self, lengths: Ints) -> None:
        self.lengths = lengths[:, None]
        self.count, self.width = len(lengths), int(lengths.max())
        self.real: Bools | None = None
        if lengths.min() < self.width:
            limits.require(self.count * self.width, limits.GROUND, "terms in one rule")
            steps = np.arange(self.width)
            self.real = steps < self.lengths
            starts = np.where(lengths > 0, np.cumsum(lengths) - lengths, 0)
            self.picks = starts[:, None] + steps * self.real

    def of(self, items: Ints) -> Ints:
        if self.real is None:
            return items.reshape(self.count, self.width, items.shape[1])
        return items.take(self.picks, 0)

    def total(self, block: Ints, dtype: Any, *, signed: bool) -> Ints:
        block = block.astype(dtype, copy=False)
        # With no negative item there is no carry, so one addition serves a word full of examples.
        if not signed and block.flags.c_contiguous and block.shape[2] * block.itemsize % 8 == 0:
            block = block.view(np.int64)
        real = block if self.real is None else block * self.real[:, :, None]
        result: Ints = np.einsum("lwe->le", real, order="C").view(dtype)
        return result

    def factors(self, items: Ints) -> Ints:
        """Like `of`, but a short list is filled up with 1."""
        block = self.of(items)
        return block if self.real is None else np.where(self.real[:, :, None], block, 1)


def call(function: Function, lists: list[Lists]) -> Term:
    """The term for an aggregate or a global."""
    if function in GLOBALS:
        return _global(GLOBALS[function], lists)
    return _aggregate(function, *lists)


def _aggregate(function: Function, lists: Lists) -> Term:
    lengths, term = lists.lengths, lists.term
    empty = lengths == 0
    if function in ("min", "max") and empty.any():
        raise InputError(f"{function} has no items; give it at least one")
    of_nothing = int(function in ("all", "product"))
    if empty.all():
        return fixed(np.full(len(lengths), of_nothing, np.int64))

    layout = _Block(lengths)
    if function == "product":
        return _product(term, layout)
    sizes = {"min": term.magnitude, "max": term.magnitude, "distinct": layout.width}
    magnitude = term.magnitude * layout.width if function == "sum" else sizes.get(function, 1)
    dtype, signed = dtype_for(magnitude), bool(term.lower.min() < 0)
    kernels: dict[Function, Callable[[Ints], Any]] = {
        "sum": lambda a: layout.total(a, dtype, signed=signed),
        "min": lambda a: a.min(axis=1),
        "max": lambda a: a.max(axis=1),
        "distinct": distinct,
        "any": lambda a: a.any(axis=1),
        "all": lambda a: a.all(axis=1),
    }

    def reduce(items: Ints, kind: Any) -> Ints:
        result: Ints = kernels[function](layout.of(items)).astype(kind, copy=False)
        result[empty] = of_nothing
        return result

    def run(x: Ints) -> Ints:
        return reduce(term.values(x), dtype)

    if term.run is None:
        return fixed(run(_NO_VARIABLES)[:, 0].astype(np.int64))
    if function in ("sum", "min", "max"):
        lower, upper = reduce(np.stack([term.lower, term.upper], axis=1), np.int64).T
    elif function == "distinct":
        lower, upper = np.minimum(lengths, 1), lengths
    else:
        lower, upper = np.where(empty, of_nothing, 0), np.where(empty, of_nothing, 1)
    return Term(lower, upper, magnitude, run)


def _product(term: Term, layout: _Block) -> Term:
    """The limits grow a factor at a time, so each partial product is checked before it is made."""
    lower = upper = np.ones(layout.count, np.int64)
    ends = layout.factors(np.stack([term.lower, term.upper], axis=1))
    for least, most in ends.transpose(1, 2, 0):
        sizes = np.maximum(-lower, upper).astype(object) * np.maximum(-least, most).astype(object)
        dtype_for(sizes.max())  # It raises past 2^62.
        corners = [a * b for a in (lower, upper) for b in (least, most)]
        lower, upper = np.minimum.reduce(corners), np.maximum.reduce(corners)
    if term.run is None:
        return fixed(lower)
    magnitude = magnitude_of(lower, upper)
    dtype = dtype_for(max(magnitude, term.magnitude))

    def run(x: Ints) -> Ints:
        result: Ints = layout.factors(term.values(x)).prod(axis=1, dtype=dtype)
        return result.astype(dtype_for(magnitude), copy=False)

    return Term(lower, upper, magnitude, run)


class _Batch:
    """The index tuples of a global at which each argument has one length."""

    def __init__(self, constraint: Global, lists: list[Lists], rows: Ints) -> None:
        self.constraint, self.rows = constraint, rows
        self.widths = [int(each.lengths[rows[0]]) for each in lists]
        self.varies = any(each.term.run and n for each, n in zip(lists, self.widths, strict=True))
        self._picks = [
            None
            if len(rows) == len(each.lengths)
            else ((np.cumsum(each.lengths) - width)[rows, None] + np.arange(width)).ravel()
            for each, width in zip(lists, self.widths, strict=True)
        ]

    def blocks(self, values: list[Ints]) -> list[Ints]:
        """The arguments as `Global.holds` takes them, from the values of all their items."""
        blocks = []
        layouts = zip(self.constraint.arguments, self.widths, self._picks, strict=True)
        for items, (argument, width, picks) in zip(values, layouts, strict=True):
            own = items if picks is None else items.take(picks, 0)
            block = own.reshape(len(self.rows), width, items.shape[1])
            blocks.append(block if argument.per else block[:, 0])
        return blocks


def _global(constraint: Global, lists: list[Lists]) -> Term:
    _check_arguments(constraint, lists)
    count = len(lists[0].lengths)
    lower, upper = np.zeros(count, np.int64), np.ones(count, np.int64)
    least = [each.term.lower[:, None] for each in lists]
    varying = []
    for rows in _alike(np.stack([each.lengths for each in lists], axis=1)):
        batch = _Batch(constraint, lists, rows)
        if constraint.check:
            constraint.check(*batch.blocks(least))
        if batch.varies:
            varying.append(batch)
        else:
            lower[rows] = upper[rows] = constraint.holds(*batch.blocks(least))[:, 0]

    def run(x: Ints) -> Ints:
        values = [each.term.values(x) for each in lists]
        result = np.empty((count, x.shape[1]), np.int8)
        result[:] = lower[:, None]
        for batch in varying:
            result[batch.rows] = constraint.holds(*batch.blocks(values))
        return result

    return Term(lower, upper, 1, run) if varying else fixed(lower)


def _check_arguments(constraint: Global, lists: list[Lists]) -> None:
    if len(lists) != len(constraint.arguments):
        raise InputError(f"wrong number of arguments; write {constraint.signature}")
    firsts: dict[str, tuple[str, Ints]] = {}
    for argument, given in zip(constraint.arguments, lists, strict=True):
        if argument.fixed and given.term.run is not None:
            raise InputError(f"the {argument.name} of {constraint.name} cannot use variables")
        if not argument.per and (given.lengths != 1).any():
            raise InputError(f"the {argument.name} of {constraint.name} must be one number")
        other, lengths = firsts.setdefault(argument.per, (argument.name, given.lengths))
        if not np.array_equal(lengths, given.lengths):
            raise InputError(f"{constraint.name} needs {other} and {argument.name} of one length")


def _alike(rows: Ints) -> list[Ints]:
    """The positions of each different row."""
    if (rows == rows[:1]).all():
        return [np.arange(len(rows))] if len(rows) else []
    order = np.lexsort(rows.T)
    return np.split(order, 1 + np.flatnonzero(np.diff(rows[order], axis=0).any(axis=1)))


def member(lists: Lists, relation: Ints) -> Term:
    """The term that says whether each list is a row of `relation`."""
    count = len(lists.lengths)
    if not len(relation) or not count:
        return fixed(np.zeros(count, np.int64))
    if (lists.lengths != relation.shape[1]).any() or not relation.shape[1]:
        raise InputError("table needs one item for each column of its relation, and at least one")
    dtype = np.promote_types(dtype_for(lists.term.magnitude), dtype_for(int(abs(relation).max())))

    def keys(rows: Ints) -> Any:
        packed = np.ascontiguousarray(rows, dtype)
        return packed.view(f"V{packed.shape[-1] * packed.itemsize}")[..., 0]

    allowed, layout = np.unique(keys(relation)), _Block(lists.lengths)

    def run(x: Ints) -> Ints:
        asked = keys(layout.of(lists.term.values(x)).transpose(0, 2, 1))
        found = allowed[np.minimum(np.searchsorted(allowed, asked), len(allowed) - 1)]
        result: Ints = (found == asked).view(np.int8)
        return result

    if lists.term.run is None:
        return fixed(run(_NO_VARIABLES)[:, 0].astype(np.int64))
    return Term(np.zeros(count, np.int64), np.ones(count, np.int64), 1, run)
