"""The CPMpy back end."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from modelgen.backend.process import reason
from modelgen.backend.protocol import Backend, Solutions, Verdict
from modelgen.ir.model import Ints
from modelgen.ir.problem import Problem
from modelgen.parallel import Deadline
from modelgen.rewrite.cost_objective import cost_of, without_objective

from .script import Script

if TYPE_CHECKING:
    from .search import Search

_STARTUP = 1.0
"""Seconds on top of the budget, for building the model."""
_MENTIONS_A_SECOND = 100_000
"""More than CPMpy can post. A script cannot be stopped, so one with no hope is not started."""


class Cpmpy(Backend):
    """A standalone Python script, solved by CP-SAT."""

    name = "cpmpy"
    formats = ("cpmpy",)
    needs_value_counts = False

    def missing(self) -> str | None:
        found = find_spec("cpmpy") and find_spec("ortools")
        return None if found else "run: pip install cpmpy ortools"

    def version(self) -> str:
        return f"CP-SAT {version('ortools')} through CPMpy {version('cpmpy')}"

    def emit(self, problems: Sequence[Problem], form: str | None = None) -> dict[str, str]:
        return Script(problems).write(self.templates)

    def build(self, problem: Problem) -> tuple[Any, dict[str, Any]]:
        """A live CPMpy model, and its variable arrays by name."""
        self.require()
        from .search import build

        return build(self.emit([problem])["model.py"])

    def solve(
        self, problem: Problem, *, limit: int = 1, optimise: bool = False, seconds: float = 60
    ) -> Solutions:
        posed = problem if optimise else without_objective(problem)
        try:
            with self._search(posed, seconds) as search:
                found = search.solutions(1 if optimise else limit, seconds)
        except _Undecided as stop:
            return Solutions(np.zeros((0, problem.cells), np.int64), False, failure=str(stop))
        if optimise and len(found.assignments):
            complete = found.complete or not problem.optimises
            return replace(found, complete=complete, cost=cost_of(problem, found.cost or 0))
        return found

    def verify(self, problem: Problem, assignments: Ints, *, seconds: float = 60) -> list[Verdict]:
        near = np.clip(assignments, problem.lower - 1, problem.upper + 1)
        try:
            with self._search(without_objective(problem), seconds) as search:
                return search.verdicts(near)
        except _Undecided:
            return [None] * len(assignments)

    @contextmanager
    def _search(self, problem: Problem, seconds: float) -> Iterator[Search]:
        self.require()
        from .search import Search

        script, deadline = Script([problem]), Deadline(seconds + _STARTUP)
        text = script.write(self.templates)["model.py"]
        if script.listing.survey.mentions > _MENTIONS_A_SECOND * deadline.left():
            raise _Undecided
        try:
            yield Search(text, problem, deadline)
        except TimeoutError:
            raise _Undecided from None
        except Exception as error:
            cause = reason(f"{type(error).__name__}: {error}")
            raise _Undecided(f"CPMpy failed: {cause}") from error


class _Undecided(Exception):
    """The time ran out or, if there is a message, the script or the solver failed."""
