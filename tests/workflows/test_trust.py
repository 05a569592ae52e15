"""What `learn` says of slips, of known rules, and of how far its model can be trusted."""

import json
from pathlib import Path

import numpy as np
import pytest

from modelgen.ir.build import model_from_text
from modelgen.ir.modelfile import dumps

QUICK = ("--no-prune", "--no-verify", "--jobs", 1)
DIFFERENT = "all_different(x[i] for i in range(n))"


def orders(count, n=7, seed=0):
    return np.random.default_rng(seed).permuted(np.tile(np.arange(1, n + 1), (count, 1)), axis=1)


def instance(name, rows, **data):
    path = Path(f"{name}.json")
    path.write_text(json.dumps({"inputData": data, "solutions": [{"x": x} for x in rows.tolist()]}))
    return path


def rosters(grids, codes):
    """A folder with a file for each grid [people, days]."""
    Path("past").mkdir()
    for number, grid in enumerate(grids, 1):
        lines = [["nurse", *map(str, range(1, grid.shape[1] + 1))]]
        lines += [[f"Nurse {k}", *(codes[v] for v in row)] for k, row in enumerate(grid, 1)]
        Path(f"past/plan{number:02}.csv").write_text("\n".join(map(",".join, lines)))
    return "past"


def staffed(count, days, seed=0):
    """Each day has two people on each of two shifts, and two off."""
    day = np.repeat([0, 1, 2], 2)[:, None]
    return np.random.default_rng(seed).permuted(np.tile(day, (count, 1, days)), axis=1)


@pytest.fixture
def year(cli):
    """Twelve months, with one person too few on E on two days."""
    grids = staffed(12, 30)
    for month, day in [(2, 4), (9, 20)]:
        grids[month, (grids[month, :, day] == 1).argmax(), day] = 0
    return rosters(grids, ["off", "E", "N"])


def test_a_rule_with_rare_slips_is_enforced_and_they_are_listed_by_place(cli, year):
    learned = cli("learn", year, *QUICK, "--json").json
    rule = next(r for r in learned["rules"] if r["sentence"] == "Each day has exactly 2 E.")
    assert (rule["tested"], rule["slips"]) == (360, 2)
    places = [(b["example"], b["where"]) for b in learned["broken_by"] if b["rule"] == rule["name"]]
    assert places == [("plan03", "day 5"), ("plan10", "day 21")]
    assert learned["set_aside"] == ["plan03", "plan10"]
    assert learned["trust"]["left_out"] == {"accepted": 10, "tried": 12}
    assert "holds on 358 of 360 days" in cli("show", "out").out


def test_tolerating_nothing_keeps_every_example_valid(cli, year):
    learned = cli("learn", year, "--tolerate", 0, *QUICK, "--json").json
    assert any(rule["slips"] == 2 for rule in learned["nearly"])
    assert learned["set_aside"] == [] and cli("check", "out", year).status == 0


@pytest.mark.parametrize(("count", "days"), [(3, 28), (12, 14), (40, 7)])
def test_clean_data_is_not_called_faulty_nor_an_exact_model_incomplete(cli, count, days):
    past = rosters(staffed(count, days, seed=count), ["off", "E", "N"])
    learned = cli("learn", past, *QUICK, "--json").json
    assert len(learned["rules"]) >= 2
    assert learned["nearly"] == learned["broken_by"] == learned["set_aside"] == []
    assert learned["trust"]["left_out"] == {"accepted": count, "tried": count}
    assert not learned["trust"]["incomplete"]


def test_a_model_that_lacks_something_is_called_incomplete(cli):
    grids = staffed(20, 14)
    repeats = np.random.default_rng(1).random((20, 1, 14)) < 0.5
    for day in range(1, 14):
        grids[..., day] = np.where(repeats[..., day], grids[..., day - 1], grids[..., day])
    assert "The model is incomplete" in cli("learn", rosters(grids, ["off", "E", "N"]), *QUICK).out
    trust = cli("show", "out", "--json").json["trust"]
    assert trust["incomplete"] and "in the model's own solutions" in trust["gaps"][0]


def test_data_that_no_rule_uses_is_named(cli):
    files = [instance(f"n{n}", orders(20, n), age=orders(1, n, 1)[0].tolist()) for n in (6, 8)]
    assert "No rule uses the data age." in cli("learn", *files, *QUICK).out
    assert cli("show", "out", "--json").json["trust"]["unused_data"] == ["age"]


@pytest.mark.parametrize(("sizes", "doubted"), [((10,), [10]), ((10, 13), [])])
def test_a_constant_is_in_doubt_until_a_second_size_shows_it(cli, sizes, doubted):
    files = [instance(f"n{n}", (orders(30, n) <= 3) * 1) for n in sizes]
    learned = cli("learn", *files, *QUICK, "--json").json
    (rule,) = learned["rules"]
    found = [(each["value"], each["rules"]) for each in learned["trust"]["one_size"]]
    assert found == [(size, [rule["name"]]) for size in doubted]


def test_what_known_rules_explain_is_not_learned_again(cli):
    past = instance("past", orders(40))
    assert cli("learn", past, *QUICK, "--json").json["rules"]
    pairs = "x[i] != x[j] for i in range(7) for j in range(i + 1, 7)"
    Path("known.json").write_text(dumps(model_from_text({"x": ([7], 1, 7)}, [pairs])))
    learned = cli("learn", past, "--known", "known.json", "-o", "joined", *QUICK, "--json").json
    assert [rule["text"] for rule in learned["rules"]] == [pairs]
    assert not learned["trust"]["incomplete"]


def test_known_rules_follow_each_instance_and_leave_the_rest_to_learn(cli):
    known = model_from_text({"x": (["n"], 1, "n")}, [DIFFERENT], {"n": 4})
    Path("known.json").write_text(dumps(known))
    rising = [rows[rows[:, 0] < rows[:, -1]] for rows in (orders(80, n) for n in (6, 7))]
    files = [instance(f"n{rows.shape[1]}", rows, n=rows.shape[1]) for rows in rising]
    learned = cli("learn", *files, "--known", "known.json", *QUICK, "--json").json
    assert len(learned["rules"]) == 2 and learned["set_aside"] == []
    assert cli("count", "out", "--set", "n=5", "--json").json["count"] == 120 // 2
