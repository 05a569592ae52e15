import os
import signal
import subprocess
import sys

import pytest

from modelgen.cli.main import cli as commands

MODELGEN = [sys.executable, "-m", "modelgen"]


@pytest.mark.parametrize("name", commands.commands)
def test_every_command_has_json_and_help_with_an_example(cli, name):
    ran = cli(name, "--help")
    assert ran.status == 0
    assert "--json" in ran.out and f"Examples:\n  modelgen {name}" in ran.out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("lern x", "No such command"),
        ("learn", "Missing argument"),
        ("learn nowhere.csv", "nowhere.csv"),
        ("learn x --emit prolog", "no format 'prolog'"),
        ("learn x --tolerate most", "5% or 0.05"),
        ("learn x --tolerate 5", "below 50%"),
        ("learn x --domain 1-9", "as in 1..9"),
        ("learn x --time-limit nan", "above 0"),
        ("learn x --learner rules --method pemrf", "--learner costs"),
        ("show nowhere.json", "nowhere.json"),
        ("show latin.json latin.json", "add --html"),
        ("show latin.json --html latin.json --no-validate", "would be lost"),
        ("count latin.json --set n", "as in n=16"),
        ("count latin.json --set k=4", "no parameter 'k'"),
        ("count latin.json --backend gurobi", "gurobi"),
        ("solve latin.json --sense maximize", "no objective"),
        ("solve latin.json --solutions 0", "from 1 up"),
        ("drop latin.json r11", "did you mean 'r1'"),
        ("export latin.json --emit cnf --templates nowhere", "no such folder"),
        ("export latin.json --emit cnf -o latin.json", "latin.json"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(cli, latin, line, cause):
    ran = cli(*line.split())
    assert (ran.status, ran.out) == (2, "")
    assert ran.err.startswith("modelgen: ") and ran.err.count("\n") == 1 and cause in ran.err
    assert os.listdir() == ["latin.json"]


def test_text_from_a_file_cannot_steer_the_terminal(cli, latin):
    latin.write_text(latin.read_text().replace('"r1"', r'"\u001b[2Jr1"'))
    assert "\ufffd[2Jr1" in cli("show", latin).out


def test_a_closed_pipe_ends_quietly(latin):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*MODELGEN, "show", latin], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_quietly_after_showing_progress(latin, number):
    screen, terminal = os.openpty()
    line = [*MODELGEN, "count", latin, "--set", "n=9", "--json"]
    with subprocess.Popen(
        line,
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        # A suite that runs in the background would pass on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        os.close(terminal)
        shown = b""
        while b"0:00:01" not in shown:
            shown += os.read(screen, 4096)
        child.send_signal(number)
        while b"interrupted" not in shown:
            shown += os.read(screen, 4096)
        assert (child.stdout.read(), child.wait()) == (b"", 130)
    os.close(screen)
    assert b"Counting" in shown and b"Traceback" not in shown


def test_a_signal_that_a_library_swallows_comes_again():
    script = """
import contextlib, signal, time
from modelgen.cli.interrupts import insistent
with insistent():
    with contextlib.suppress(BaseException):
        signal.raise_signal(signal.SIGTERM)
    time.sleep(60)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.endswith("KeyboardInterrupt\n")
