import json
import sys
from pathlib import Path

import numpy as np
import pytest

from modelgen.ir.build import model_from_text
from modelgen.ir.modelfile import dumps

SQUARE = [[1, 2, 3], [2, 3, 1], [3, 1, 2]]


def test_check_names_the_rule_the_person_and_the_day(cli, ward, root):
    ran = cli("check", ward, root / "tests/fortnights/draft.csv")
    assert ran.status == 1
    assert "No nurse has N followed by E. (Nurse 4, 2026-12-" in ran.out


def test_check_names_repeated_cells_and_values_outside_the_domain(cli, latin):
    repeated, outside = np.array(SQUARE), np.array(SQUARE)
    repeated[2, 2], outside[1, 0] = 3, 7
    np.save("grids.npy", [SQUARE, repeated, outside])
    results = cli("check", latin, "grids.npy", "--json").json["results"]
    assert [result["valid"] for result in results] == [True, False, False]
    assert [(v["rule"], v["where"]) for v in results[1]["violations"]] == [
        ("r1", "row 3, columns 1 and 3"),
        ("r2", "rows 1 and 3, column 3"),
    ]
    assert [(v["rule"], v["where"], v["found"]) for v in results[2]["violations"]] == [
        ("domain", "row 2, column 1", 7)
    ]


def test_check_judges_stated_objectives_in_file_order(cli):
    model = model_from_text({"x": ([2], 0, 5)}, ["x[0] < x[1]"], minimize="x[0] + x[1]")
    Path("model.json").write_text(dumps(model))
    cell = {"low": 0, "high": 5}
    instance = {
        "formatTemplate": {"x": [cell, cell], "objective": cell},
        "tests": [{"x": [1, 2], "objective": 4}],
        "nonSolutions": [{"x": [2, 1], "objective": 3}],
        "solutions": [{"x": [1, 2], "objective": 3}],
    }
    Path("instance.json").write_text(json.dumps(instance))
    results = cli("check", "model.json", "instance.json", "--json").json["results"]
    assert [[v["rule"] for v in r["violations"]] for r in results] == [[], ["r1"], ["objective"]]

    assert cli("solve", "model.json", "--json").json["results"][0]["objective"] == [1]
    highest = cli("solve", "model.json", "--sense", "maximize", "--json").json["results"][0]
    assert (highest["status"], highest["solutions"]) == ("optimal", [{"x": [4, 5]}])


def test_solve_fills_a_sheet_and_keeps_what_was_given(cli, ward, root):
    given = root / "tests/fortnights/half-filled.csv"
    assert cli("solve", ward, "--given", given, "-o", "filled.csv").status == 0
    before, after = (
        p.read_text().replace("\n", ",").split(",") for p in (given, Path("filled.csv"))
    )
    assert all(old in ("?", new) for old, new in zip(before, after, strict=True))
    assert cli("check", ward, "filled.csv").status == 0


def test_solve_names_a_clash(cli, ward, root):
    ran = cli("solve", ward, "--given", root / "tests/fortnights/draft.csv")
    assert ran.status == 1
    assert "cannot hold together" in ran.out and " is N\n" in ran.out


def test_solve_gives_different_solutions_at_another_size(cli, latin):
    found = cli("solve", latin, "--set", "n=4", "-n", 5, "--json").json["results"][0]["solutions"]
    assert len({str(solution) for solution in found}) == 5
    assert {np.shape(solution["g"]) for solution in found} == {(4, 4)}


def test_suggest_fills_only_the_cells_asked(cli, latin):
    Path("open.csv").write_text("1,2,?\n,,\n3,,\n")
    ran = cli("suggest", latin, "--given", "open.csv", "--layout", "grid", "-o", "a.csv", "--json")
    (suggestion,) = ran.json["results"][0]["suggestions"]
    assert suggestion["alternatives"] == [{"value": 3, "probability": 1}]
    assert Path("a.csv").read_text().split() == ["1,2,3", ",,", "3,,"]


def test_count_says_whether_it_is_exact(cli, latin):
    assert cli("count", latin, "--set", "n=4").out.startswith("576 solutions")
    assert cli("count", latin, "--limit", 5).out.startswith("At least 5 solutions")


def test_export_writes_one_file_of_each_suffix(cli, latin):
    files = cli("export", latin, "--emit", "all", "--json").json["files"]
    suffixes = sorted(Path(file).suffix for file in files)
    assert suffixes == [".cfn", ".cnf", ".dzn", ".mzn", ".py", ".wcsp", ".xml"]


def test_check_quotes_a_code_that_the_model_does_not_know(cli, ward, root):
    Path("odd.csv").write_text(
        (root / "tests/fortnights/draft.csv").read_text().replace(",L,", ",X,", 1)
    )
    assert (
        "must be off, E, L or N. (Nurse 1, 2026-12-14: found X)"
        in cli("check", ward, "odd.csv").out
    )


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_json_can_name_a_folder_that_is_not_utf_8(cli, latin):
    ran = cli("export", latin, "--emit", "cpmpy", "-o", "b\udcff", "--json")
    assert ran.json["files"] == ["b\udcff/model.py"]


def test_a_failed_solve_leaves_an_earlier_answer(cli, ward, root):
    Path("filled.csv").write_text("earlier")
    draft = (root / "tests/fortnights/half-filled.csv").read_text()
    Path("odd.csv").write_text(draft.replace("?", "X", 1))
    ran = cli("solve", ward, "--given", "odd.csv", "-o", "filled.csv")
    assert ran.status == 1 and " is X\n  The value must be off, E, L or N." in ran.out
    assert Path("filled.csv").read_text() == "earlier"


def test_solve_draws_an_array_row_by_row(cli, latin):
    _, name, *rows = cli("solve", latin).out.splitlines()
    assert name == "g:" and [sorted(row.split()) for row in rows] == [["1", "2", "3"]] * 3


def test_check_gives_both_rates_on_labelled_examples(cli):
    Path("model.json").write_text(dumps(model_from_text({"x": ([2], 0, 5)}, ["x[0] < x[1]"])))
    labelled = {
        "solutions": [{"x": x} for x in ([0, 1], [1, 4], [2, 2])],
        "nonSolutions": [{"x": x} for x in ([3, 1], [1, 2])],
        "tests": [{"x": [5, 0]}],
    }
    Path("all.json").write_text(json.dumps(labelled))
    said = "Accepts 2 of 3 solutions (66.6%), and rejects 1 of 2 non-solutions (50%)."
    assert said in cli("check", "model.json", "all.json").out
    assert cli("check", "model.json", "all.json", "--json").json["rates"] == {
        "solutions": 3,
        "accepted": 2,
        "non_solutions": 2,
        "rejected": 1,
        "acceptance": 2 / 3,
        "rejection": 1 / 2,
    }
    Path("good.json").write_text(json.dumps({"solutions": labelled["solutions"]}))
    assert cli("check", "model.json", "good.json", "--json").json["rates"] is None
