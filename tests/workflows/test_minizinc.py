"""From a MiniZinc user's files to a model that takes those files, and back."""

import json
import shutil
from pathlib import Path

import pytest

from modelgen import Model

needs_minizinc = pytest.mark.skipif(not shutil.which("minizinc"), reason="needs MiniZinc")


def printed(solutions):
    return "".join(f"{solution}\n----------\n" for solution in solutions)


@needs_minizinc
def test_solutions_travel_both_ways(cli, shell, learn, packings):
    assert "total mass of" in learn(packings, "--emit", "minizinc").out
    assert shell("minizinc --solver gecode out/model.mzn next.dzn -o theirs.dzn").status == 0
    assert cli("check", "out", "theirs.dzn", "--instance", "next.dzn").status == 0
    assert cli("solve", "out", "--instance", "next.dzn", "-o", "ours.dzn").status == 0
    assert "pick = [false, false, true, true];" in Path("ours.dzn").read_text()
    ran = shell("minizinc --solver gecode out/model.mzn next.dzn ours.dzn")
    assert (ran.status, "==========" in ran.out) == (0, True)


def test_one_instance_folder_is_enough(learn, packings):
    assert "limit" in learn("runs/8").out


@pytest.mark.parametrize(
    "text",
    [
        "k = 4; limit = 9; mass = [4: 3, 1: 5, 3: 6, 2: 4]; gain = [7, 5, 9, 4];",
        "k = 4; limit = 3 * 3; mass = array1d(1..k, [5, 4] ++ [6, 3]); gain = [7, 5, 9, 4];",
        "limit = 9; mass = [5, 4, 6, 3]; gain = [7, 5, 9, 4]; spare = {1, 3};",
    ],
)
def test_data_in_any_form(cli, learn, write, packings, text):
    learn(packings)
    (result,) = cli("solve", "out", "--instance", write("a.dzn", text), "--json").json["results"]
    assert result["objective"] == [13]


def test_names_that_differ_only_in_case_stay_apart(cli, learn, write):
    for number, (low, high) in enumerate([(2, 7), (3, 5), (1, 8), (4, 9)]):
        write(f"runs/{number}/data.dzn", f"m = {low}; M = {high}; X = 4;")
        rows = [[a, b, c] for a in range(5) for b in range(5) for c in range(5)]
        solutions = (f"x = {row};" for row in rows if low <= sum(row) <= high)
        write(f"runs/{number}/solutions/all.dzn", printed(solutions))
    learn("runs")
    data = write("next.dzn", "m = 10; M = 11; X = 4;")
    assert cli("count", "out", "--instance", data, "--json").json["count"] == 9


def test_non_solutions_in_a_folder_of_their_own(learn, write):
    write("a/solutions/all.dzn", printed(["x = [1, 2];", "x = [2, 1];"]))
    write("a/non solutions/all.dzn", printed(["x = [2, 2];"]))
    assert "2 solutions and 1 non-solution" in learn("a").out


def test_a_declared_enum_has_an_order(learn, write):
    sizes = ["Tiny", "Small", "Medium", "Large"]
    rows = [
        [a, b, c, d]
        for d in range(4)
        for c in range(d + 1)
        for b in range(c + 1)
        for a in range(b + 1)
    ]
    write("all.dzn", printed(f"box = [{', '.join(sizes[k] for k in row)}];" for row in rows))
    write("a.mzn", f"enum SIZE = {{{', '.join(sizes)}}};\narray[0..3] of var SIZE: box;\n")
    assert "never decrease" in learn("all.dzn", "--declare", "a.mzn").out


def test_a_domain_keeps_its_hole(cli, learn, write):
    rows = [[5 * (number >> k & 1) for k in range(6)] for number in range(64)]
    learn(write("all.json", json.dumps([{"x": row} for row in rows])))
    assert cli("count", "out", "--set", "n=3", "--json").json["count"] == 8


def test_a_set_variable_is_written_as_a_set(cli, learn, write):
    teams = [f"team = {{{a}, {b}}};" for a in range(1, 8) for b in range(a + 1, 8)]
    learn(write("all.dzn", printed(teams)))
    assert Model.load("out").count().count == 21
    cli("solve", "out", "-o", "answer.dzn")
    assert cli("check", "out", "answer.dzn").status == 0
    assert "[" not in Path("answer.dzn").read_text()


def test_the_loading_sample(cli, learn, root):
    sample = root / "samples/loading"
    assert "if chilled[crate], then fridge[truck[crate]]" in learn(sample / "past").out
    ran = cli("solve", "out", "--instance", sample / "thursday.dzn", "-o", "answer.dzn")
    assert ran.status == 0
    assert cli("check", "out", "answer.dzn", "--instance", sample / "thursday.dzn").status == 0
