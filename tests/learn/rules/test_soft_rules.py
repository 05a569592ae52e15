"""Soft rules, learned from plans that a simulated planner made."""

import csv
import datetime
import itertools
import math

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from modelgen import LearnOptions, Model, ReadOptions, doctor
from modelgen.ir import evaluate
from modelgen.ir.nodes import names
from modelgen.ir.problem import Problem

QUICK = LearnOptions(prune=False, verify=False)
STAFF = ["Ada", "Ben", "Cai", "Dev", "Eva", "Fay", "Gus", "Hal"]
DAY = ["D"] * 3 + ["N"] * 2 + ["off"] * 2


def write(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def rotas(folder, cost, weeks=24):
    """Each day is drawn on its own, as likely as exp(-cost). Somebody is away each week."""
    rng = np.random.default_rng(0)
    columns = sorted(set(itertools.permutations(DAY)))
    for week in range(weeks):
        staff = [name for name in STAFF if name != STAFF[2 + week % 6]]
        days = [datetime.date(2026, 1, 5) + datetime.timedelta(7 * week + k) for k in range(7)]
        chosen = []
        for day in days:
            odds = np.exp([-cost(dict(zip(staff, each, strict=True)), day) for each in columns])
            chosen.append(columns[rng.choice(len(columns), p=odds / odds.sum())])
        write(folder / f"week{week:02}.csv", [["Name", *days], *zip(staff, *chosen, strict=True)])
    return folder


def soft(model):
    return {rule.sentence: rule for rule in model.ir.rules if rule.status == "soft"}


@pytest.fixture(scope="module")
def picky(tmp_path_factory):
    def cost(shifts, day):
        return 1.5 * (shifts["Ada"] == "N") + 3 * (shifts["Ben"] != "off" and day.weekday() == 2)

    folder = rotas(tmp_path_factory.mktemp("picky"), cost)
    return folder, Model.learn(folder, QUICK, jobs=1)


def test_what_people_avoid_is_found_by_name_and_weighed(picky):
    rules = soft(picky[1])
    assert set(rules) == {"Ada avoids N.", "On Wed, Ben prefers off."}
    assert 1.2 < rules["On Wed, Ben prefers off."].weight / rules["Ada avoids N."].weight < 4
    assert rules["Ada avoids N."].evidence.tested == 24 * 7


def test_a_new_plan_follows_them_wherever_the_rows_stand(picky, tmp_path):
    days = [datetime.date(2026, 9, 7) + datetime.timedelta(k) for k in range(14)]
    staff = ["Newcomer", "Cai", "Ben", "Dev", "Eva", "Fay", "Ada"]
    write(tmp_path / "next.csv", [["Name", *days], *([name, *"?" * 14] for name in staff)])
    picky[1].solve(tmp_path / "next.csv").save(tmp_path / "plan.csv")
    with (tmp_path / "plan.csv").open() as file:
        plan = {row[0]: row[1:] for row in csv.reader(file)}
    assert "N" not in plan["Ada"]
    assert plan["Ben"][2] == plan["Ben"][9] == "off"


def test_the_rules_learner_alone_gives_none(picky):
    options = LearnOptions("rules", prune=False, verify=False)
    assert not soft(Model.learn(picky[0], options, jobs=1))


def test_uniform_solutions_give_none(tmp_path):
    assert not soft(Model.learn(rotas(tmp_path, lambda shifts, day: 0), QUICK, jobs=1))


def length(points):
    return sum(itertools.starmap(math.dist, itertools.pairwise([*points, points[0]])))


def tours(folder, depot):
    """The shortest round trips: one a day, or one for each of two vans from a depot."""
    rng = np.random.default_rng(1)

    def routes(way):
        return {"Red": way[:3], "Blue": way[3:]} if depot else {"": way}

    def total(way):
        return sum(length([*depot, *route]) for route in routes(way).values())

    for day in range(15):
        points = [tuple(point) for point in rng.integers(0, 40, (6 + day % 2, 2)).tolist()]
        best = routes(min(itertools.permutations(points), key=total))
        calls = {p: [k + 1, van] for van, route in best.items() for k, p in enumerate(route)}
        rows = [["Place", "East", "North", "Call", "Van"]] + [["Yard", *p, "", ""] for p in depot]
        rows += [[f"Shop {day}-{k}", *p, *calls[p]] for k, p in enumerate(points)]
        write(folder / f"day{day:02}.csv", [row if depot else row[:-1] for row in rows])
    reading = ReadOptions(decide=("Call", "Van") if depot else ("Call",))
    return Model.learn(folder, QUICK, reading=reading, jobs=1)


def test_a_short_round_trip_is_found_from_places_alone(tmp_path):
    model = tours(tmp_path, [])
    ((sentence, rule),) = soft(model).items()
    assert sentence.endswith("between the places (East, North) and back to the first.")
    problem = Problem(model.ir)
    points = list(zip(*(problem.values[name].tolist() for name in ("East", "North")), strict=True))
    in_turn = np.arange(1, len(points) + 1)[None]
    tenths = evaluate.evaluate(problem, rule.expr, in_turn, rule.over).sum()
    assert tenths / 10 == pytest.approx(length(points), abs=0.5)
    assert not model.ir.trust.gaps


def test_every_back_end_finds_the_same_shortest_route(tmp_path):
    model = tours(tmp_path, [])
    places = [["Place", "East", "North", "Call"], ["A", 0, 0, ""], ["B", 3, 4, ""]]
    write(tmp_path / "next.txt", [*places, ["C", 3, 0, ""], ["D", 0, 4, ""]])
    ready = (each["backend"] for each in doctor().as_json()["backends"] if each["available"])
    for backend in (name for name in ready if ":" not in name):
        solved = model.solve(tmp_path / "next.txt", backend=backend).as_json()
        assert solved["results"][0]["objective"] == [140], backend


def test_a_row_with_no_decisions_can_be_the_depot(tmp_path):
    assert (
        "Keep the routes short, in straight lines between the places (East, North),"
        " from (Yard East, Yard North) and back."
    ) in soft(tours(tmp_path, [(5, 30)]))


def test_jobs_go_to_whoever_is_near_and_coordinates_bound_nothing(tmp_path):
    rng = np.random.default_rng(0)
    homes = {name: rng.integers(0, 50, 2).tolist() for name in STAFF[:4]}
    write(tmp_path / "homes.csv", [["Fitter", "U", "V"], *([k, *v] for k, v in homes.items())])
    slots, past = list(homes) * 3, tmp_path / "past"
    past.mkdir()
    for week in range(25):
        jobs = rng.integers(0, 50, (9 + week % 4, 2)).tolist()
        chosen = linear_sum_assignment([[math.dist(p, homes[k]) for k in slots] for p in jobs])[1]
        rows = ([f"J{week}-{k}", *jobs[k], slots[slot]] for k, slot in enumerate(chosen))
        write(past / f"{week}.csv", [["Job", "X", "Y", "Fitter"], *rows])
    reading = ReadOptions(decide=("Fitter",), data=(tmp_path / "homes.csv",))
    model = Model.learn(past, QUICK, reading=reading, jobs=1)
    assert list(soft(model)) == ["Keep the straight lines from (X, Y) to the chosen (U, V) short."]
    assert [rule.sentence for rule in model.ir.enforced] == ["Each fitter appears at most 3 times."]


def test_lateness_is_found_in_schedules_with_no_gaps(tmp_path):
    rng = np.random.default_rng(0)
    for week in range(30):
        hours = rng.integers(1, 7, 6)
        due = rng.integers(3, hours.sum(), 6)
        orders = rng.permutation(list(itertools.permutations(range(6))))
        late = np.maximum(hours[orders].cumsum(axis=1) - due[orders], 0).sum(axis=1)
        order, start = orders[late.argmin()], np.zeros(6, int)
        start[order] = hours[order].cumsum() - hours[order]
        rows = ([f"T{week}-{k}", hours[k], due[k], start[k]] for k in range(6))
        write(tmp_path / f"{week}.csv", [["Task", "Hours", "Due", "Start"], *rows])
    model = Model.learn(tmp_path, QUICK, reading=ReadOptions(decide=("Start",)), jobs=1)
    (sentence,) = soft(model)
    assert sentence.endswith("any excess of (Start[task] + Hours[task]) over Due[task].")


def test_no_preference_takes_bare_numbers_for_positions(tmp_path):
    """New data may name a position that is not there, and `check` would then fail on it."""
    rng = np.random.default_rng(0)
    for number in range(20):
        lucky, x = rng.choice(10, 4, replace=False), rng.integers(0, 3, (10, 10))
        x[:, lucky] *= rng.random((10, 4)) < 0.5
        (tmp_path / f"{number}/solutions").mkdir(parents=True)
        (tmp_path / f"{number}/data.dzn").write_text(f"lucky = {(lucky + 1).tolist()};")
        printed = (f"x = {row};\n----------\n" for row in x.tolist())
        (tmp_path / f"{number}/solutions/all.dzn").write_text("".join(printed))
    rules = soft(Model.learn(tmp_path, QUICK, jobs=1)).values()
    assert not any("lucky" in names(rule.expr) for rule in rules)
