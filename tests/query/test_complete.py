import itertools
from dataclasses import replace

import numpy as np
import pytest

from modelgen.backend import process
from modelgen.backend.resident import Resident
from modelgen.data.examples import Examples
from modelgen.errors import InputError
from modelgen.ir import evaluate
from modelgen.ir.build import model_from_text
from modelgen.ir.model import CostTable
from modelgen.ir.nodes import Const, Ref
from modelgen.ir.problem import Problem
from modelgen.query.answers import Effort
from modelgen.query.complete import complete


def partial(*rows):
    values = np.array(rows)
    return Examples(values, known=values != 0)


def unsure(*rows):
    """One example, from a distribution for each cell."""
    probabilities = np.array([rows], float)
    return Examples(probabilities.argmax(axis=2) + 1, probabilities=probabilities)


@pytest.mark.parametrize(
    ("seed", "tables", "backend"),
    [*((s, 4, None) for s in range(8)), *((s, 0, None) for s in range(6)), (1, 4, "cpmpy")],
)
def test_completions_are_the_cheapest(random_network, seed, tables, backend):
    problem, rows, costs = random_network(seed, tables)
    rng = np.random.default_rng(seed)
    count = 3 if backend else 25
    given = Examples(rng.integers(-1, 3, (count, 5)), known=rng.random((count, 5)) < 0.5)
    found = complete(problem, given, solutions=3, backend=backend, explain=False)
    for values, known, completion in zip(given.values, given.known, found, strict=True):
        best = np.sort(costs[(rows == values)[:, known].all(axis=1)])[:3]
        assert completion.status == ("optimal" if len(best) else "impossible")
        assert evaluate.cost(problem, completion.assignments).tolist() == best.tolist()
        assert evaluate.valid(problem, completion.assignments).all()
        assert (completion.assignments == values)[:, known].all()
        assert len(np.unique(completion.assignments, axis=0)) == len(best)


@pytest.mark.parametrize(("seed", "backend"), [*((s, None) for s in range(5)), (0, "cpmpy")])
def test_probabilities_cost_their_logarithm(random_network, seed, backend):
    problem, rows, costs = random_network(seed, seed % 2 * 3)
    rng = np.random.default_rng(seed)
    probabilities = rng.dirichlet([0.5] * 4, (3 if backend else 20, 5))
    probabilities[:, 4] = 0
    probabilities[:, 0, 1] = 0
    given = Examples(probabilities.argmax(axis=2) - 1, probabilities=probabilities)
    for each, found in zip(probabilities, complete(problem, given, backend=backend), strict=True):
        with np.errstate(divide="ignore"):
            totals = costs / 100 - np.log(each[np.arange(4), rows[:, :4] + 1]).sum(axis=1)
        (chosen,) = totals[(rows == found.assignments[0]).all(axis=1)]
        assert chosen == pytest.approx(totals.min(), abs=0.005)


@pytest.mark.parametrize("backend", [None, "wcsp", "cnf", "cpmpy"])
def test_all_solutions_are_found_when_more_are_asked_for(latin, backend):
    (found,) = complete(latin(3), solutions=20, backend=backend)
    assert found.status == "optimal"
    assert len(np.unique(found.assignments, axis=0)) == len(found.assignments) == 12


def test_further_solutions_are_no_near_copies(latin):
    (found,) = complete(latin(8), solutions=3)
    assert (found.assignments[1:] != found.assignments[:-1]).sum(axis=1).min() >= 10


def test_an_objective_is_optimised():
    model = model_from_text({"x": ([2], 1, 1000)}, ["x[0] + x[1] <= 700"], maximize="x[1]")
    assert complete(Problem(model), partial([300, 0]))[0].assignments.tolist() == [[300, 400]]


def test_unique_takes_the_cheapest_reading_with_one_completion():
    problem = Problem(model_from_text({"x": ([2], 1, 3)}, ["x[0] <= x[1]"]))
    given = unsure([0.6, 0.3, 0.1], [0, 0, 0])
    assert complete(problem, given)[0].assignments[0, 0] == 1
    (found,) = complete(problem, given, unique=True)
    assert (found.unique, found.assignments.tolist()) == (True, [[3, 3]])


