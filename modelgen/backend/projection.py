"""Count solutions as the same if they differ only in some hidden variables."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from modelgen.backend.protocol import Backend, Count
from modelgen.ir.model import Binding, Ints, Parameter, Rule
from modelgen.ir.nodes import Const, Items, Op, Ref, Table
from modelgen.ir.problem import Problem
from modelgen.parallel import Deadline

_BATCH = 2_000
"""Solutions that are listed beyond those known, before the known ones are ruled out."""


def projected_count(
    backend: Backend, problem: Problem, hidden: Collection[str], *, limit: int, seconds: float
) -> Count:
    """Projected model counting by enumeration, with a blocking table between batches."""
    deadline, shown = Deadline(seconds), [name for name in problem.shapes if name not in hidden]
    columns = [k for name in shown for k in problem.positions(name).ravel().tolist()]
    if not columns:
        one = backend.solve(problem, seconds=seconds)
        return Count(len(one.assignments), one.complete or len(one.assignments) > 0, one.failure)
    seen: Ints = np.zeros((0, len(columns)), np.int64)
    while True:
        rest = _without(problem, shown, seen) if len(seen) else problem
        found = backend.solve(rest, limit=_BATCH + 4 * len(seen), seconds=deadline.left())
        seen = np.unique(np.concatenate([seen, found.assignments[:, columns]]), axis=0)
        if found.complete and len(seen) <= limit:
            return Count(len(seen), True)
        if found.failure or len(seen) >= limit or deadline.passed() or not len(found.assignments):
            return Count(min(len(seen), limit), False, found.failure)


def _without(problem: Problem, shown: list[str], rows: Ints) -> Problem:
    model, name = problem.model, "counted"
    while name in model.names:
        name += "_"
    places = ((own, place) for own in shown for place in np.ndindex(problem.shapes[own]))
    cells = Items(tuple(Ref(own, tuple(map(Const, place))) for own, place in places))
    model = replace(
        model,
        rules=(*model.rules, Rule(Op("not", (Table(cells, name),)))),
        parameters=(*model.parameters, Parameter(name, tuple(map(Const, rows.shape)))),
    )
    old = problem.binding
    return Problem(model, Binding(old.name, {**old.values, name: rows}, old.labels))
