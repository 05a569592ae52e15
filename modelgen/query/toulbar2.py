"""A file of queries in one toulbar2, which lives in a child process since its state is global."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from modelgen.backend import process
from modelgen.backend.protocol import Backend
from modelgen.backend.watchdog import within
from modelgen.errors import OutOfTimeError
from modelgen.ir.model import FORBIDDEN, CostTable
from modelgen.ir.problem import Problem
from modelgen.parallel import Deadline
from modelgen.query.answers import Completion, Effort
from modelgen.query.session import Query, Session
from modelgen.query.toulbar2_search import Request, answer
from modelgen.rewrite.extend import Extension


class Toulbar2Session(Session):
    """`backend` writes the .wcsp file."""

    def __init__(self, problem: Problem, backend: Backend) -> None:
        super().__init__(problem)
        self._backend = backend

    def solve(self, queries: Sequence[Query], count: int, effort: Effort) -> list[Completion]:
        if not queries:
            return []
        deadline = Deadline(effort.seconds * len(queries))
        requests = list(map(_request, queries))
        room = max(sum(max(costs) for costs in each.costs.values()) for each in requests)
        # A file's bound is just above its own costs. A spare variable, never paid for, raises it
        # above the doubts too.
        extension = Extension(self.problem)
        spare = CostTable((extension.choice("spare", 2),), np.array([0, room]))
        model = extension.problem().model
        problem = Problem(replace(model, costs=(*model.costs, spare)))
        try:
            (text,) = within(deadline, self._backend.emit, [problem], "wcsp").values()
        except OutOfTimeError:
            return [self.completion([], False)] * len(queries)
        return self._run(text, requests, count, effort, deadline)

    def _run(
        self, text: str, requests: list[Request], count: int, effort: Effort, deadline: Deadline
    ) -> list[Completion]:
        done = process.call(
            answer,
            requests,
            self.problem.cells,
            count,
            (effort.seconds, effort.backtracks, effort.gap),
            time.time() + deadline.left(),
            files={"model.wcsp": text},
            seconds=deadline.left() + process.GRACE,
            name="toulbar2",
        )
        if done.value is not None:
            return [self.completion(rows, finished) for rows, finished in done.value]
        # The query that stopped it stays undecided, and the others get a new solver.
        begun = min(done.stdout.count("query\n"), len(requests))
        if not begun:
            return [self.completion([], False, done.failure)] * len(requests)
        before, after = (
            self._run(text, part, count, effort, deadline) if part else []
            for part in (requests[: begun - 1], requests[begun:])
        )
        return [*before, self.completion([], False, done.failure), *after]


def _request(query: Query) -> Request:
    costs = {cell: np.where(c == FORBIDDEN, 0, c).tolist() for cell, c in query.doubts.items()}
    barred = [
        (cell, index)
        for cell, each in query.doubts.items()
        for index in np.flatnonzero(each == FORBIDDEN).tolist()
    ]
    return Request(dict(query.fixed), barred, costs, list(query.start))
