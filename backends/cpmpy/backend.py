"""The CPMpy back end."""

from __future__ import annotations

from collections.abc import Sequence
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

from .script import write

if TYPE_CHECKING:
    from .search import Search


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
        return write(problems, self.templates)

    def build(self, problem: Problem) -> tuple[Any, dict[str, Any]]:
        """A live CPMpy model, and its variable arrays by name."""
        self.require()
        from .search import build

        return build(self.emit([problem])["model.py"])

    def solve(
        self, problem: Problem, *, limit: int = 1, optimise: bool = False, seconds: float = 60
    ) -> Solutions:
        script = self._script(problem if optimise else without_objective(problem))
        try:
            found = self._search(script, problem).solutions(1 if optimise else limit, seconds)
        except Exception as error:
            failure = f"CPMpy failed: {reason(f'{type(error).__name__}: {error}')}"
            return Solutions(np.zeros((0, problem.cells), np.int64), False, failure=failure)
        if optimise and len(found.assignments):
            complete = found.complete or not problem.optimises
            return replace(found, complete=complete, cost=cost_of(problem, found.cost or 0))
        return found

    def verify(self, problem: Problem, assignments: Ints, *, seconds: float = 60) -> list[Verdict]:
        script = self._script(without_objective(problem))
        near = np.clip(assignments, problem.lower - 1, problem.upper + 1)
        try:
            return self._search(script, problem).verdicts(near, Deadline(seconds))
        except Exception:
            return [None] * len(assignments)

    def _script(self, problem: Problem) -> str:
        self.require()
        return self.emit([problem])["model.py"]

    def _search(self, script: str, problem: Problem) -> Search:
        from .search import Search

        return Search(script, problem)
