import re
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pytest

from modelgen.backend.protocol import Backend, Solutions
from modelgen.backend.registry import load_backend
from modelgen.ir import evaluate, modelfile
from modelgen.ir.build import model_from_text
from modelgen.ir.problem import Problem
from modelgen.verify import conformance
from modelgen.verify.assignments import every_assignment

# Fewer models where the solver is slow to start.
MODELS = {"cnf": 100, "cpmpy": 60, "wcsp": 60, "xcsp3": 30, "minizinc": 12}

# Random models from a long run that meet a fault in the solver itself.
TRAPS = sorted((Path(__file__).parent / "traps").glob("*.json"))


@pytest.mark.parametrize("name", MODELS)
def test_back_ends_agree_with_brute_force(name):
    assert conformance.run(name, range(MODELS[name])) == []


@pytest.mark.parametrize("path", TRAPS, ids=lambda path: path.stem)
def test_back_ends_avoid_the_faults_of_their_solvers(path):
    backend = load_backend(path.stem.partition("-")[0])
    assert conformance.check(backend, modelfile.load(path)) is None


@pytest.mark.parametrize(
    "rule",
    [
        "implies((x[0] != x[1]) + (x[1] != x[2]) >= 1, x[0] == 0)",
        "not all(distinct(x[j] for j in range(i)) > 1 and x[0] > 0 for i in range(2, 4))",
        "not implies(x[0] == 0, sum(x[i] != x[2] for i in range(2)) >= 1)",
    ],
)
def test_minizinc_gets_a_negated_inequality_on_a_count_right(rule):
    model = model_from_text({"x": ([3], 0, 2)}, [rule])
    assert conformance.check(load_backend("minizinc"), model) is None


def test_a_file_that_reads_back_as_another_model_fails():
    model = model_from_text({"x": ([3], 0, 2)}, ["x[0] < x[1]"], minimize="x[2] + 2 * x[1]")
    for old, new, message in (("lt(", "le(", "solutions"), ("1 2 <", "2 1 <", "other costs")):
        backend = load_backend("xcsp3")
        text = backend.emit([Problem(model)])["model.xml"]
        backend.emit = Mock(return_value={"model.xml": text.replace(old, new)})
        assert re.match(f"model.xml, read back: .*{message}", conformance.check(backend, model))


class BruteForce(Backend):
    name, formats = "brute", ("brute",)

    def emit(self, problems, form=None):
        return {"model.txt": ""}

    def solve(self, problem, *, limit=1, optimise=False, seconds=60):
        rows = every_assignment(problem)
        rows = rows[evaluate.valid(problem, rows)]
        if optimise and len(rows):
            costs = evaluate.cost(problem, rows)
            return Solutions(rows[[costs.argmin()]], True, int(costs.min()))
        return Solutions(rows[:limit], len(rows) < limit)

    def verify(self, problem, assignments, *, seconds=60):
        return evaluate.valid(problem, assignments).tolist()


def test_a_right_back_end_passes():
    assert conformance.run(BruteForce(), range(60)) == []


@pytest.mark.parametrize(
    ("method", "spoil", "message"),
    [
        ("solve", lambda found: replace(found, assignments=found.assignments[1:]), "solve: missed"),
        ("solve", lambda found: replace(found, complete=False), "solve: undecided"),
        ("solve", lambda found: replace(found, cost=10**6), "optimise:"),
        ("count", lambda count: replace(count, solutions=count.solutions + 1), "count:"),
        ("verify", lambda verdicts: [True for _ in verdicts], "verify:"),
        ("prune", lambda verdicts: [True for _ in verdicts], "prune:"),
        ("prune", lambda verdicts: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_a_wrong_back_end_fails_on_a_shrunken_model(method, spoil, message):
    backend = BruteForce()
    right = getattr(backend, method)
    setattr(backend, method, lambda *args, **options: spoil(right(*args, **options)))
    failures = [f for f in conformance.run(backend, range(8)) if f.message.startswith(message)]
    assert failures
    assert all(len(failure.model.rules) <= 1 for failure in failures)
    assert f"brute, seed {failures[0].seed}: {message}" in repr(failures[0])
