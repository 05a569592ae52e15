"""Whole commands that meet Ctrl-C, a dying solver, a full disk or a file that holds code."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from modelgen.backend.registry import load_backend
from modelgen.ir.build import model_from_text
from modelgen.ir.modelfile import dumps
from modelgen.parallel import Deadline

MODELGEN = [sys.executable, "-m", "modelgen"]
SOLVERS = {"minizinc": "fzn-gecode", "xcsp3": "java", "wcsp": "toulbar2.py"}
"""A word in the command line of each solver that is a process of its own."""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Earlier output, and a model that no solver solves: no Costas array of order 32 is known."""
    rules = [
        "all_different(x[i] for i in range(32))",
        "all_different(x[i + d] - x[i] for i in range(32 - d)) for d in range(1, 31)",
    ]
    (tmp_path / "costas.json").write_text(dumps(model_from_text({"x": ([32], 1, 32)}, rules)))
    (tmp_path / "solved.csv").write_text("earlier\n")
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def wait_for(condition):
    deadline = Deadline(60)
    while not (result := condition()):
        assert not deadline.passed()
        time.sleep(0.02)
    return result


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


@contextmanager
def searching(folder, backend, *arguments):
    """Yields the command and its busy solver. Afterwards nothing may be left, or changed."""
    if missing := load_backend(backend).missing():
        pytest.skip(missing)
    before = contents(folder)
    with psutil.Popen(
        [*MODELGEN, *arguments, "costas.json", "--backend", backend, "--time-limit", "600"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A suite that runs in the background would pass on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:

        def busy_solver():
            for child in command.children(recursive=True):
                with suppress(psutil.Error):
                    if SOLVERS[backend] in " ".join(child.cmdline()) and child.cpu_times()[0] > 0.3:
                        return child

        try:
            solver = wait_for(busy_solver)
            family = command.children(recursive=True)
            yield command, solver
        finally:
            with suppress(psutil.NoSuchProcess):
                command.kill()
    wait_for(lambda: not any(map(alive, family)) and not os.listdir("tmp"))
    assert contents(folder) == before


@pytest.mark.parametrize("backend", SOLVERS)
def test_ctrl_c_stops_the_solver_and_keeps_earlier_output(folder, backend):
    with searching(folder, backend, "solve", "-o", "solved.csv") as (command, _):
        command.send_signal(signal.SIGINT)
        assert command.communicate(timeout=60) == ("", "modelgen: interrupted\n")
        assert command.returncode == 130


@pytest.mark.parametrize("backend", SOLVERS)
def test_a_killed_solver_gives_undecided_and_keeps_earlier_output(folder, backend):
    with searching(folder, backend, "solve", "-o", "solved.csv", "--json") as (command, solver):
        solver.kill()
        out, _ = command.communicate(timeout=60)
        assert (command.returncode, json.loads(out)["results"][0]["status"]) == (1, "undecided")


def test_a_killed_command_takes_its_solver_with_it(folder):
    with searching(folder, "minizinc", "count") as (command, _):
        command.kill()


@pytest.mark.parametrize(
    "line",
    [
        "learn {root}/samples/sudoku/solved -o out --emit minizinc --no-prune --no-verify",
        "export out --emit all --set n=6 -o out",
        "drop out r1",
        "solve out --set n=5 --solutions 99 -o solved.csv",
    ],
)
def test_a_full_disk_leaves_earlier_output_whole(cli, folder, latin, root, line):
    cli("confirm", latin, "r1", "-o", "out")
    cli("export", "out", "--emit", "minizinc", "-o", "out")
    before = contents(folder)
    # With a limit on the size of files, a write fails part of the way, as on a full disk.
    full = ["sh", "-c", 'ulimit -f 1; exec "$@"', "sh", sys.executable, "-B", "-m", "modelgen"]
    words = [word.format(root=root) for word in line.split()]
    done = subprocess.run([*full, *words], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "free some space" in done.stderr
    assert contents(folder) == before


CODE = "open('ran', 'w')"


class Runs:
    def __reduce__(self):
        return open, ("ran", "w")


@pytest.mark.parametrize("name", ["rows.npy", "rows.npz"])
def test_an_array_file_never_runs_code(cli, latin, name):
    (np.save if name.endswith("y") else np.savez)(name, np.array([[Runs()]]))
    for line in (["learn", name], ["check", latin, name], ["solve", latin, "--given", name]):
        assert cli(*line).status == 2
    assert not Path("ran").exists()


@pytest.mark.parametrize("expr", [CODE, f"g[0, 0] == len([{CODE}])", f"(lambda: {CODE})()"])
def test_a_rule_is_never_run_as_python(cli, latin, expr):
    latin.write_text(json.dumps(json.loads(latin.read_text()) | {"rules": [{"expr": expr}]}))
    ran = cli("solve", latin, "--backend", "cpmpy")
    assert ran.status == 2 and "rules[0].expr" in ran.err and not Path("ran").exists()


@pytest.mark.parametrize(
    "around", ["\n{}\n", "\r{}#", '"+str({})+"', "'+str({})+'", '"""\n{}\n"""']
)
def test_text_in_a_model_stays_text_in_the_script_that_is_run(cli, latin, around):
    text, document = around.format(CODE), json.loads(latin.read_text())
    document["rules"][0] |= {"name": text, "sentence": text}
    document["instances"][0]["name"] = text
    document["variables"].append({"name": text, "lower": 0, "upper": 0, "labels": [text]})
    latin.write_text(json.dumps(document))
    assert cli("count", latin, "--backend", "cpmpy", "--json").json["count"] == 12
    assert not Path("ran").exists()
