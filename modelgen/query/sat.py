"""The hard constraints in one incremental SAT solver, with the given cells as assumptions."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

import numpy as np

from modelgen.backend.cadical import cadical, satisfiable
from modelgen.ir.model import Bools
from modelgen.ir.problem import Problem
from modelgen.parallel import Deadline
from modelgen.query.answers import Completion, Effort
from modelgen.query.session import Query, Session
from modelgen.query.values import Values
from modelgen.rewrite.clauses.encoder import Encoder
from modelgen.rewrite.network import Network

_MOVES = 20
"""Cells that a further solution first tries to change, so that it is no near copy."""


class SatSession(Session):
    """It knows no costs and no doubts. With `varied`, solutions differ in many cells."""

    def __init__(self, problem: Problem, network: Network, *, varied: bool = False) -> None:
        super().__init__(problem)
        self._encoder = Encoder(network)
        self._solver = self.enter_context(cadical(self._encoder.update()))
        self._equal = self._encoder.domains.equal[: problem.cells]
        self._values = Values(network.sizes[: problem.cells])
        self._literals = np.array([each for cell in self._equal for each in cell], np.int64)
        self._random = random.Random(0) if varied else None

    def solve(self, queries: Sequence[Query], count: int, effort: Effort) -> list[Completion]:
        return [self._solve(query, count, effort) for query in queries]

    def core(self, query: Query) -> list[int]:
        failed = set(self._solver.get_core() or ())
        return [cell for cell, index in query.fixed.items() if self._equal[cell][index] in failed]

    def within(self, allowed: Bools, some: Bools | None, effort: Effort) -> Completion:
        """A solution with only `allowed` values, and one of `some`. Both are by `Values`."""
        assumed, switch = (-self._literals[~allowed]).tolist(), self._encoder.formula.fresh()
        if some is not None:
            self._solver.add_clause([-switch, *self._literals[some].tolist()])
            assumed.append(switch)
        verdict = satisfiable(self._solver, assumed, Deadline(effort.seconds), _conflicts(effort))
        rows = [self._indices()] if verdict else []
        self._solver.add_clause([-switch])
        return self.completion(rows, verdict is not None)

    def _solve(self, query: Query, count: int, effort: Effort) -> Completion:
        solver, equal = self._solver, self._equal
        deadline, conflicts = Deadline(effort.seconds), _conflicts(effort)
        assumed = [equal[cell][index] for cell, index in query.fixed.items()]
        rows: list[list[int]] = []
        switch = 0
        verdict = satisfiable(solver, assumed, deadline, conflicts)
        while verdict:
            rows.append(self._indices())
            if len(rows) == count or deadline.passed():
                break
            if not switch:
                assumed.append(switch := self._encoder.formula.fresh())
            moves = [-equal[c][index] for c, index in enumerate(rows[-1]) if c not in query.fixed]
            solver.add_clause([-switch, *moves])
            verdict = self._moved(assumed, moves) or satisfiable(
                solver, assumed, deadline, conflicts
            )
        if switch:
            solver.add_clause([-switch])
        return self.completion(rows, verdict is False or len(rows) == count)

    def _moved(self, assumed: list[int], moves: list[int]) -> bool:
        """Whether a solution that makes several of the moves turns up at once."""
        moves = self._random.sample(moves, min(len(moves), _MOVES)) if self._random else []
        while moves:
            if satisfiable(self._solver, assumed + moves, Deadline(0)):
                return True
            del moves[len(moves) // 2 :]
        return False

    def _indices(self) -> list[int]:
        places = abs(self._literals) - 1
        model = np.array(self._solver.get_model()[: places.max(initial=-1) + 1], np.int64)
        indices: list[int] = self._values.index[model[places] == self._literals].tolist()
        return indices


def _conflicts(effort: Effort) -> float:
    return math.inf if effort.backtracks is None else effort.backtracks
