"""Pieces that several globals are made of."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations
from typing import TypeVar

import numpy as np

from modelgen import limits
from modelgen.ir.globals.definition import Helpers, Words
from modelgen.ir.model import Bools, Ints
from modelgen.ir.nodes import ONE, ZERO, Call, Const, Each, Expr, Items, Op, Operator, Ref, Vector
from modelgen.ir.terms import dtype_for, magnitude_of

Item = TypeVar("Item")


def added(a: Ints, b: Ints) -> Ints:
    """`a + b`, in a type that holds it."""
    return a.astype(dtype_for(magnitude_of(a) + magnitude_of(b))) + b


def load(weights: Ints, chosen: Bools) -> Ints:
    """The total of the chosen weights in each list."""
    result: Ints = (weights * chosen).sum(axis=1, dtype=np.int64)
    return result


def are_positions(values: Ints, length: int) -> Bools:
    """Whether all the items of each list are from 0 to `length - 1`."""
    return np.asarray(((values >= 0) & (values < length)).all(axis=1))


def as_positions(values: Ints, length: int) -> Ints:
    """The values, moved to the nearest of 0 to `length - 1`, so that they are safe as indices."""
    result: Ints = np.clip(values.astype(np.intp), 0, max(length - 1, 0))
    return result


def op(operator: Operator, *args: Expr | int) -> Op:
    """An operator, on expressions or integers."""
    return Op(operator, tuple(Const(arg) if isinstance(arg, int) else arg for arg in args))


def all_of(tests: Iterable[Expr]) -> Expr:
    """A ground conjunction."""
    kept = tuple(test for test in tests if test != ONE)
    if ZERO in kept:
        return ZERO
    return Call("all", (Items(kept),)) if len(kept) > 1 else kept[0] if kept else ONE


def any_of(tests: Iterable[Expr]) -> Expr:
    """A ground disjunction."""
    kept = tuple(test for test in tests if test != ZERO)
    if ONE in kept:
        return ONE
    return Call("any", (Items(kept),)) if len(kept) > 1 else kept[0] if kept else ZERO


def sum_of(terms: Iterable[Expr]) -> Expr:
    """A ground sum."""
    kept = tuple(term for term in terms if term != ZERO)
    return Call("sum", (Items(kept),)) if len(kept) > 1 else kept[0] if kept else ZERO


def pairs(items: Iterable[Item]) -> Iterable[tuple[Item, Item]]:
    """Every two items, unless they are too many."""
    listed = list(items)
    limits.require(len(listed) ** 2, limits.GROUND, "pairs in one global constraint")
    return combinations(listed, 2)


def is_position(helpers: Helpers, value: Expr, length: int) -> Expr:
    """The test that a value is from 0 to `length - 1`."""
    low, high = helpers.bounds(value)
    above = ONE if low >= 0 else op("ge", value, 0)
    return all_of((above, ONE if high < length else op("lt", value, length)))


def as_position(helpers: Helpers, value: Expr, length: int) -> Expr:
    """The value, moved to the nearest of 0 to `length - 1`, so that it is safe as an index."""
    low, high = helpers.bounds(value)
    value = value if low >= 0 else Call("max", (Items((value, ZERO)),))
    return value if high < length else Call("min", (Items((value, Const(length - 1))),))


def holding(words: Words, test: Expr) -> str:
    """A truth value as a clause, with a verb even if it is a bare flag."""
    claim = words.claim(test)
    return f"{claim} is true" if claim == words.number(test) else claim


def as_written(positions: Vector) -> Vector:
    """A list of positions as the user numbers them: `x[i]` for `x[i] - 1`."""
    match positions:
        case Each(Op("sub", (Ref() as cell, Const(1))), over):
            return Each(cell, over)
    return positions


def bodies(words: Words, noun: str, *lists: Vector) -> tuple[str, list[str]]:
    """What lists of one length run over, and each one's item: "tasks t", ["start[t]", ...].

    Where they have no loops in common, they run over `noun`, and are read out whole.
    """
    first, alike = lists[0], [each for each in lists if isinstance(each, Each)]
    if isinstance(first, Each) and first.over.loops:
        items = tuple(each.body for each in alike if each.over == first.over)
        if len(items) == len(lists):
            things = words.loops(first.over, Items(items), each=False)
            return things, list(map(words.number, items))
    return noun, [f"({words.items(each)})" for each in lists]
