"""Repairs, the nearest plan, and what a plan pays."""

import json
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from modelgen import InputError, Model
from modelgen.ir.build import model_from_text
from modelgen.ir.model import Binding, Evidence, Rule
from modelgen.ir.nodes import Const
from modelgen.ir.parse import parse, parse_generator
from modelgen.ir.schema import Axis, Set, Type

CELLS = "for p in range(n_person) for d in range(n_day"
REST = f"not (grid[p, d] == 'N' and grid[p, d + 1] == 'D') {CELLS} - 1)"
NIGHT, DAY = (
    f"sum(grid[p, d] == '{code}' for p in range(n_person)) == 1 for d in range(n_day)"
    for code in "ND"
)
DAILY = parse_generator("for d in range(n_day)")
SURE, UNSURE = ({"evidence": Evidence(9, chance, tested=900)} for chance in (-20.0, -1.0))


def dislikes(person, weight):
    return weight, f"grid[{person}, d] != 'off' for d in range(n_day) if n_person > {person}"


@pytest.mark.parametrize(("weights", "called"), [((1, 2), "Cal"), ((2, 1), "Dee")])
def test_repair_makes_the_fewest_changes_and_of_those_the_cheapest(cli, roster, weights, called):
    roster.model([REST, NIGHT, DAY], list(map(dislikes, (2, 3), weights))).save("model.json")
    plan = {"Ann": "NANN", "Bob": "DDDD", "Cal": "....", "Dee": "...."}
    ran = cli("repair", "model.json", roster.file("sick", 0, **plan), "-o", "mended.csv")
    assert ran.status == 0
    assert f"sick: 1 change, proved the fewest.\n  {called}, 2033-01-04: off -> N\n" in ran.out
    assert roster.rows("mended.csv") == plan | {called: ".N.."}


def test_repair_leaves_the_past_alone_and_heeds_the_plan_before(roster):
    model, plan = roster.model([REST, NIGHT]), roster.file("p", 2, Ann="ND.", Bob=".NN", Cal="...")
    assert model.repair(plan, start="6 Jan 2033").changes == [[("Ann, 2033-01-06", "D", "off")]]
    plan, after = roster.file("p", 2, Ann="D.", Bob="NN"), roster.file("old", 0, Ann="NN", Bob="..")
    assert (model.repair(plan).changes, len(model.repair(plan, after=after).changes[0])) == (
        [[]],
        1,
    )


def test_a_breach_in_the_past_is_named_and_the_rest_is_mended(roster):
    plan = roster.file("p", 0, Ann="NDA", Bob=".N.")
    repaired = roster.model([(REST, SURE), (NIGHT, SURE)]).repair(plan, start="2033-01-05")
    assert not repaired.ok and repaired.changes == [[("Bob, 2033-01-05", "off", "N")]]
    assert [v["rule"] for v in repaired.as_json()["results"][0]["nearest"]["violations"]] == ["r1"]


@pytest.mark.parametrize("start", ["2033-02-01", "soon"])
def test_a_start_outside_the_plan_is_refused(roster, start):
    with pytest.raises(InputError, match="runs from 2033-01-03 to 2033-01-04"):
        roster.model([REST]).repair(roster.file("p", 0, Ann="ND"), start=start)


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_a_repaired_list_loses_the_rows_that_were_moved(write, suffix):
    rules = ["sum(x[d, p] for p in range(2)) == 1 for d in range(3)", "x[1, 0] == 0"]
    base, days = model_from_text({"x": ([3, 2], 0, 1)}, rules), ("Mon", "Tue", "Wed")
    (x,) = base.variables
    model = replace(
        base,
        variables=(replace(x, axes=(Axis("day"), Axis("who", False))),),
        sets=(Set("day", x.shape[0], "weekday"), Set("who", x.shape[1], "name")),
        instances=(Binding("stored", {}, {"day": days, "who": ("Ann", "Bob")}),),
        reading={"layout": "tuples", "header": True, "axes": ["day", "who"]},
    )
    rows = list(zip(days, ("Ann", "Ann", "Bob"), strict=True))
    records = json.dumps([{"day": day, "who": who} for day, who in rows])
    plan = write(f"p.{suffix}", records if suffix == "json" else [("day", "who"), *rows])
    Model(model).repair(plan).save(f"mended.{suffix}")
    text = Path(f"mended.{suffix}").read_text()
    assert (text.count("Ann"), text.count("Bob"), "null" in text) == (1, 2, False)
    assert Model(model).check(f"mended.{suffix}").ok