@pytest.mark.parametrize("seed", range(10))
def test_unique_agrees_with_brute_force(latin, seed):
    problem, rng = latin(3), np.random.default_rng(seed)
    squares = complete(problem, solutions=12)[0].assignments
    cells = rng.choice(9, 4, replace=False)
    probabilities = np.zeros((9, 3))
    probabilities[cells] = rng.dirichlet([1] * 3, 4)
    readings = [
        (probabilities[cells, np.array(reading) - 1].prod(), fitting[0].tolist())
        for reading in itertools.product((1, 2, 3), repeat=4)
        if len(fitting := squares[(squares[:, cells] == reading).all(axis=1)]) == 1
    ]
    (found,) = complete(problem, unsure(*probabilities), unique=True)
    assert found.assignments.tolist() == [max(readings)[1]]


def test_unique_says_when_certain_cells_leave_a_choice(latin):
    given = partial([1, 2, 0, 2, 0, 0, 0, 0, 0], [1, 0, 0, 0, 0, 0, 0, 0, 0])
    found = complete(latin(3), given, unique=True)
    assert [(each.unique, len(each.assignments)) for each in found] == [(True, 1), (False, 1)]


@pytest.mark.parametrize("backend", [None, "wcsp"])
def test_running_out_of_effort_is_not_impossible(backend):
    rules = ["x[i] != x[j] for i in range(12) for j in range(i)"]
    pigeons = Problem(model_from_text({"x": ([12], 1, 11)}, rules))
    (found,) = complete(pigeons, effort=Effort(backtracks=20), backend=backend)
    assert (found.status, found.clash) == ("undecided", None)


@pytest.mark.parametrize("effort", [Effort(backtracks=10), Effort(gap=0.9)])
def test_bounded_effort_gives_the_best_so_far(effort):
    rng, cells = np.random.default_rng(0), [Ref("x", (Const(k),)) for k in range(30)]
    costs = [
        CostTable(pair, rng.integers(0, 99, (5, 5))) for pair in itertools.combinations(cells, 2)
    ]
    problem = Problem(replace(model_from_text({"x": ([30], 1, 5)}), costs=tuple(costs)))
    found = complete(problem, partial([0] * 30, [1] + [0] * 29), effort=effort)
    assert [(each.status, len(each.assignments)) for each in found] == [("feasible", 1)] * 2


def test_a_crash_costs_only_its_own_query(latin, monkeypatch):
    printed = "query\nanswer [[[0, 1, 1, 0]], true]\nquery\n"
    ask, crashes = Resident.ask, [process.Finished(printed, "", -11, "toulbar2 crashed")]
    monkeypatch.setattr(Resident, "ask", lambda *a, **k: crashes.pop() if crashes else ask(*a, **k))
    found = complete(latin(2), partial([1, 0, 0, 0], [2, 0, 0, 0], [1, 1, 0, 0]), backend="wcsp")
    assert [each.status for each in found] == ["optimal", "undecided", "impossible"]
    assert found[1].failure == "toulbar2 crashed"


def test_costs_need_no_toulbar2(random_network, monkeypatch):
    monkeypatch.setattr("modelgen.backends.wcsp.Wcsp.missing", lambda _: "install it")
    monkeypatch.delattr("modelgen.backends.wcsp.backend.Toulbar2Session")
    problem, _, costs = random_network(2)
    assert evaluate.cost(problem, complete(problem)[0].assignments) == costs.min()


def test_no_solutions_cannot_be_asked_for(latin):
    with pytest.raises(InputError, match="1 or more"):
        complete(latin(2), solutions=0)


@pytest.mark.parametrize("seed", range(6))
def test_steep_costs_are_paid_when_that_is_cheaper(seed):
    rng, cells = np.random.default_rng(seed), [Ref("x", (Const(k),)) for k in range(5)]
    tables = [
        CostTable(pair, rng.integers(0, 4 * seed + 1, (4, 4)) + np.eye(4, dtype=int) * 90)
        for pair in itertools.combinations(cells, 2)
        if pair != (cells[0], cells[1])
    ]
    problem = Problem(replace(model_from_text({"x": ([5], 1, 4)}), costs=tuple(tables)))
    rows = np.array([*itertools.product(range(1, 5), repeat=5)])
    given = partial(*rng.integers(1, 5, (40, 5)) * (rng.random((40, 5)) < 0.5))
    costs = evaluate.cost(problem, rows)
    for row, known, found in zip(given.values, given.known, complete(problem, given), strict=True):
        assert found.status == "optimal"
        best = costs[(rows == row)[:, known].all(axis=1)].min()
        assert evaluate.cost(problem, found.assignments) == best
