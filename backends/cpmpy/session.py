"""Queries on one CP-SAT model, which starts from a hint and tells of its progress."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from modelgen.backend.session import Completion, Effort, Query, Session
from modelgen.backend.watchdog import within
from modelgen.errors import LimitError, OutOfTimeError
from modelgen.ir import evaluate
from modelgen.ir.problem import Problem
from modelgen.parallel import Deadline
from modelgen.rewrite.cost_objective import without_objective

from .encoder import encode, encodes
from .posted import Posted
from .run import best


class CpSatSession(Session):
    """`scripted` posts a problem through CPMpy. `plain` opens a session that solves afresh, for
    uncertain cells and for lists of solutions with no order."""

    def __init__(
        self,
        problem: Problem,
        scripted: Callable[[Problem, Deadline], Posted | str],
        plain: Callable[[], Session],
        *,
        costs: bool,
    ) -> None:
        super().__init__(problem)
        self._posed = problem if costs else without_objective(problem)
        self._scripted, self._open_plain = scripted, plain
        self._ranks = costs and problem.optimises

    @cached_property
    def _plain(self) -> Session:
        return self.enter_context(self._open_plain())

    def solve(self, queries: Sequence[Query], count: int, effort: Effort) -> list[Completion]:
        if any(query.doubts for query in queries) or (count > 1 and not self._ranks):
            return self._plain.solve(queries, count, effort)
        if not queries:
            return []
        deadline = Deadline(effort.seconds * len(queries))
        shared = set.intersection(*(set(query.fixed.items()) for query in queries))
        posted = self._post(dict(shared), deadline)
        if isinstance(posted, str):
            return [self.completion([], False, posted)] * len(queries)
        return [
            self._solve(posted, query, count, effort, deadline.part(at_most=effort.seconds))
            for query in queries
        ]

    def _post(self, fixed: Mapping[int, int], deadline: Deadline) -> Posted | str:
        with suppress(LimitError):  # CPMpy's script may still fit, or says what does not.
            try:
                if within(deadline, encodes, self._posed):
                    return within(deadline, encode, self._posed, fixed, costs=self._ranks)
            except OutOfTimeError:
                return ""
        return self._scripted(self._posed, deadline)

    def _solve(
        self, posted: Posted, query: Query, count: int, effort: Effort, deadline: Deadline
    ) -> Completion:
        model = posted.model.clone()
        for variable, value in posted.settings(query.fixed.items()):
            model.add(_variable(model, variable) == value)
        hint = list(posted.settings(enumerate(query.start)))
        found: list[list[int]] = []
        proved = True
        while len(found) < count and not (deadline.passed() or effort.watch.stopped):
            share = replace(effort, seconds=deadline.left() / (count - len(found)))
            values, _, complete = best(model, share, hint)
            proved &= complete
            if values is None:
                return self._ranked(found, proved)
            found.append(posted.indices(values))
            if len(found) < count:
                hint = list(posted.settings(enumerate(found[-1])))
                _exclude(model, hint)
        return self._ranked(found, proved and len(found) == count)

    def _ranked(self, found: list[list[int]], proved: bool) -> Completion:
        rows = self.completion(found, proved)
        order = evaluate.cost(self.problem, rows.assignments).argsort(kind="stable")
        return replace(rows, assignments=rows.assignments[order])


def _variable(model: Any, number: int) -> Any:
    return model.get_int_var_from_proto_index(number)


def _exclude(model: Any, settings: Sequence[tuple[int, int]]) -> None:
    moves = [model.new_bool_var("") for _ in settings]
    for move, (variable, value) in zip(moves, settings, strict=True):
        model.add(_variable(model, variable) != value).only_enforce_if(move)
    model.add_bool_or(moves)
