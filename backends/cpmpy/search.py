"""Run an emitted script, and search its model with CP-SAT on one thread."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import cpmpy as cp
import numpy as np
from ortools.sat.python import cp_model

from modelgen.backend.protocol import Solutions, Verdict
from modelgen.backend.session import Effort
from modelgen.ir.model import Ints
from modelgen.ir.problem import Problem
from modelgen.parallel import Deadline

from .run import best, new_solver, run

_CHUNK = 100
"""Constraints that CPMpy transforms at a time, which bounds its memory."""


def build(script: str) -> tuple[Any, dict[str, Any]]:
    """The CPMpy model that a script builds for its own data, and its variables by name."""
    module = _loaded(script)
    model, variables = module["build"](**module["DATA"])
    return model, variables


def _loaded(script: str) -> dict[str, Any]:
    module: dict[str, Any] = {"__name__": "model"}
    exec(compile(script, "model.py", "exec"), module)
    return module


class Search:
    """A script's model, posted once."""

    def __init__(self, script: str, problem: Problem, deadline: Deadline) -> None:
        self.deadline, self._module = deadline, _loaded(script)
        with warnings.catch_warnings(action="ignore"):
            model, variables = self._module["build"](**self._module["DATA"])
            cells = [cell for name in problem.shapes for cell in np.ravel(variables[name])]
            posted = cp.SolverLookup.get("ortools")
            # CPMpy would leave out the cells that no constraint mentions.
            self.cells = [posted.solver_var(cell).index for cell in cells]
            for start in range(0, len(model.constraints), _CHUNK):
                posted.add(model.constraints[start : start + _CHUNK])
            if model.has_objective():
                posted.objective(model.objective_, model.objective_is_min)
        self.model, self._variables, self._cells = posted.native_model, variables, cells

    def solutions(self, limit: int) -> Solutions:
        """Up to `limit` solutions, or the best one and its objective value."""
        if limit == 1 or self.model.has_objective():
            values, cost, complete = best(self.model, Effort(self.deadline.left()))
            rows = [] if values is None else [[values[cell] for cell in self.cells]]
            optimised = bool(rows) and self.model.has_objective()
            whole = complete and (optimised or not rows)
            return Solutions(self._matrix(rows), whole, cost if optimised else None)
        found = _Collector(self.cells, limit)
        solver = new_solver(self.deadline.left(), enumerate_all_solutions=True)
        ended = run(solver, self.model, found) in (cp_model.INFEASIBLE, cp_model.OPTIMAL)
        return Solutions(self._matrix(list(found.rows)), ended and len(found.rows) < limit)

    def _matrix(self, rows: Sequence[Sequence[int]]) -> Ints:
        return np.array(rows, np.int64).reshape(len(rows), len(self.cells))

    def verdicts(self, assignments: Ints) -> list[Verdict]:
        """Fix the cells to each assignment in turn. This is much faster than a selector."""
        hint = self.model.proto.solution_hint
        hint.vars.extend(self.cells)
        verdicts: list[Verdict] = []
        for row in assignments:
            hint.values.clear()
            hint.values.extend(row.tolist())
            solver = new_solver(self.deadline.left())
            solver.parameters.fix_variables_to_their_hinted_value = True
            status = cp_model.UNKNOWN if self.deadline.passed() else run(solver, self.model)
            verdicts.append(None if status == cp_model.UNKNOWN else status != cp_model.INFEASIBLE)
        return verdicts

    def run_main(self, solution: Ints) -> None:
        """Run the script as a program, up to its printed answer. It is handed `solution`, as a
        real search could take any time. A user's template need not have a `main`."""
        solved = cp.Model(
            [cell == value for cell, value in zip(self._cells, solution, strict=True)]
        )
        self._module |= {
            "build": lambda **_: (solved, self._variables),
            "print": lambda *_, **__: None,
            "sys": SimpleNamespace(**vars(sys) | {"argv": ["model.py"]}),
        }
        if self._cells and "main" in self._module:
            self._module["main"]()


class _Collector(cp_model.CpSolverSolutionCallback):  # type: ignore[misc]
    """Keeps different assignments: CPMpy's own variables need not be functions of the cells."""

    def __init__(self, cells: list[int], limit: int) -> None:
        super().__init__()
        self.cells, self.limit = cells, limit
        self.rows: dict[tuple[int, ...], None] = {}

    def keep(self, solution: Any) -> None:
        self.rows[tuple(map(solution.__getitem__, self.cells))] = None

    def on_solution_callback(self) -> None:
        if len(self.rows) < self.limit:
            self.keep(self.response_proto.solution)
        if len(self.rows) >= self.limit:
            self.stop_search()
