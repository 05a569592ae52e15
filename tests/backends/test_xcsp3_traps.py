"""Models whose plainest XCSP3 makes ACE 2.6 crash or answer wrongly."""

from dataclasses import replace

import numpy as np
import pytest

from modelgen.backend.registry import load_backend
from modelgen.ir.build import model_from_text
from modelgen.ir.model import FORBIDDEN, CostTable
from modelgen.ir.nodes import Const, Ref
from modelgen.ir.problem import Problem
from modelgen.verify import conformance

ZEROS = "sum(x[i] == 0 for i in range(4))"
SQUARES = "x[0] * x[0] != x[1] * x[1]"
DATA = {"one": [[2, 1]], "five": [[0, 0], [0, 1], [1, 0], [2, 1], [2, 2]]}


@pytest.fixture(scope="module")
def backend():
    if advice := (xcsp3 := load_backend("xcsp3")).missing():
        pytest.skip(advice)
    return xcsp3


@pytest.mark.parametrize(
    "rules",
    [
        *([f"{ZEROS} {test}"] for test in (">= -1", "!= 0", "!= 4", "< 0", "> 4", "<= 5", "== 5")),
        *([f"abs(x[0] - x[1]) {test}"] for test in ("< 1", "<= 0", "> 0", ">= 0")),
        ["x[x[0]] == -1", "x[0] != 1 or x[1] != 1"],
        ["y[x[0]] == 1", "table([x[0], x[1]], five)"],
        ["y[x[0]] == 1", SQUARES],
        ["not table([x[0], 1], one)", SQUARES],
        ["max(2 * x[i] for i in range(4)) != x[0] + 1", SQUARES],
    ],
    ids=" and ".join,
)
def test_rules_at_the_edge_of_their_domains(backend, rules):
    variables = {"x": ([4], 0, 2), "y": ([3], "low", "high")}
    data = DATA | {"low": [1, 1, 0], "high": [1, 1, 0]}
    assert conformance.check(backend, model_from_text(variables, rules, data)) is None


def test_a_forbidden_cost_with_a_fixed_variable(backend):
    model = model_from_text({"x": ([2], 0, 3), "y": ([], 3, 3)}, [SQUARES])
    table = CostTable((Ref("x", (Const(0),)), Ref("y")), np.array([[0], [0], [0], [FORBIDDEN]]))
    assert conformance.check(backend, replace(model, costs=(table,))) is None


@pytest.mark.parametrize("rules", [[], ["x[0] != 1 or x[1] != 1"]])
def test_an_objective_with_no_constraint_that_ace_keeps(backend, rules):
    model = model_from_text({"x": ([2], 0, 3)}, rules, minimize="x[0] + x[1]")
    assert conformance.check(backend, model) is None


@pytest.mark.parametrize("rules", [["x[1] < 3"], ["x[0] < x[1]", "y == 2"]])
def test_an_optimum_that_needs_no_decision(backend, rules):
    model = model_from_text(
        {"x": ([2], 2, 3), "y": ([], 2, 2)}, ["x[0] == 2", *rules], maximize="y"
    )
    found = backend.solve(Problem(model), optimise=True)
    assert (found.complete, found.cost, found.failure) == (True, -2, "")
