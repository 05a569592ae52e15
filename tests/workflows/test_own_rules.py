"""Rules that the user adds, weighs or knows beforehand, from their files to `check` and `solve`."""

import shutil
from itertools import permutations
from pathlib import Path

import cpmpy
import numpy as np
import pytest

from modelgen import InputError, LearnOptions, Model

QUICK = {"prune": False, "verify": False}


@pytest.fixture
def learned(desk, write, learn):
    """The desk's model in `out`. No rule uses the teams."""
    teams = [
        ["Name", "Team"],
        *([name, ("red", "blue")[k % 2]] for k, name in enumerate(desk.people)),
    ]
    write("teams.csv", teams)

    def again():
        return learn("past", "--data", "teams.csv", "--learner", "rules")

    again()
    assert "Team" not in Model.load("out").ir.names
    return again


def rule(name):
    return next(each for each in Model.load("out").ir.rules if each.name == name)


def test_a_rule_on_unused_data_is_tried_checked_and_solved(cli, desk, write, learned):
    ran = cli("add", "out", "No name whose Team is blue has M.", "--json")
    (added,) = ran.json["added"]
    blue = [row for k in range(20) for row in desk.plan(14 * k)[2::2]]
    assert (added["tested"], added["slips"]) == (840, sum(row.count("M") for row in blue))
    checked = cli("check", "out", "past/0.csv")
    assert checked.status == 1 and "No name whose Team is blue has M. (" in checked.out
    cli("solve", "out", "--given", write("next.csv", desk.blank(280)), "-o", "plan.csv")
    rows = [line.split(",") for line in Path("plan.csv").read_text().splitlines()[1:]]
    assert [row[0] for row in rows if "M" in row and row[0] in ("Bea", "Dot", "Fay")] == []
    assert sum(row.count("M") for row in rows) == 14


def test_examples_that_have_moved_can_be_named(cli, learned):
    shutil.move("past", "moved")
    assert "Not tried on past examples" in cli("add", "out", "Ali never has M.").out
    text = "grid[Team == red] != M"
    assert "--examples" in cli("add", "out", text).err
    assert (
        "broken in 20" in cli("add", "out", text, "--examples", "moved", "--data", "teams.csv").out
    )
    assert "past examples" in cli("add", "out", "Bea never has M.", "--dry-run").out
    assert [r.name for r in Model.load("out").rules if r.typed] == ["a1", "a2"]


def test_one_bad_line_adds_nothing(cli, write, learned):
    before = Path("out/model.json").read_text()
    ran = cli("add", "out", "--file", write("r.txt", "Ali never has M.\n\nAlli never has P.\n"))
    assert ran.status == 2 and "r.txt, line 3, character 1" in ran.err and "'Ali'" in ran.err
    assert Path("out/model.json").read_text() == before


def test_decisions_outlive_learning_with_a_new_code(cli, desk, write, learned):
    cli("add", "out", "Each name whose Team is red has at most 9 P.", "--name", "cap")
    cli("add", "out", "Ali never has P.", "--weight", "4")
    cli("add", "out", "minimize count(grid[Bea] == P)")
    cli("add", "out", "minimize count(grid[Cal] == P)")
    cli("weigh", "out", "a2", "7")
    cli("drop", "out", "a3")
    plan = desk.plan(280)
    write("past/20.csv", [[{"off": "Course"}.get(c, c) for c in row] for row in plan])
    learned()
    assert Model.load("out").ir.labels["grid"] == ("off", "Course", "M", "P")
    assert [(r.status, r.weight) for r in map(rule, ("cap", "a1", "a2", "a3"))] == [
        ("enforced", 0), ("soft", 4), ("soft", 7), ("dropped", 1),
    ]  # fmt: skip
    assert "== 'P'" in cli("show", "out", "--json").json["rules"][-1]["text"]
    assert not list(Path("out").glob("*.bak*"))
    cli("confirm", "out", "a1", "a3")
    assert (rule("a1").status, rule("a3").status) == ("enforced", "soft")


def test_a_learned_rule_can_be_made_soft_and_stays_so(cli, learned):
    (name,) = (r.name for r in Model.load("out").rules if r.sentence == "Eve never has M.")
    cli("weigh", "out", name, "5")
    cli("drop", "out", name)
    learned()
    cli("confirm", "out", name)
    learned()
    assert (rule(name).status, rule(name).weight, rule(name).sentence) == (
        "soft",
        5,
        "Eve never has M.",
    )


def test_a_dropped_bound_leaves_the_added_one_alone(cli, write, learn, learned):
    (name,) = (r.name for r in Model.load("out").rules if r.sentence == "Each day has exactly 1 M.")
    cli("drop", "out", name)
    learn("past", "--known", write("rules.txt", "Each day has 1 or 2 M."), "--learner", "rules")
    assert [r.status for r in Model.load("out").ir.rules if r.typed] == ["enforced"]


def test_a_rule_that_the_model_has_is_not_added_twice(cli, learned):
    count = len(Model.load("out").ir.rules)
    cli("add", "out", "Eve never has M.")
    assert len(Model.load("out").ir.rules) == count
    assert "also bounded by" in cli("add", "out", "Each day has at most 2 M.").out


def test_pruning_leaves_added_rules_alone(cli, latin):
    cli("add", latin, "g[1, 0] != g[1, 1]")
    pruned = cli("prune", latin, "--json").json
    assert [r["name"] for r in pruned["rules"]] == ["r1", "r2", "a1"]


def test_known_rules_come_from_a_text_file(cli, desk, write, learn):
    write("rules.txt", "# Agreed\nEach name has at most 12 P.\nweight 2: Ali never has M.\n")
    learn("past", "--known", "rules.txt", "--learner", "rules")
    own = [(r.sentence, r.status) for r in Model.load("out").ir.rules if r.typed]
    assert own == [("Each name has at most 12 P.", "enforced"), ("Ali never has M.", "soft")]
    learn(
        "past", "--known", write("rules.txt", "Each name has at most 13 P."), "--learner", "rules"
    )
    assert [r.sentence for r in Model.load("out").ir.rules if r.typed] == [
        "Each name has at most 13 P."
    ]
    ran = cli("learn", "past", "--known", write("bad.txt", "Each nme has 1 P."))
    assert ran.status == 2 and "bad.txt, line 1, character 6" in ran.err


def test_known_takes_text_a_model_or_a_cpmpy_model():
    examples = {"x": np.array([p for p in permutations(range(5)) if p[0] < p[4]][::6])}
    x = cpmpy.intvar(0, 4, shape=5, name="x")
    texts = ["all_different(x)", "x[0] < x[-1]"]
    blank = Model.learn(examples, LearnOptions(**QUICK), jobs=1)
    model = blank.drop(*(each.name for each in blank.ir.rules)).add(*texts)
    for known in ("\n".join(texts), texts, model, cpmpy.Model(cpmpy.AllDifferent(x), x[0] < x[4])):
        learned = Model.learn(examples, LearnOptions(known=known, **QUICK), jobs=1)
        assert all(implied for _, implied in model.diff(learned).first.rules)
    with pytest.raises(InputError, match="known takes a text"):
        Model.learn(examples, LearnOptions(known=3))


def test_export_returns_text_without_a_folder(cli, latin):
    texts = Model.load(latin).export("minizinc")
    assert "all_different" in texts["model.mzn"]
    assert not Path("out").exists()
