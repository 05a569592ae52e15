import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from modelgen.backend.resident import Resident, processor_time

# Runs each request as a shell command.
SHELL = 'while echo "ready ${used:-0.0}" && read -r request; do eval "$request"; done'


def shell():
    return ["sh", "-c", SHELL]


def whereabouts(resident):
    pid, folder = resident.ask(["echo $$ $PWD"], {}, seconds=30).stdout.split()
    return int(pid), Path(folder)


def gone(pid, folder):
    return not psutil.pid_exists(pid) and not folder.exists()


def test_one_program_answers_until_its_owner_is_dropped():
    resident = Resident("shell", shell)
    first = whereabouts(resident)
    done = resident.ask(["cat a.txt;", "echo ! >&2"], {"a.txt": "é"}, seconds=30)
    assert (done.stdout, done.failure) == ("é!\n", "")
    assert whereabouts(resident) == first and not gone(*first)
    del resident
    assert gone(*first)


@pytest.mark.parametrize(
    ("trouble", "seconds", "failure"),
    [
        ("sleep 60", 1, "shell gave no answer in 1 s and was stopped"),
        ("kill -KILL $$", 30, "shell crashed (Killed"),
        ("exit 3", 30, "shell exited with status 3: so far"),
    ],
)
def test_trouble_keeps_the_output_and_spares_the_next_request(trouble, seconds, failure):
    resident = Resident("shell", shell)
    first = whereabouts(resident)
    done = resident.ask(["echo so far;", trouble], {}, seconds=seconds)
    assert done.stdout.startswith("so far\n") and done.failure.startswith(failure)
    assert done.timed_out == (trouble == "sleep 60")
    assert gone(*first) and not gone(*whereabouts(resident))


def test_a_program_that_died_while_idle_is_replaced():
    resident = Resident("shell", shell)
    pid, folder = whereabouts(resident)
    psutil.Process(pid).kill()
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    assert whereabouts(resident)[0] != pid and gone(pid, folder)


def test_a_program_that_cannot_start_says_why():
    resident = Resident("shell", lambda: [sys.executable, "-c", "import no_solver"])
    assert "no_solver" in resident.ask([], {}, seconds=30).failure
    assert not resident.starts


def test_copies_and_threads_do_not_share_a_program():
    resident = Resident("shell", shell)
    assert whereabouts(resident) != whereabouts(pickle.loads(pickle.dumps(resident)))

    def echo(number):
        return int(resident.ask(["cat n"], {"n": f"{number}\n"}, seconds=30).stdout)

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(echo, range(40))) == list(range(40))


def test_the_time_of_a_running_program_is_counted():
    resident, before = Resident("shell", shell), processor_time()
    resident.ask(["used=1000.0"], {}, seconds=30)
    assert processor_time() >= before + 1000
