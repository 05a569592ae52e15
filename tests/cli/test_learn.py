import json
import shutil
from itertools import permutations
from pathlib import Path

import pytest

from modelgen.ir.build import model_from_text
from modelgen.ir.modelfile import dumps

QUICK = ("--no-prune", "--no-verify", "--jobs", 1, "--json")


def sentences(ran, key="rules"):
    return {rule["sentence"] for rule in ran.json[key]}


@pytest.fixture
def spoilt(root, tmp_path):
    """The sample rosters, and one that breaks a rule."""
    folder = shutil.copytree(root / "tests/fortnights/past", tmp_path / "rosters")
    shutil.copy(root / "tests/fortnights/draft.csv", folder)
    return folder


def test_one_bad_example_is_named_with_its_cells(cli, spoilt):
    ran = cli("learn", spoilt, "--tolerate", 0, *QUICK)
    assert "No nurse has N followed by E." in sentences(ran, "nearly") - sentences(ran)
    assert any(
        "draft" in breach["example"] and breach["where"].startswith("Nurse 4, ")
        for breach in ran.json["broken_by"]
    )


@pytest.mark.parametrize("options", [(), ("--tolerate", "5%")])
def test_tolerating_it_gives_the_clean_model(cli, spoilt, ward, options):
    ran = cli("learn", spoilt, *options, *QUICK)
    assert sentences(ran) == sentences(cli("show", ward, "--json"))
    assert (
        [name for name in ran.json["set_aside"] if "draft" in name] == ran.json["set_aside"] != []
    )


def test_non_solutions_that_are_still_accepted_are_reported(cli):
    solutions = [{"x": [a, b]} for a in range(4) for b in range(4) if a != b]
    instance = {
        "formatTemplate": {"x": [{"low": 0, "high": 3}] * 2},
        "solutions": solutions,
        "nonSolutions": [{"x": [1, 1]}, solutions[0]],
    }
    Path("pairs.json").write_text(json.dumps(instance))
    ran = cli("learn", "pairs.json", "--grammar", "count-cp", *QUICK)
    assert ran.json["accepted_non_solutions"] == ["non-solution 2 of pairs"]


def test_a_missing_solver_is_stood_in_for(cli, root, monkeypatch):
    monkeypatch.setenv("PATH", "")
    ran = cli("learn", root / "samples/queens", "--emit", "xcsp3", "--jobs", 1, "--json")
    assert ran.status == 0 and len(ran.json["rules"]) == 3
    assert [(v["backend"], v["ok"]) for v in ran.json["verification"]] == [("cpmpy", True)]
    assert len(ran.json["unchecked"]) == 1 and list(Path("out").glob("*.xml"))


def test_a_passed_time_limit_still_gives_a_sound_model(cli, root):
    examples = root / "samples/queens"
    ran = cli("learn", examples, "--time-limit", 1e-6, "--jobs", 1, "--json")
    assert ran.status == 0 and ran.json["timed_out"]
    assert cli("check", "out", examples).status == 0


def test_a_failed_run_leaves_the_earlier_output_whole(cli, root):
    line = ("learn", root / "samples/queens", "--emit", "minizinc", *QUICK)
    cli(*line)
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    Path("mine/minizinc").mkdir(parents=True)
    Path("mine/minizinc/model.mzn.j2").write_text("{% broken")
    assert cli(*line, "--grammar", "count-cp", "--templates", "mine").status == 2
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_known_constraints_may_have_variables_that_the_examples_lack(cli):
    rules = ["a + b == spare", "spare != 2"]
    known = model_from_text({name: ([], 0, 2) for name in ("a", "b", "spare")}, rules)
    Path("known.json").write_text(dumps(known))
    Path("rows.csv").write_text("a,b\n" + "0,0\n0,1\n1,0\n" * 10)
    ran = cli("learn", "rows.csv", "--learner", "costs", "--known", "known.json", "-j", 1, "--json")
    assert (ran.status, ran.json["set_aside"]) == (0, [])

    Path("new.csv").write_text("a,b\n1,0\n1,1\n")
    results = cli("check", "out", "new.csv", "--json").json["results"]
    assert [result["valid"] for result in results] == [True, False]
    Path("new.csv").write_text("a,b\n1,0\n1,?\n")
    assert "'b' has no value" in cli("check", "out", "new.csv").err


def test_instance_files_may_share_a_name(cli):
    for size in (2, 3):
        solutions = [{"x": list(order)} for order in permutations(range(size))]
        template = {"x": [{"low": 0, "high": size - 1}] * size}
        Path(str(size)).mkdir()
        Path(f"{size}/a.json").write_text(
            json.dumps({"formatTemplate": template, "solutions": solutions})
        )
    ran = cli("learn", "2", "3", "--grammar", "count-cp", *QUICK)
    assert (ran.status, ran.json["set_aside"]) == (0, [])
    assert cli("check", "out", "2", "3").status == 0


def test_learning_twice_into_the_folder_of_examples_reads_only_the_examples(cli, root):
    shutil.copytree(root / "samples/queens", "queens")
    line = ("learn", "queens", "-o", "queens", "--emit", "minizinc", "--no-prune", "--no-verify")
    first, second = cli(*line), cli(*line)
    assert (first.status, second.out) == (0, first.out)
    assert "this is a model" in cli("learn", "queens/model.json").err
