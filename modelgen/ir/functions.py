"""The meaning of each function of lists, for many lists and many examples at once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelgen import limits
from modelgen.errors import InputError
from modelgen.ir.model import Bools, Ints
from modelgen.ir.nodes import Function
from modelgen.ir.terms import Term, dtype_for, fixed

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

    def total(self, block: Ints, dtype: Any) -> Ints:
        real = block if self.real is None else block * self.real[:, :, None]
        result: Ints = np.einsum("lwe->le", real.astype(dtype, copy=False))
        return result


def _distinct(block: Ints, low: int, high: int) -> Any:
    if high - low >= 64:
        ordered = np.sort(block.astype(np.promote_types(block.dtype, np.int32)), axis=1)
        return 1 + (ordered[:, 1:] != ordered[:, :-1]).sum(axis=1)
    bits = np.min_scalar_type(1 << (high - low))
    seen = np.left_shift(bits.type(1), (block - block.dtype.type(low)).astype(bits))
    return np.bitwise_count(np.bitwise_or.reduce(seen, axis=1))


def _lex(a: Ints, b: Ints, *, strict: bool) -> Any:
    differ = a != b
    less = np.take_along_axis(a < b, differ.argmax(axis=1)[:, None], axis=1)[:, 0]
    return less if strict else less | ~differ.any(axis=1)


def _circuit(block: Ints, layout: _Block) -> Any:
    good = ((block >= 0) & (block < layout.lengths[:, None])).all(axis=1)
    successors = np.clip(block.astype(np.intp), 0, layout.width - 1)
    at = np.zeros(good.shape, np.intp)
    for step in range(1, layout.width + 1):
        at = np.take_along_axis(successors, at[:, None], axis=1)[:, 0]
        good &= ((at == 0) == (step == layout.lengths)) | (step > layout.lengths)
    return good


def _no_overlap(starts: Ints, ends: Ints, layout: _Block) -> Any:
    good = np.ones((layout.count, ends.shape[2]), bool)
    for j in range(1, layout.width):
        apart = (ends[:, :j] <= starts[:, j, None]) | (ends[:, j, None] <= starts[:, :j])
        good &= apart.all(axis=1) | (j >= layout.lengths)
    return good


def _kernel(function: Function, layout: _Block, terms: list[Term]) -> Callable[..., Any]:
    counts_values = function in ("distinct", "all_different")
    low, high = (int(terms[0].lower.min()), int(terms[0].upper.max())) if counts_values else (0, 0)
    reach = sum(term.magnitude for term in terms)
    kernels: dict[Function, Callable[..., Any]] = {
        "sum": lambda a: layout.total(a, dtype_for(reach * layout.width)),
        "min": lambda a: a.min(axis=1),
        "max": lambda a: a.max(axis=1),
        "distinct": lambda a: _distinct(a, low, high),
        "any": lambda a: a.any(axis=1),
        "all": lambda a: a.all(axis=1),
        "all_different": lambda a: _distinct(a, low, high) == layout.lengths,
        "all_equal": lambda a: (a == a[:, :1]).all(axis=1),
        "circuit": lambda a: _circuit(a, layout),
        "lex_less": lambda a, b: _lex(a, b, strict=True),
        "lex_lesseq": lambda a, b: _lex(a, b, strict=False),
        "no_overlap": lambda s, d: _no_overlap(s, s.astype(dtype_for(reach)) + d, layout),
    }
    return kernels[function]


def call(function: Function, lists: list[Lists]) -> Term:
    """The term for a function of one or two lists."""
    lengths, terms = lists[0].lengths, [each.term for each in lists]
    if not np.array_equal(lengths, lists[-1].lengths):
        raise InputError(f"{function} needs two lists of one length")
    empty = lengths == 0
    if function in ("min", "max") and empty.any():
        raise InputError(f"{function} has no items; give it at least one")
    of_nothing = int(function not in ("sum", "distinct", "any", "lex_less"))
    if empty.all():
        return fixed(np.full(len(lengths), of_nothing, np.int64))

    layout = _Block(lengths)
    kernel = _kernel(function, layout, terms)
    sizes = {"min": terms[0].magnitude, "max": terms[0].magnitude, "distinct": layout.width}
    magnitude = terms[0].magnitude * layout.width if function == "sum" else sizes.get(function, 1)
    dtype = dtype_for(magnitude)

    def reduce(items: list[Ints], kind: Any) -> Ints:
        result: Ints = kernel(*map(layout.of, items)).astype(kind, copy=False)
        result[empty] = of_nothing
        return result

    def run(x: Ints) -> Ints:
        return reduce([term.values(x) for term in terms], dtype)

    if all(term.run is None for term in terms):
        return fixed(run(_NO_VARIABLES)[:, 0].astype(np.int64))
    if function in ("sum", "min", "max"):
        lower, upper = reduce([np.stack([terms[0].lower, terms[0].upper], axis=1)], np.int64).T
    elif function == "distinct":
        lower, upper = np.minimum(lengths, 1), lengths
    else:
        lower, upper = np.where(empty, of_nothing, 0), np.where(empty, of_nothing, 1)
    return Term(lower, upper, magnitude, run)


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
