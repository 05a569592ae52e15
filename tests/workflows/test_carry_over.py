"""`--after`: what the last days of one plan ask of the first days of the next."""

import itertools

import pytest

from modelgen import InputError

DAYS = "for p in range(n_person) for d in range(n_day"
REST = f"not (grid[p, d] == 'N' and grid[p, d + 1] == 'D') {DAYS} - 1)"
WINDOW = f"sum(grid[p, e] != 'off' for e in range(d, d + 4)) <= 3 {DAYS} - 3)"
WEEKLY = (
    "sum(grid[p, d] == 'N' for d in range(n_day) if week[d] == w) <= 2"
    " for p in range(n_person) for w in range(max(week[d] for d in range(n_day)) + 1)"
)
TOTAL = "sum(grid[p, d] == 'N' for d in range(n_day)) <= 2 for p in range(n_person)"
WEEKENDS = (
    "sum(grid[p, d] == 'N' for d in range(n_day) if weekday[d] >= 5) <= 1 for p in range(n_person)"
)
ROUND = f"not (grid[p, d] == 'N' and grid[p, mod(d + 1, n_day)] == 'N') {DAYS})"
PAIRS = (
    "grid[p, 2 * k] == grid[p, 2 * k + 1] for p in range(n_person) for k in range(div(n_day, 2))"
)


@pytest.mark.parametrize(
    ("rule", "before", "plan", "valid"),
    [
        (REST, "....N", "D....", False),
        (REST, "...N.", "D....", True),
        (REST, "ND...", ".....", True),
        (WINDOW, "...DD", "DD...", False),
        (WINDOW, "...DD", "D.D..", True),
        (WINDOW, "DD", "DD.", False),
        (WEEKLY, "..........NN", ".N...", False),
        (WEEKLY, "..........NN", "..NN.", True),
        (TOTAL, "...NN", "NN...", True),
        (WEEKENDS, ".....N", "N.......", True),
        (ROUND, "N....", "....N", True),
        (PAIRS, "....D", "NN..", True),
    ],
)
def test_rules_on_a_bounded_stretch_carry_over(roster, rule, before, plan, valid):
    model, after = roster.model([rule]), roster.file("old", 0, Ann=before)
    new = roster.file("new", len(before), Ann=plan)
    assert model.check(new).ok
    assert model.check(new, after=after).ok == valid


def test_two_plans_are_valid_just_when_they_are_as_one(roster):
    model, before = roster.model([REST, WINDOW]), "..DN"
    after = roster.file("old", 0, Ann=before)
    for plan in map("".join, itertools.product(".DN", repeat=3)):
        whole = model.check(roster.file("both", 0, Ann=before + plan))
        assert model.check(roster.file("new", 4, Ann=plan), after=after).ok == whole.ok


def test_people_are_matched_by_name(roster):
    after = roster.file("old", 0, Ann="..N", Bob="..N", Dee="...")
    new = roster.file("new", 3, Dee="D..", Cal="D..", Bob="D..")
    checked = roster.model([REST]).check(new, after=after)
    assert [(v.rule, v.where) for v in checked.violations[0]] == [("r1", "Bob, 2033-01-06")]
    assert checked.notes == ("r1 carried over from old.",)


def test_solve_obeys_and_pays_across_the_turn(roster):
    works = f"grid[p, d] != 'off' {DAYS})"
    model = roster.model([REST, works], [(1, f"grid[p, d] != grid[p, d + 1] {DAYS} - 1)")])
    after = roster.file("old", 0, Ann="DDN", Bob="DDD")
    solved = model.solve(roster.file("new", 3, Ann="???", Bob="???"), after=after)
    assert solved.solutions == [{"grid": [["N"] * 3, ["D"] * 3]}]


@pytest.mark.parametrize("start", [0, 6, 8, 14])
def test_a_plan_that_does_not_come_just_before_is_refused(roster, start):
    after, new = roster.file("old", 0, Ann="." * 7), roster.file("new", start, Ann="." * 7)
    with pytest.raises(InputError, match="old ends on 2033-01-09, and new starts on"):
        roster.model([REST]).check(new, after=after)


def test_monday_follows_friday_in_plans_of_working_days(roster, cli):
    roster.model([REST]).save("model.json")
    after, new = roster.file("old", 0, Ann="....N"), roster.file("new", 7, Ann="D....")
    assert cli("check", "model.json", new, "--after", after).status == 1
