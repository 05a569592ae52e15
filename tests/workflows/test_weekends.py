"""A limit on weekends worked is an aggregate of aggregates, over the user's own calendar."""

import datetime

import numpy as np

MONDAY = datetime.date(2033, 1, 3)
MOST = 2


def weekends_worked(works, start):
    days = (MONDAY + datetime.timedelta(start + int(k)) for k in np.flatnonzero(works))
    return len({day.isocalendar().week for day in days if day.weekday() >= 5})


def plan(rng, start, length, worked):
    """A row of random days for each person, with a number of weekends that is in `worked`."""
    rows = [["Name", *(MONDAY + datetime.timedelta(start + k) for k in range(length))]]
    for person, wanted in enumerate(worked):
        works = rng.random(length) < 0.5
        while weekends_worked(works, start) not in wanted:
            works = rng.random(length) < 0.5
        rows.append([f"Person {'ABCDEFGH'[person]}", *np.where(works, "D", "off")])
    return rows


def test_weekends_worked_are_limited_in_a_longer_plan_for_more_people(cli, write, learn):
    rng, allowed = np.random.default_rng(0), range(MOST + 1)
    for number in range(12):
        write(f"past/{number}.csv", plan(rng, 28 * number, 28, [allowed] * 6))
    learn("past")
    assert len(cli("show", "out/model.json", "--json").json["rules"]) == 1
    # These start on each day of the week, so some start or end in the middle of a weekend.
    for start in range(400, 407):
        for last, status in ((allowed, 0), ([MOST + 1], 1)):
            write("new.csv", plan(rng, start, 35, [*[allowed] * 7, last]))
            assert cli("check", "out/model.json", "new.csv").status == status
