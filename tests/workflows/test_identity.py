"""Rules stay with people, weekdays and sizes, not with positions."""

import csv
import json
import random
from pathlib import Path


def columns(path):
    """For each date of a written plan, the code of each person."""
    head, *rows = csv.reader(Path(path).read_text().splitlines())
    return {day: {row[0]: row[k] for row in rows} for k, day in enumerate(head) if k}


def test_a_rule_stays_with_its_person(cli, learn, write, desk):
    assert "Eve never has M." in learn("past").out
    for people in (("Abe", *desk.people), desk.people[2:]):
        assert cli("check", "out", write("ok.csv", desk.plan(700, people=people))).status == 0
        for name in ("Dot", "Eve", "Fay"):
            given = desk.blank(700, people=people)
            given[1 + people.index(name)][1] = "M"
            ran = cli("solve", "out", "--given", write("given.csv", given))
            assert ran.status == (name == "Eve"), ran.out


def test_a_rule_lapses_when_its_person_leaves(cli, learn, write, desk):
    learn("past")
    given = desk.blank(700, 6, [name for name in desk.people if name != "Eve"])
    for k, row in enumerate(given[1:], 1):
        row[k] = "M"
    assert cli("solve", "out", "--given", write("given.csv", given)).status == 0


def test_weekend_cover_falls_on_weekends(cli, learn, write, desk):
    assert "At weekends, each day has exactly 1 P." in learn("past").out
    given = write("given.csv", desk.blank(703, 31))
    assert cli("solve", "out", "--given", given, "-o", "plan.csv").status == 0
    phones = [list(day.values()).count("P") for day in columns("plan.csv").values()]
    assert phones == [3 if date.weekday() < 5 else 1 for date in desk.dates(703, 31)]


def test_names_in_the_cells_come_and_go(cli, learn, write, desk):
    def rota(start, people):
        rng = random.Random(start)
        rows = [[date, *rng.sample(people, 2)] for date in desk.dates(start, 28)]
        return [["Date", "Lead", "Backup"], *rows]

    people = [f"Vet {letter}" for letter in "ABCDEFGH"]
    for month in range(8):
        write(f"rotas/{month}.csv", rota(28 * month, people))
    assert "grid holds a member of" in learn("rotas").out
    later = rota(400, [*people[1:], "Vet Z"])
    assert cli("check", "out", write("ok.csv", later)).status == 0
    later[3][1:] = ["Vet Z", "Vet Z"]
    assert cli("check", "out", write("twice.csv", later)).status == 1


def test_sizes_come_from_the_data(cli, learn, write, packings):
    learn(packings)
    (result,) = cli("solve", "out", "--instance", "next.dzn", "--json").json["results"]
    assert (result["status"], result["objective"]) == ("optimal", [13])


def test_data_that_varied_is_never_reused(cli, learn, write, packings):
    learn(packings)
    ran = cli("check", "out", write("a.dzn", f"pick = {json.dumps([False] * 8)};"))
    assert ran.status == 2 and "differs between instances" in ran.err


def test_a_number_seen_at_one_size_is_said_to_be(cli, learn, write):
    rng = random.Random(1)
    halves = [{"x": rng.sample([0, 1] * 6, 12)} for _ in range(60)]
    learn(write("past.json", json.dumps(halves)))
    assert "seen only at n = 12" in cli("solve", "out", "--set", "n=24").out
    assert "seen only" not in cli("solve", "out").out
