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
from modelgen.ir.terms import Run, Term, dtype_for, fixed, magnitude_of

_NO_VARIABLES = np.zeros((0, 1), np.int8)
_OVERLAP = 4
"""Measured: a running sum is quicker where each item stands in this many lists."""
_MONOTONE: dict[str, np.ufunc] = {"sum": np.add, "min": np.minimum, "max": np.maximum}
"""The aggregates whose limits are those of their items, aggregated."""


@dataclass(slots=True)
class Lists:
    """One list for each index tuple: `term` holds their items end to end."""

    term: Term
    lengths: Ints


class _Block:
    """Lays lists out as [lists, width, examples]. A short list repeats its first item.

    In memory the first items of all the lists come first, then the second, and so on. NumPy then
    combines long rows, however few the examples are.
    """

    def __init__(self, lengths: Ints) -> None:
        self.count, self.width = len(lengths), int(lengths.max())
        starts, steps = np.cumsum(lengths) - lengths, np.arange(self.width)[:, None]
        self._spare: Bools | None = None
        if lengths.min() < self.width:
            limits.require(self.count * self.width, limits.GROUND, "terms in one rule")
            self._spare = steps >= lengths
            starts, steps = starts * (lengths > 0), steps * ~self._spare
        self._picks = starts + steps

    def reader(self, term: Term, filler: int | None = None) -> Run:
        """What gives the block of a term's items. With a `filler`, that fills up short lists."""
        source, size, picks = term.picking(self._picks)
        if filler is None or self._spare is None:
            return lambda x: _laid_out(source(x), picks)
        picks = np.where(self._spare, size, picks)

        def filled(x: Ints) -> Ints:
            items = source(x)
            last = np.full((1, items.shape[1]), filler, items.dtype)
            return _laid_out(np.concatenate([items, last]), picks)

        return filled

    def factors(self, items: Ints) -> Ints:
        """One value of each item, as [width, lists]. A short list is filled up with 1."""
        picked = items[self._picks]
        return picked if self._spare is None else np.where(self._spare, 1, picked)


def _laid_out(items: Ints, picks: Ints) -> Ints:
    return items.take(picks, 0).transpose(1, 0, 2)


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

    if function == "product":
        return _product(term, _Block(lengths))
    width = int(lengths.max())
    sizes = {"min": term.magnitude, "max": term.magnitude, "distinct": width}
    magnitude = term.magnitude * width if function == "sum" else sizes.get(function, 1)
    dtype = dtype_for(magnitude)
    run = _by_running_sum(function, lists, dtype) or _by_block(function, lists, dtype)
    if term.run is None:
        return fixed(run(_NO_VARIABLES)[:, 0].astype(np.int64))
    if function in _MONOTONE:
        lower, upper = (_reduced(_MONOTONE[function], e, lengths) for e in (term.lower, term.upper))
    elif function == "distinct":
        lower, upper = np.minimum(lengths, 1), lengths
    else:
        lower, upper = np.where(empty, of_nothing, 0), np.where(empty, of_nothing, 1)
    return Term(lower, upper, magnitude, run)


def _by_block(function: Function, lists: Lists, dtype: Any) -> Run:
    empty = lists.lengths == 0
    kernels: dict[Function, Callable[[Ints], Any]] = {
        "sum": lambda a: np.add.reduce(a, 1, dtype),
        "min": lambda a: a.min(axis=1),
        "max": lambda a: a.max(axis=1),
        "distinct": lambda a: distinct(a) * ~empty[:, None] if empty.any() else distinct(a),
        "any": lambda a: a.any(axis=1),
        "all": lambda a: a.all(axis=1),
    }
    kernel, filler = kernels[function], {"sum": 0, "any": 0, "all": 1}.get(function)
    block = _Block(lists.lengths).reader(lists.term, filler)

    def run(x: Ints) -> Ints:
        result: Ints = kernel(block(x)).astype(dtype, copy=False)
        return result

    return run


def _by_running_sum(function: Function, lists: Lists, dtype: Any) -> Run | None:
    """Windows and prefixes are stretches of one line, so each is the difference of two sums."""
    term, lengths = lists.term, lists.lengths
    if function not in ("sum", "any", "all") or not term.gather:
        return None
    source, size, rows = term.gather
    if len(rows) < _OVERLAP * size or term.lower.min() < 0:
        return None
    places = np.minimum(np.cumsum(lengths) - lengths, len(rows) - 1)
    breaks = np.diff(rows, prepend=0) != 1
    breaks[places[lengths > 0]] = False
    if breaks.any():
        return None
    starts = rows[places]
    stops, lane = starts + lengths, dtype if function == "sum" else dtype_for(int(lengths.max()))

    def run(x: Ints) -> Ints:
        items = source(x)
        items = items if function == "sum" else items != 0 if function == "any" else items == 0
        # A word holds several examples. Its sums may wrap, as their differences fit each lane.
        count, lanes = items.shape[1], 8 // np.dtype(lane).itemsize
        padded = np.zeros((size + 1, count + -count % lanes), lane)
        padded[1:, :count] = items
        sums = np.cumsum(padded.view(np.uint64), axis=0)
        totals: Ints = (sums.take(stops, 0) - sums.take(starts, 0)).view(lane)[:, :count]
        if function == "sum":
            return totals
        holds: Bools = totals != 0 if function == "any" else totals == 0
        return holds.view(np.int8)

    return run


