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


STOPPED = """
import contextlib, signal, sys, time
from modelgen.cli import main

def swallowed():
    with contextlib.suppress(BaseException):
        signal.raise_signal(signal.SIGTERM)
    time.sleep(60)

def converted():
    try:
        signal.raise_signal(signal.SIGTERM)
    except KeyboardInterrupt:
        raise ImportError from None

def finalised():
    type("Thing", (), {"__del__": lambda _: signal.raise_signal(signal.SIGTERM)})()
    time.sleep(60)

def hung_up():
    signal.raise_signal(signal.SIGHUP)

def tell(text, tell=main._tell):
    tell(text)
    for late in (signal.SIGALRM, signal.SIGTERM):
        signal.raise_signal(late)

signal.signal(signal.SIGHUP, signal.SIG_DFL)
main.run, main._tell = lambda arguments: globals()[arguments[0]](), tell
main.main()
"""


@pytest.mark.parametrize("how", ["swallowed", "converted", "finalised", "hung_up"])
def test_a_signal_gives_one_line_whatever_becomes_of_it_and_whatever_follows(how):
    done = subprocess.run([sys.executable, "-c", STOPPED, how], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "modelgen: interrupted\n")


@pytest.mark.parametrize("line", ["show latin.json", "show latin.json --json", "--help"])
def test_a_full_disk_under_the_standard_streams(shell, latin, line):
    ran = shell(f"ulimit -f 0; modelgen {line} > out.txt")
    assert (ran.status, ran.err.count("\n")) == (2, 1) and "free some space" in ran.err
    assert shell(f"ulimit -f 0; modelgen {line} > out.txt 2>&1").status == 2


@pytest.mark.parametrize("blocks", [0, 1])
def test_a_full_disk_under_a_solvers_temporary_files(shell, latin, blocks):
    ran = shell(f"ulimit -f {blocks}; modelgen validate latin.json --set n=12 --backend wcsp -j1")
    assert (ran.status, ran.err.count("\n")) == (2, 1) and "set TMPDIR" in ran.err
