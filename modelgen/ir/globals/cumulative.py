"""`cumulative(starts, durations, needs, capacity)`: at every time t, the needs of the tasks with
`start <= t < start + duration` sum to at most `capacity`.

So a task that takes no time needs nothing, and a negative capacity is never met.
"""

from __future__ import annotations

import numpy as np

from modelgen import limits
from modelgen.ir.globals.definition import Argument, Exprs, Facts, Global, Helpers, Words
from modelgen.ir.globals.parts import added, all_of, bodies, load, op, sum_of
from modelgen.ir.model import Bools, Ints
from modelgen.ir.nodes import ONE, ZERO, Const, Each, Expr, Vector

TIMES_A_TASK = 20
"""With more times than this for each task, the decomposition looks only at the tasks' own."""


def _holds(starts: Ints, durations: Ints, needs: Ints, capacity: Ints) -> Bools:
    """The load rises only where a task starts, or where one with a negative need ends."""
    ends = added(starts, durations)
    peak: Ints = np.zeros((len(starts), 1), np.int64)
    for times in (starts, ends) if (needs < 0).any() else (starts,):
        for task in range(starts.shape[1]):
            time = times[:, task, None]
            peak = np.maximum(peak, load(needs, (starts <= time) & (time < ends)))
    return peak <= capacity


def _decompose(
    helpers: Helpers, starts: Exprs, durations: Exprs, needs: Exprs, capacity: Expr
) -> Expr:
    """The time and the task decompositions of Schutt, Feydy, Stuckey and Wallace, "Why Cumulative
    Decomposition Is Not as Bad as It Sounds", CP 2009."""
    tasks = [
        (start, op("add", start, duration), need)
        for start, duration, need in zip(starts, durations, needs, strict=True)
        if need != ZERO and helpers.bounds(duration)[1] > 0
    ]
    rises = [start for start, _, _ in tasks]
    rises += [end for _, end, need in tasks if helpers.bounds(need)[0] < 0]
    spans = [helpers.bounds(time) for time in rises] or [(0, -1)]
    first, last = min(low for low, _ in spans), max(high for _, high in spans)
    short = last - first < TIMES_A_TASK * len(tasks)
    times = list(map(Const, range(first, last + 1))) if short else rises
    limits.require(len(times) * len(tasks), limits.GROUND, "terms in one cumulative")

    def load_at(time: Expr) -> Expr:
        return sum_of(
            op("mul", need, op("and", op("le", start, time), op("gt", end, time)))
            for start, end, need in tasks
        )

    return all_of(op("le", total, capacity) for total in (ZERO, *map(load_at, times)))


def _claim(words: Words, starts: Vector, durations: Vector, needs: Vector, capacity: Expr) -> str:
    tasks, (start, duration, need) = bodies(words, "tasks", starts, durations, needs)
    running = f"the {tasks} that run at any one time"
    counts = isinstance(needs, Each) and needs.body == ONE
    total = f"the number of {running[4:]}" if counts else f"the total {need} of {running}"
    return (
        f"{total} is at most {words.number(capacity)},"
        f" where each starts at {start} and lasts {duration}"
    )


def _standard(facts: Facts, _starts: Vector, *amounts: Vector | Expr) -> bool:
    return all(facts.lowest(amount) >= 0 for amount in amounts)


CUMULATIVE = Global(
    "cumulative",
    (Argument("starts"), Argument("durations"), Argument("needs"), Argument("capacity", per="")),
    holds=_holds,
    decompose=_decompose,
    claim=_claim,
    standard=_standard,
    draw=lambda draw: (*draw.lists("number", "amount", "amount"), draw.item("amount")),
)
