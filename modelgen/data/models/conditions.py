"""Conditions that several languages have, and the IR has no single node for."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from itertools import combinations
from typing import TypeVar

import numpy as np

from modelgen.data.models.catalogue import NEVER, TERM, Catalogue
from modelgen.ir.build import minus
from modelgen.ir.globals.all_different import ALL_DIFFERENT
from modelgen.ir.globals.all_different_except import ALL_DIFFERENT_EXCEPT
from modelgen.ir.globals.parts import any_of, op
from modelgen.ir.globals.regular import REGULAR, REJECT
from modelgen.ir.nodes import (
    ZERO,
    Call,
    Const,
    Each,
    Expr,
    Function,
    Generator,
    Index,
    Items,
    Loop,
    Op,
    Ref,
    is_boolean,
)

Item = TypeVar("Item")
State = TypeVar("State", bound=Hashable)

_PAIR = 10 * TERM
"""The size of a test of two items, such as that two tasks are apart."""


def call(function: Function, *lists: Iterable[Expr]) -> Call:
    """An aggregate or a global, over lists that are written out."""
    return Call(function, tuple(Items(tuple(items)) for items in lists))


def two_by_two(
    catalogue: Catalogue, items: Sequence[Item], width: int = 1
) -> Iterable[tuple[Item, Item]]:
    """Every two items, if the file may still spell out `width` tests for each pair."""
    catalogue.spend(len(items) * (len(items) - 1) // 2 * width * _PAIR)
    return combinations(items, 2)


def between(value: Expr, low: int, high: int) -> Expr:
    """`low <= value <= high`."""
    if low == high:
        return op("eq", value, low)
    return op("and", op("ge", value, low), op("le", value, high))


def one_of(value: Expr, options: Collection[Expr]) -> Expr:
    """The test that a value equals one of the options."""
    numbers = {option.value for option in options if isinstance(option, Const)}
    if len(numbers) == len(options) > 2 and max(numbers) - min(numbers) < len(numbers):
        return between(value, min(numbers), max(numbers))
    return any_of(op("eq", value, option) for option in options) if options else NEVER


def occurrences(catalogue: Catalogue, items: Sequence[Expr], options: Collection[Expr]) -> Expr:
    """How many of the items equal one of the options."""
    catalogue.spend(TERM * len(items) * len(options))
    return call("sum", (one_of(item, options) for item in items))


def differing(catalogue: Catalogue, items: Sequence[Expr], spared: Sequence[Const]) -> list[Expr]:
    """No two items are equal, unless their value is spared."""
    if len(spared) < 2:
        constraint = ALL_DIFFERENT_EXCEPT if spared else ALL_DIFFERENT
        return [constraint(Items(tuple(items)), *spared)]
    pairs = two_by_two(catalogue, items, len(spared))
    return [op("or", op("ne", x, y), one_of(x, spared)) for x, y in pairs]


def accepted(
    catalogue: Catalogue,
    symbols: Collection[int],
    start: State,
    step: Callable[[State, int], State | None],
    is_final: Callable[[State], bool],
) -> Callable[[Sequence[Expr]], Expr]:
    """The test that a deterministic automaton accepts a list. `step` gives None to reject."""
    low, high = min(symbols, default=0), max(symbols, default=0)
    states, numbers, rows = [start], {start: 0}, []
    for state in states:
        catalogue.spend(high - low + 1 + TERM * len(symbols))
        rows.append(row := [REJECT] * (high - low + 1))
        for symbol in symbols:
            if (after := step(state, symbol)) is not None:
                row[symbol - low] = numbers.setdefault(after, len(states))
                states += [after] * (len(numbers) > len(states))
    transitions = _whole(catalogue, [to for row in rows for to in row], "transitions")
    accepting = _whole(catalogue, [int(is_final(state)) for state in states], "accepting")
    return lambda xs: REGULAR(Items(tuple(minus(x, low) for x in xs)), transitions, accepting)


def accepted_by_some_path(
    catalogue: Catalogue,
    arcs: Iterable[tuple[State, int, State]],
    starts: Iterable[State],
    finals: Iterable[State],
) -> Callable[[Sequence[Expr]], Expr]:
    """`accepted` for any automaton, by Rabin and Scott's subset construction."""
    targets: dict[tuple[State, int], list[State]] = {}
    for source, symbol, target in arcs:
        targets.setdefault((source, symbol), []).append(target)

    def step(states: frozenset[State], symbol: int) -> frozenset[State] | None:
        catalogue.spend(len(states) - 1)
        return frozenset(to for at in states for to in targets.get((at, symbol), ())) or None

    symbols, ends = sorted({symbol for _, symbol in targets}), set(finals)
    return accepted(catalogue, symbols, frozenset(starts), step, lambda at: bool(at & ends))


def _whole(catalogue: Catalogue, values: list[int], what: str) -> Each:
    table = catalogue.data(np.array(values, np.int64), what)
    loop = Loop("entry", ZERO, Const(len(values)))
    return Each(Ref(table, (Index(loop.name),)), Generator((loop,)))


def negated(test: Expr) -> Expr:
    """The opposite truth value."""
    return Op("not", (test,))


def truth(expr: Expr) -> Expr:
    """1 for any value but 0."""
    return expr if is_boolean(expr) else Op("ne", (expr, ZERO))
