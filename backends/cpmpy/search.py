"""Run an emitted script, and search its model with CP-SAT on one thread."""

from __future__ import annotations

import sys
import warnings
from concurrent.futures import ThreadPoolExecutor, wait
from types import SimpleNamespace
from typing import Any

import cpmpy as cp
import numpy as np
from ortools.sat.python import cp_model

from modelgen.backend.protocol import Solutions, Verdict
from modelgen.ir.model import Ints
from modelgen.ir.problem import Problem
from modelgen.parallel import Deadline

_CHUNK = 100
"""Constraints that CPMpy transforms at a time, which bounds its memory."""
_BRIEF = 2
"""A search of up to this many seconds is too short to divide."""
_OPENINGS: tuple[dict[str, Any], ...] = (
    {"max_deterministic_time": 0.1, "symmetry_level": 0},
    {
        "max_deterministic_time": 1,
        "use_ls_only": True,
        "cp_model_presolve": False,
        "cp_model_probing_level": 0,
        "symmetry_level": 0,
    },
)
"""On one thread CP-SAT leaves out its local search, which finds a large roster in a moment. So a
short ordinary search and a local one come before the full one."""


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
        self._thread = ThreadPoolExecutor(1)

    def solutions(self, limit: int) -> Solutions:
        """Up to `limit` solutions, or the best one and its objective value."""
        found, deadline = _Collector(self.cells, limit), self.deadline
        several = limit > 1 and not self.model.has_objective()
        staged = limit == 1 and not self.model.has_objective() and deadline.left() > _BRIEF
        for stage in (*_OPENINGS, {}) if staged else ({"enumerate_all_solutions": several},):
            solver = _solver(deadline.left())
            for name, value in stage.items():
                setattr(solver.parameters, name, value)
            if (status := self._run(solver, found if several else None)) != cp_model.UNKNOWN:
                break
        solved = status in (cp_model.OPTIMAL, cp_model.FEASIBLE)
        if solved and not several:
            found.keep(solver.response_proto.solution)
        optimised = solved and self.model.has_objective()
        exhausted = optimised or (several and len(found.rows) < limit)
        return Solutions(
            np.array(list(found.rows), np.int64).reshape(len(found.rows), len(self.cells)),
            status == cp_model.INFEASIBLE or (status == cp_model.OPTIMAL and exhausted),
            round(solver.objective_value) if optimised else None,
        )

    def verdicts(self, assignments: Ints) -> list[Verdict]:
        """Fix the cells to each assignment in turn. This is much faster than a selector."""
        hint = self.model.proto.solution_hint
        hint.vars.extend(self.cells)
        verdicts: list[Verdict] = []
        for row in assignments:
            hint.values.clear()
            hint.values.extend(row.tolist())
            solver = _solver(self.deadline.left())
            solver.parameters.fix_variables_to_their_hinted_value = True
            status = cp_model.UNKNOWN if self.deadline.passed() else self._run(solver)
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

    def _run(self, solver: Any, callback: Any = None) -> Any:
        # Python takes Ctrl-C only between its own steps, so the search has another thread.
        running = self._thread.submit(solver.solve, self.model, callback)
        try:
            status = running.result()
        finally:
            while not running.done():
                solver.stop_search()
                wait([running], 0.05)
        if status == cp_model.MODEL_INVALID:
            raise ValueError(self.model.validate() or solver.solution_info())
        return status


def _solver(seconds: float) -> Any:
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.max_time_in_seconds = seconds
    solver.parameters.catch_sigint_signal = False
    # Without this, the dominance reasoning of CP-SAT 9.15 can remove every solution.
    solver.parameters.keep_all_feasible_solutions_in_presolve = True
    return solver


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