@pytest.mark.parametrize(
    ("night", "day", "code"),
    [(SURE, UNSURE, "N"), (UNSURE, SURE, "D"), (UNSURE | {"by": "user"}, SURE, "N")],
)
def test_with_no_solution_the_least_certain_rule_gives_way(cli, roster, night, day, code):
    roster.model([(NIGHT, night), (DAY, day)]).save("model.json")
    given = roster.file("next", 0, Ann="?N", Bob="A?")
    ran = cli("solve", "model.json", "--given", given, "-o", "near.csv")
    assert ran.status == 1 and "There is no solution" in ran.out and "NOT valid" in ran.out
    assert roster.rows("near.csv") == {"Ann": f"{code}N", "Bob": "AD"}


def test_a_shortage_is_spread(roster):
    cover = parse("sum(grid[p, d] == 2 for p in range(n_person))", over=DAILY)
    most = "sum(grid[p, d] == 'N' for d in range(n_day)) <= 1 for p in range(n_person)"
    base = roster.model([most]).ir
    rule = Rule(cover, DAILY, Const(2), name="cover", **SURE)
    solved = Model(replace(base, rules=(*base.rules, rule))).solve(
        roster.file("next", 0, Ann="??", Bob="??")
    )
    assert [v["found"] for v in solved.as_json()["results"][0]["nearest"]["violations"]] == [1, 1]


def test_your_own_rules_never_give_way(cli, roster):
    roster.model([(rule, SURE | {"by": "user"}) for rule in (NIGHT, DAY)]).save("model.json")
    ran = cli("solve", "model.json", "--given", roster.file("next", 0, Ann="??"), "-o", "near.csv")
    assert ran.status == 1 and not Path("near.csv").exists()


def test_check_says_what_a_plan_pays(roster):
    model = roster.model([], [dislikes(0, 2), dislikes(1, 5)])
    checked = model.check(roster.file("p", 0, Ann="DD.", Bob="..N"))
    assert [(p.rule, p.amount, p.cost) for p in checked.penalties[0]] == [
        ("s2", 1, 5),
        ("s1", 2, 4),
    ]
    assert "It pays 9 to the soft rules:" in str(checked)


def test_the_objective_is_what_the_plan_pays_whatever_the_unit_of_its_data():
    base = model_from_text({"x": ([], 1, 2)}, data={"hours": 75})
    hours = replace(base.parameters[0], type=Type(places=1))
    short = Rule(parse("hours * x"), lb=None, name="s1", status="soft", weight=2)
    (result,) = (
        Model(replace(base, parameters=(hours,), rules=(short,))).solve().as_json()["results"]
    )
    assert result["objective"] == [result["penalties"][0][0]["cost"]] == [150]


def test_ctrl_c_takes_the_best_plan_so_far():
    costs = np.random.default_rng(0).integers(-9, 10, (80, 80))
    goal = "sum(c[i, j] * (x[i] == x[j]) for i in range(80) for j in range(i))"
    model = Model(model_from_text({"x": ([80], 0, 1)}, data={"c": costs}, minimize=goal))
    told = []

    def press_once(step):
        told.append(step)
        if len(told) == 1:
            signal.raise_signal(signal.SIGINT)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        solved = model.solve(time_limit=60, progress=press_once)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert solved.ok and told[0].startswith("Best so far")
    assert solved.completions[0].status == "feasible" and "You stopped" in solved.notes[0]
