"""`--backend NAME:SOLVER` runs any solver that a back end finds."""

import json
import shutil

import pytest

from modelgen import Model, SolverError, doctor
from modelgen.backend import process
from modelgen.backend.registry import find_backend, load_backend
from modelgen.errors import InputError
from modelgen.ir.build import model_from_text
from modelgen.ir.problem import Problem

PAIRS = model_from_text({"x": ([2], 1, 3)}, ["x[0] != x[1]", "x[0] != 3"], maximize="x[0]")


@pytest.fixture
def second_minizinc_solver(tmp_path, monkeypatch):
    """Gecode under another name, with no library of its own and no option -n."""
    if not (program := shutil.which("fzn-gecode")) or load_backend("minizinc").missing():
        pytest.skip("needs MiniZinc")
    entry = {"id": "org.example.plain", "name": "Plain", "version": "1.0", "executable": program}
    (tmp_path / "plain.msc").write_text(json.dumps(entry | {"stdFlags": ["-a"]}))
    monkeypatch.setenv("MZN_SOLVER_PATH", str(tmp_path))


@pytest.mark.usefixtures("second_minizinc_solver")
@pytest.mark.parametrize("name", ["minizinc:plain", "xcsp3:choco", "cpmpy:pysat"])
def test_another_solver_lists_stops_and_optimises(name):
    if load_backend(name.partition(":")[0]).missing():
        pytest.skip(f"needs {name}")
    backend, problem = find_backend(name), Problem(PAIRS)
    counted = Model(PAIRS).count(backend=name)
    assert (counted.count, counted.exact, counted.as_json()["backend"]) == (4, True, name)
    some = backend.solve(problem, limit=2)
    assert (len(some.assignments), some.complete) == (2, False)
    assert name in [solver.backend for solver in doctor().solvers]
    best = backend.solve(problem, optimise=True)
    assert (best.cost, best.complete) == (-2, True)


@pytest.mark.usefixtures("second_minizinc_solver")
def test_validate_runs_every_solver_of_a_back_end():
    validated = Model(PAIRS).validate(backends="minizinc:all", jobs=1)
    rows = [(row.backend, row.status) for row in validated.validation.rows]
    assert rows == [("minizinc", "agrees"), ("minizinc:plain", "agrees")]


def test_a_solver_that_is_not_there_is_named():
    assert find_backend("cpmpy:ortools").name == "cpmpy"
    with pytest.raises(SolverError, match="no solver 'abacus'; install it, or choose from ortools"):
        find_backend("cpmpy:abacus")
    with pytest.raises(InputError, match="cnf has only one solver"):
        find_backend("cnf:abacus")


def test_given_cells_repairs_and_counts_go_to_the_solver_that_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("ortools.sat.python.cp_model.CpSolver", None)
    asked, run = [], process.run

    def noted(command, files, **limits):
        asked.append(json.loads(files["request.json"])["solver"])
        return run(command, files, **limits)

    monkeypatch.setattr(process, "run", noted)
    Model(model_from_text({"x": ([3], 1, 3)}, ["x[0] < x[1]", "x[1] < x[2]"])).save(
        tmp_path / "m.json"
    )
    (tmp_path / "part.json").write_text('{"x": [1, null, null]}')
    (tmp_path / "bad.json").write_text('{"x": [1, 3, 3]}')
    for command in (
        ("solve", "m.json", "--given", "part.json", "-o", "full.json"),
        ("repair", "m.json", "bad.json", "-o", "mended.json"),
        ("count", "m.json"),
    ):
        asked.clear()
        ran = cli(*command, "--backend", "cpmpy:pysat")
        # To count the changes, PySAT needs a package that may not be there.
        refused = command[0] == "repair" and "cannot give this model to pysat" in ran.err
        assert ran.status == 0 or refused, command
        assert set(asked) == {"pysat"}
    assert ran.out.startswith("1 solution")
    assert json.loads((tmp_path / "full.json").read_text()) == [{"x": [1, 2, 3]}]
