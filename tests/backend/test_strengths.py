"""A plug-in takes the place of our solvers by its strengths, whatever its name."""

import math

import numpy as np
import pytest
from pysat.solvers import Minisat22

from modelgen.backend import registry
from modelgen.backend.protocol import Backend, ClauseSolver
from modelgen.data.examples import Examples
from modelgen.ir.build import model_from_text
from modelgen.ir.problem import Problem
from modelgen.query.complete import complete

PROBLEM = Problem(model_from_text({"x": ([3], 1, 3)}, ["all_different(x[i] for i in range(3))"]))


class MiniSat(ClauseSolver):
    def __init__(self):
        super().__init__()
        self.solver = self.enter_context(Minisat22())

    def add(self, clauses):
        self.solver.append_formula(clauses)

    def satisfiable(self, assumed, deadline, conflicts=math.inf):
        return self.solver.solve(assumed)

    def model(self):
        return self.solver.get_model()

    def core(self):
        return set(self.solver.get_core() or ())


@pytest.fixture
def plug_in(monkeypatch):
    class Other(Backend):
        name, formats, strengths = "other", (), {"clauses": 2}
        emit = solve = None

        def clause_solver(self):
            return MiniSat()

    names, load = registry.backend_names(), registry.load_backend
    monkeypatch.setattr(registry, "backend_names", lambda: [*names, "other"])
    monkeypatch.setattr(
        registry,
        "load_backend",
        lambda name, *rest: load(name, *rest) if name in names else Other(),
    )
    return Other


def test_a_stronger_sat_solver_completes_and_explains(plug_in, monkeypatch):
    monkeypatch.delattr("modelgen.backends.cnf.backend.Cadical")
    rows = np.array([[3, 0, 1], [2, 2, 0]])
    first, second = complete(PROBLEM, Examples(rows, known=rows > 0))
    assert (first.assignments.tolist(), second.clash.cells) == ([[3, 2, 1]], (0, 1))


def test_one_without_its_solver_is_passed_over(plug_in):
    plug_in.missing = lambda _: "install it"
    assert registry.required("clauses").name == "cnf"
