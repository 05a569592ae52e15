"""Input past each stated limit, and numbers near 2^63."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.speed.oversized import CAPPED, CASES
from modelgen.ir.build import model_from_text
from modelgen.ir.modelfile import dumps


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps the address space")
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_input_past_a_limit_is_refused_under_a_cap_on_memory(case, tmp_path):
    line = [*CAPPED, sys.executable, "-m", "modelgen", *case.line(tmp_path)]
    done = subprocess.run(line, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert case.named_in(done.stderr)
    assert [path.name for path in tmp_path.iterdir()] == [case.file]


def write_model(rule, low, high, cells):
    Path("m.json").write_text(dumps(model_from_text({"x": ([cells], low, high)}, [rule])))


def write_examples(rows):
    Path("rows.json").write_text(json.dumps({"x": rows}))


@pytest.mark.parametrize("command", ["check m.json rows.json", "solve m.json", "count m.json"])
def test_a_sum_that_could_wrap_is_refused(cli, command):
    # In 64 bits, four times 2^62 is 0.
    write_model("sum(x[i] for i in range(4)) == 0", 2**62 - 1, 2**62, 4)
    write_examples([[2**62] * 4])
    ran = cli(*command.split())
    assert ran.status == 2 and "2^62" in ran.err


def test_a_sum_just_within_the_limit_is_exact(cli):
    big = 2**60
    write_model(f"sum(x[i] for i in range(3)) == {3 * big + 1}", big, big + 1, 3)
    write_examples([[big, big, big + 1], [big, big, big], [big, big + 1, big + 1]])
    results = cli("check", "m.json", "rows.json", "--json").json["results"]
    assert [result["valid"] for result in results] == [True, False, False]


@pytest.mark.parametrize("backend", ["cpmpy", "minizinc", "xcsp3", "wcsp", "cnf"])
def test_a_solver_counts_huge_sums_exactly_or_refuses(cli, backend):
    big = 2**60
    write_model(f"sum(x[i] for i in range(3)) == {3 * big + 1}", big, big + 1, 3)
    ran = cli("count", "m.json", "--backend", backend, "--json")
    assert ran.status == 2 or (ran.json["count"], ran.json["exact"]) == (3, True)
