"""The solvers of the XCSP3, WCSP and CNF back ends, when they are reused, stopped or killed."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
from modelgen.backends.xcsp3 import ace

from modelgen.backend.registry import load_backend
from modelgen.ir import evaluate
from modelgen.ir.build import model_from_text
from modelgen.ir.problem import Problem
from modelgen.parallel import Deadline

# Eighteen pigeons find a hole at once. No solver here proves in time that nineteen cannot.
# With `== 0` this would be emitted as all_different_except, which ACE sees through.
PIGEONS = "x[i] != x[j] or x[i] < 1 for i in range(19) for j in range(i)"
HOUSED = "sum(x[i] > 0 for i in range(19))"

# Counts until the solver stays running, and when told to, starts on the pigeons.
SCRIPT = """
import signal, sys
from modelgen.backend.registry import load_backend
from modelgen.ir.build import model_from_text
from modelgen.ir.problem import Problem

signal.signal(signal.SIGINT, signal.default_int_handler)
backend = load_backend(sys.argv[1])
easy = Problem(model_from_text({"x": ([2], 1, 3)}, ["x[0] < x[1]"]))
hard = Problem(model_from_text({"x": ([19], 0, 18)}, [sys.argv[2]], maximize=sys.argv[3]))
print([backend.count(easy).solutions for _ in range(3)], flush=True)
if input():
    found = backend.solve(hard, optimise=True, seconds=600)
    print(found.complete, found.failure, backend.count(easy), sep="\\n")
"""


def installed(name):
    if advice := (backend := load_backend(name)).missing():
        pytest.skip(advice)
    return backend


def wait_for(condition):
    deadline = Deadline(60)
    while not (result := condition()):
        assert not deadline.passed()
        time.sleep(0.02)
    return result


def spent(processes):
    times = {}
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                times[process] = process.cpu_times().user
    return times


@contextmanager
def session(name, folder, *, searching=True):
    """Yields the script and its busy process. Afterwards no process or file may be left."""
    installed(name)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = os.environ | {"TMPDIR": str(folder)}
    command = [sys.executable, "-c", SCRIPT, name, PIGEONS, HOUSED]
    with psutil.Popen(command, text=True, env=environment, **pipes) as script:
        try:
            assert script.stdout.readline() == "[3, 3, 3]\n"
            before = spent([script, *script.children(recursive=True)])

            def busy():
                now = spent(script.children(recursive=True) or [script])
                return [one for one in now if now[one] > before.get(one, 0) + 0.7]

            if searching:
                print("search", file=script.stdin, flush=True)
            solver = wait_for(busy)[0] if searching else None
            family = script.children(recursive=True)
            assert bool(family) == (name != "cnf")
            yield script, solver
        finally:
            with suppress(psutil.NoSuchProcess):
                script.kill()
    wait_for(lambda: not spent(family) and not os.listdir(folder))


@pytest.mark.parametrize("name", ["xcsp3", "wcsp", "cnf"])
def test_ctrl_c_stops_a_search(name, tmp_path):
    with session(name, tmp_path) as (script, _):
        script.send_signal(signal.SIGINT)
        assert script.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
        assert not os.listdir(tmp_path)


@pytest.mark.parametrize(("name", "solver_name"), [("xcsp3", "ACE"), ("wcsp", "toulbar2")])
def test_a_killed_solver_is_undecided_and_is_replaced(name, solver_name, tmp_path):
    with session(name, tmp_path) as (script, solver):
        solver.kill()
        out, err = script.communicate(timeout=60)
        complete, failure, next_count = out.splitlines()
        assert complete == "False" and failure.startswith(f"{solver_name} crashed (Killed")
        assert "solutions=3, exact=True" in next_count
        assert not err and not os.listdir(tmp_path)


@pytest.mark.parametrize(("name", "searching"), [("xcsp3", False), ("wcsp", True)])
def test_a_killed_caller_takes_its_solver_along(name, searching, tmp_path):
    with session(name, tmp_path, searching=searching) as (script, _):
        assert os.listdir(tmp_path)
        script.kill()


@pytest.mark.parametrize("name", ["xcsp3", "wcsp", "cnf"])
def test_a_search_that_runs_out_of_time_proves_nothing(name):
    problem = Problem(model_from_text({"x": ([19], 0, 18)}, [PIGEONS], maximize=HOUSED))
    found = installed(name).solve(problem, optimise=True, seconds=0.5)
    assert not found.complete and evaluate.valid(problem, found.assignments).all()


def test_a_java_with_no_compiler_is_started_for_each_call(monkeypatch):
    command = ace._resident()
    command.insert(1, "--limit-modules=java.base")
    monkeypatch.setattr(ace, "_resident", lambda: command)
    monkeypatch.setattr(ace, "ALONE", 0)
    counted = installed("xcsp3").count(Problem(model_from_text({"x": ([2], 1, 3)})))
    assert (counted.solutions, counted.exact) == (9, True)


def test_ace_repeats_itself_exactly_after_other_problems(monkeypatch):
    monkeypatch.setattr(ace, "ALONE", 0)
    backend = installed("xcsp3")
    rules = ["x[0] * x[1] != x[2] + 1", "all_different(x[i] for i in range(3))"]
    problems = [Problem(model_from_text({"x": ([3], low, low + 3)}, rules)) for low in (0, -2, 5)]
    runs = [backend.solve(problem, limit=99) for problem in problems * 2]
    assert all(found.complete for found in runs)
    listed = [found.assignments.tolist() for found in runs]
    assert listed[:3] == listed[3:]
