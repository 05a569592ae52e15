"""The constraints of other languages that ours says in other words."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import combinations, pairwise

import numpy as np

from modelgen import limits
from modelgen.data.models.ground.algebra import (
    call,
    compare,
    conjunction,
    disjunction,
    implication,
    negated,
    shifted,
    total,
)
from modelgen.data.models.ground.draft import Draft
from modelgen.data.models.ground.partial import as_cells, within
from modelgen.data.models.ground.tables import ENTRIES
from modelgen.ir.globals.regular import REJECT
from modelgen.ir.model import Ints
from modelgen.ir.nodes import ONE, ZERO, Const, Expr, Function, Items, Operator, Table

Exprs = Sequence[Expr]

_SPELT = 4
"""Up to this many ranges or holes are tests of their own. More make a table."""
_PAIRS = 5_000_000
"""The most pairs that one constraint is spelt out for."""


def whole(draft: Draft, items: Exprs) -> Exprs:
    """The list with the fixed cells back that a compiler replaced by their values."""
    cells, offset = as_cells(draft, items)
    return [shifted(cell, offset) for cell in cells] or items


def among(draft: Draft, value: Expr, values: Collection[int]) -> Expr:
    """Whether a value is one of these."""
    if isinstance(values, range):
        return within(draft, value, values.start, values.stop - 1)
    low, high = draft.bounds(value)
    own = sorted({each for each in values if low <= each <= high})
    gaps = [(a, b) for a, b in pairwise(own) if b > a + 1]
    if not own:
        return ZERO
    if (holes := own[-1] - own[0] + 1 - len(own)) <= _SPELT and holes < len(own):
        missing = (compare("ne", value, Const(hole)) for a, b in gaps for hole in range(a + 1, b))
        return conjunction((within(draft, value, own[0], own[-1]), *missing))
    if len(gaps) < _SPELT:
        ends = [own[0], *(end for gap in gaps for end in gap), own[-1]]
        spans = zip(ends[::2], ends[1::2], strict=True)
        return disjunction(within(draft, value, a, b) for a, b in spans)
    return table(draft, [value], np.array(own, np.int64)[:, None], "allowed_values")


def table(draft: Draft, items: Exprs, rows: Ints, name: str = "allowed") -> Expr:
    """Whether the items are one of the rows."""
    if not items or not len(rows):
        return Const(int(len(rows) > 0))
    return Table(Items(tuple(whole(draft, items))), draft.tables.add(name, rows))


def all_different(draft: Draft, items: Exprs, spared: Collection[int] = ()) -> Expr:
    """Whether no two items are equal, unless their value is spared."""
    if len(items) < 2:
        return ONE
    items = whole(draft, items)
    if not spared:
        return compare("ne", *items) if len(items) == 2 else call("all_different", items)
    if len(spared) == 1:
        return call("all_different_except", items, map(Const, spared))
    return conjunction(
        disjunction((compare("ne", a, b), among(draft, a, spared))) for a, b in pairs(items)
    )


def pairs(items: Exprs) -> Iterable[tuple[Expr, Expr]]:
    """Every two items."""
    limits.require(len(items) ** 2 // 2, _PAIRS, "pairs in one constraint")
    return combinations(items, 2)


def chain(op: Operator, items: Exprs) -> Expr:
    """Whether each item compares so with the next."""
    return conjunction(compare(op, a, b) for a, b in pairwise(items))


def count(items: Exprs, value: Expr) -> Expr:
    """How many items have the value."""
    return total((1, compare("eq", item, value)) for item in items)


def lex(draft: Draft, xs: Exprs, ys: Exprs, *, strict: bool) -> Expr:
    """Dictionary order, in which a list comes before those that it begins."""
    if len(xs) != len(ys):
        strict = len(xs) > len(ys)
    if not (length := min(len(xs), len(ys))):
        return Const(int(not strict))
    lists = whole(draft, xs[:length]), whole(draft, ys[:length])
    return call("lex_less" if strict else "lex_lesseq", *lists)


def positions(draft: Draft, items: Exprs, first: int) -> list[Expr]:
    """Values that count from `first`, as positions from 0."""
    return [shifted(item, -first) for item in whole(draft, items)]


def on_lists(draft: Draft, function: Function, *lists: Exprs) -> Expr:
    """A global that holds where its first list is empty."""
    return call(function, *(whole(draft, each) for each in lists)) if lists[0] else ONE


def not_negative(draft: Draft, *lists: Exprs) -> Expr:
    """Whether no item is below 0."""
    doubtful = (item for each in lists for item in each if draft.bounds(item)[0] < 0)
    return conjunction(compare("ge", item, ZERO) for item in doubtful)


def apart(draft: Draft, starts: Exprs, durations: Exprs) -> Expr:
    """Whether no two tasks run at one time. One that takes no time may lie anywhere."""
    tasks = [(s, d) for s, d in zip(starts, durations, strict=True) if d != ZERO]
    starts, durations = [s for s, _ in tasks], [d for _, d in tasks]
    if all(draft.bounds(duration)[0] > 0 for duration in durations):
        return on_lists(draft, "no_overlap", starts, durations)
    single = call("cumulative", starts, durations, [ONE] * len(tasks), [ONE])
    return conjunction((not_negative(draft, durations), single))


def precedes(items: Exprs, first: int, second: int) -> Expr:
    """Whether `first` occurs before any `second` does."""
    limits.require(len(items) ** 2 // 2, _PAIRS, "pairs in one constraint")
    seen = [compare("eq", item, Const(first)) for item in items]
    return conjunction(
        implication(compare("eq", item, Const(second)), disjunction(seen[:place]))
        for place, item in enumerate(items)
    )


def automaton(
    draft: Draft,
    items: Exprs,
    arcs: Sequence[tuple[Hashable, int, Hashable]],
    start: Hashable,
    finals: Iterable[Hashable],
) -> Expr:
    """Whether a deterministic automaton, of `(state, value, state)` arcs, accepts the items."""
    accepting = set(finals)
    if not items or not arcs:
        return Const(int(not items and start in accepting))
    named = dict.fromkeys([start, *(state for arc in arcs for state in arc[::2])])
    states = {state: number for number, state in enumerate(named)}
    first, last = min(arc[1] for arc in arcs), max(arc[1] for arc in arcs)
    first = 0 if 0 <= first <= 1 and min(draft.bounds(x)[0] for x in items) == 0 else first
    width = last - first + 1
    limits.require(len(states) * width, ENTRIES // 10, "transitions of one automaton")
    steps = [Const(REJECT)] * (len(states) * width)
    for source, value, target in arcs:
        steps[states[source] * width + value - first] = Const(states[target])
    flags = (Const(int(state in accepting)) for state in states)
    return call("regular", positions(draft, items, first), steps, flags)


def none_of(tests: Iterable[Expr]) -> Expr:
    """Whether no test holds."""
    return conjunction(map(negated, tests))