def _reduced(function: np.ufunc, items: Ints, lengths: Ints) -> Ints:
    """One value for each list, which is 0 if it is empty."""
    result, filled = np.zeros(len(lengths), np.int64), lengths > 0
    result[filled] = function.reduceat(items, (np.cumsum(lengths) - lengths)[filled])
    return result


def _product(term: Term, layout: _Block) -> Term:
    """The limits grow a factor at a time, so each partial product is checked before it is made."""
    lower = upper = np.ones(layout.count, np.int64)
    for least, most in zip(layout.factors(term.lower), layout.factors(term.upper), strict=True):
        sizes = np.maximum(-lower, upper).astype(object) * np.maximum(-least, most).astype(object)
        dtype_for(sizes.max())  # It raises past 2^62.
        corners = [a * b for a in (lower, upper) for b in (least, most)]
        lower, upper = np.minimum.reduce(corners), np.maximum.reduce(corners)
    if term.run is None:
        return fixed(lower)
    magnitude = magnitude_of(lower, upper)
    dtype, block = dtype_for(max(magnitude, term.magnitude)), layout.reader(term, 1)

    def run(x: Ints) -> Ints:
        result: Ints = block(x).prod(axis=1, dtype=dtype)
        return result.astype(dtype_for(magnitude), copy=False)

    return Term(lower, upper, magnitude, run)


class _Batch:
    """The index tuples of a global at which each argument has one length."""

    def __init__(self, constraint: Global, lists: list[Lists], rows: Ints) -> None:
        self.constraint, self.rows = constraint, rows
        self.widths = [int(each.lengths[rows[0]]) for each in lists]
        self.varies = any(each.term.run and n for each, n in zip(lists, self.widths, strict=True))
        self.items = [
            (np.cumsum(each.lengths) - width)[rows] + np.arange(width)[:, None]
            for each, width in zip(lists, self.widths, strict=True)
        ]
        """For each argument, the places [width, rows] of its items."""

    def blocks(self, values: list[Ints], picks: list[Ints]) -> list[Ints]:
        """The arguments as `Global.holds` takes them, from some rows of the values of each."""
        blocks = zip(self.constraint.arguments, map(_laid_out, values, picks), strict=True)
        return [block if argument.per else block[:, 0] for argument, block in blocks]


def _global(constraint: Global, lists: list[Lists]) -> Term:
    _check_arguments(constraint, lists)
    count = len(lists[0].lengths)
    lower, upper = np.zeros(count, np.int64), np.ones(count, np.int64)
    least = [each.term.lower[:, None] for each in lists]
    varying = []
    for rows in _alike(np.stack([each.lengths for each in lists], axis=1)):
        batch = _Batch(constraint, lists, rows)
        if constraint.check:
            constraint.check(*batch.blocks(least, batch.items))
        if batch.varies:
            pairs = zip(lists, batch.items, strict=True)
            varying.append((batch, [each.term.picking(items).rows for each, items in pairs]))
        else:
            lower[rows] = upper[rows] = constraint.holds(*batch.blocks(least, batch.items))[:, 0]
    sources = [each.term.gather.source if each.term.gather else each.term.values for each in lists]

    def run(x: Ints) -> Ints:
        values = [source(x) for source in sources]
        result = np.empty((count, x.shape[1]), np.int8)
        if sum(len(batch.rows) for batch, _ in varying) < count:
            result[:] = lower[:, None]
        for batch, picks in varying:
            rows = batch.rows if len(batch.rows) < count else slice(None)
            result[rows] = constraint.holds(*batch.blocks(values, picks))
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

    allowed, block = np.unique(keys(relation)), _Block(lists.lengths).reader(lists.term)

    def run(x: Ints) -> Ints:
        asked = keys(block(x).transpose(0, 2, 1))
        found = allowed[np.minimum(np.searchsorted(allowed, asked), len(allowed) - 1)]
        result: Ints = (found == asked).view(np.int8)
        return result

    if lists.term.run is None:
        return fixed(run(_NO_VARIABLES)[:, 0].astype(np.int64))
    return Term(np.zeros(count, np.int64), np.ones(count, np.int64), 1, run)
