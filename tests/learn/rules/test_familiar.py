"""Plans that a greedy planner made under stated rules: those rules come back, and no others."""

import csv
import datetime
import itertools
from collections import Counter, defaultdict
from random import Random

import openpyxl
import pytest

from modelgen import LearnOptions, Model, ReadOptions

DAY = datetime.timedelta(1)
MONDAY = datetime.date(2026, 1, 5)


def write(path, rows):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def learned(folder, **reading):
    options = LearnOptions(learner="rules", prune=False, verify=False)
    return Model.learn(folder, options, reading=ReadOptions(**reading), jobs=1)


def said(model):
    return {rule.sentence for rule in model.ir.enforced if rule.by == "learner"}


def greedy(keys, options, allowed):
    """Each key takes its first option that is allowed. One that has none is left out."""
    plan = {}
    for key in keys:
        for option in options():
            plan[key] = option
            if allowed(plan, key):
                break
        else:
            del plan[key]
    return plan


def clock(minutes):
    return f"{minutes // 60:02}:{minutes % 60:02}"


def test_bookings_fit_their_rooms_and_keep_apart_on_each_date(tmp_path):
    rng = Random(1)
    rooms = {"Oak": (60, "yes"), "Elm": (20, "yes"), "Ash": (20, "no"), "Yew": (8, "no")}
    data = write(
        tmp_path / "rooms.csv", [("Room", "Seats", "Screen"), *((k, *v) for k, v in rooms.items())]
    )

    def allowed(plan, new):
        date, start, end, people, slides = new
        seats, screen = rooms[plan[new]]
        others = (b for b in plan if b != new and (b[0], plan[b]) == (date, plan[new]))
        clear = all(end + 15 <= b[1] or b[2] + 15 <= start for b in others)
        return clear and people <= seats and (slides, screen) != ("yes", "no")

    for week in range(14):
        asked = []
        for day in sorted(list(range(4)) * 10):
            date, start = MONDAY + (7 * week + day) * DAY, rng.randrange(480, 960, 15)
            end, people = start + rng.choice([45, 90]), rng.choice([4, 8, 12, 20, 45])
            asked.append((date, start, end, people, rng.choice(["yes", "no"])))
        plan = greedy(asked, lambda: rng.sample(list(rooms), 4), allowed)
        rows = [
            (f"B{week}-{k}", date, clock(start), clock(end), *rest, room)
            for k, ((date, start, end, *rest), room) in enumerate(plan.items())
        ]
        header = "Booking", "Date", "From", "To", "People", "Slides", "Room"
        write(tmp_path / "past" / f"{week}.csv", [header, *rows])
    model = learned(tmp_path / "past", decide=["Room"], data=[data])
    assert said(model) == {
        "Where Slides is yes, the Room's Screen is yes.",
        "For each booking, People is at most the Room's Seats.",
        "The bookings with the same Room and Date are at least 15 apart,"
        " each lasting from From to To.",
    }
    model.save(tmp_path / "model.json")
    assert Model.load(tmp_path / "model.json").check(tmp_path / "past" / "0.csv").as_json()["valid"]


def test_a_list_of_duties_on_weekdays_has_its_spells_rests_and_people(tmp_path):
    rng, people = Random(2), ["Ada", "Ben", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy"]

    def allowed(plan, new):
        (day, shift, _), who = new, plan[new]
        own = [key for key in plan if plan[key] == who]
        mates = {plan[key] for key in plan if key[:2] == new[:2]}
        return not (
            sum(key[0] == day for key in own) > 1
            or (shift == "Early" and any(key[:2] == (day - DAY, "Late") for key in own))
            or any(name == who and first <= day <= last for name, first, last in away)
            or (who, day.weekday()) == ("Hal", 2)
            or {"Ada", "Ben"} <= mates
        )

    (tmp_path / "past").mkdir()
    for month in range(18):
        days = [MONDAY + (28 * month + k) * DAY for k in range(28) if k % 7 < 5]
        away = [(rng.choice(people), at := rng.choice(days), at + 4 * DAY) for _ in range(3)]
        slots = [(day, shift, k) for day in days for shift in ("Early", "Late") for k in (0, 1)]
        plan = {}
        while len(plan) < len(slots):
            plan = greedy(slots, lambda: rng.sample(people, len(people)), allowed)
        book = openpyxl.Workbook()
        for row in [("Date", "Shift", "Person"), *((*key[:2], who) for key, who in plan.items())]:
            book.active.append(row)
        sheet = book.create_sheet("Away")
        for row in [("Person", "First day", "Last day"), *away]:
            sheet.append(row)
        book.save(tmp_path / "past" / f"{month:02}.xlsx")
    assert said(learned(tmp_path / "past", axes=("Date", "Shift", "Person"))) == {
        "Each pair of date and person appears at most once.",
        "Each pair of date and shift appears exactly twice.",
        "No person appears from their First day up to and including their Last day.",
        "No person appears as Late, and 1 calendar day later appears as Early.",
        "On Wed, Hal never appears.",
        "Ada and Ben never both appear in the same date and shift.",
    }


def test_a_rota_of_names_has_grades_rest_with_slips_and_a_weekend_limit(tmp_path):
    rng = Random(3)
    grades = {
        f"Dr {name}": "Senior" if k % 2 else "Junior" for k, name in enumerate("ABCDEFGHIJKLMN")
    }
    data = write(tmp_path / "staff.csv", [("Doctor", "Grade"), *grades.items()])

    def allowed(plan, new):
        (day, post), who = new, plan[new]
        own = [key[0] for key in plan if plan[key] == who]
        rested = day - DAY not in own or new in slips
        weekends = sum(each.weekday() >= 5 for each in own)
        fits = post == "First" or grades[who] == "Senior"
        return fits and rested and own.count(day) == 1 and weekends <= 2

    for month in range(16):
        days = [MONDAY + (28 * month + k) * DAY for k in range(28)]
        slots, plan = list(itertools.product(days, ("First", "Second"))), {}
        slips = slots[5:12:2] if month % 3 == 0 else []
        while len(plan) < len(slots):
            plan = greedy(slots, lambda: rng.sample(list(grades), len(grades)), allowed)
        rows = [(day, plan[day, "First"], plan[day, "Second"]) for day in days]
        write(tmp_path / "past" / f"{month:02}.csv", [("Date", "First", "Second"), *rows])
    model = learned(tmp_path / "past", decide=["First", "Second"], data=[data])
    assert said(model) == {
        "No date has the same value twice.",
        "For Second, the doctor's Grade is Senior.",
        "Each doctor appears at most once in any 2 consecutive dates.",
        "Each doctor appears at most twice at weekends.",
    }
    assert any(rule.evidence.slips for rule in model.ir.enforced)


def test_tasks_on_one_machine_leave_a_gap_between_colours(tmp_path):
    rng = Random(4)
    for week in range(25):
        free, last, rows = Counter(), {}, []
        for k in range(12):
            hours, colour, machine = (
                rng.randint(2, 6),
                rng.choice(["red", "blue"]),
                rng.choice("XYZ"),
            )
            start = free[machine] + 2 * (last.get(machine, colour) != colour) + (rng.random() < 0.2)
            free[machine], last[machine] = start + hours, colour
            rows.append((f"J{week}-{k}", hours, colour, f"Line {machine}", start))
        rng.shuffle(rows)
        write(
            tmp_path / "past" / f"{week}.csv", [("Job", "Hours", "Colour", "Line", "Start"), *rows]
        )
    model = learned(tmp_path / "past", decide=["Line", "Start"])

    def valid(colour, start):
        rows = [("a", 3, "red", "Line X", 0), ("b", 2, colour, "Line X", start), *rows_elsewhere]
        file = write(tmp_path / "new.csv", [("Job", "Hours", "Colour", "Line", "Start"), *rows])
        return model.check(file).as_json()["results"][0]["valid"]

    rows_elsewhere = [("c", 4, "red", "Line Y", 0), ("d", 4, "blue", "Line Z", 0)]
    assert [valid("red", start) for start in (2, 3)] == [False, True]
    assert [valid("blue", start) for start in (4, 5)] == [False, True]


def test_a_timetable_has_its_tables_and_one_teacher_a_course(tmp_path):
    rng, days = Random(5), ["Mon", "Tue", "Wed", "Thu", "Fri"]
    staff = {
        "Ann": "Maths",
        "Bob": "Maths",
        "Cat": "Art",
        "Dan": "Art",
        "Eve": "Music",
        "Fay": "Music",
    }
    data = write(tmp_path / "staff.csv", [("Teacher", "Subject"), *staff.items()])

    def allowed(plan, new):
        (form, day, period), teacher = new, plan[new]
        others = {key: who for key, who in plan.items() if key != new}
        clash = any(key[1:] == (day, period) and who == teacher for key, who in others.items())
        course = (
            who for key, who in others.items() if key[0] == form and staff[who] == staff[teacher]
        )
        return not clash and set(course) <= {teacher} and (teacher, day) != ("Cat", "Fri")

    for term in range(14):
        slots, plan = list(itertools.product(["1a", "1b", "2a"], days, range(1, 5))), {}
        while len(plan) < len(slots):
            plan = greedy(slots, lambda: rng.sample(list(staff), len(staff)), allowed)
        rows = [(*key, staff[who], who) for key, who in plan.items()]
        write(
            tmp_path / "past" / f"{term}.csv",
            [("Form", "Day", "Period", "Subject", "Teacher"), *rows],
        )
    reading = {"axes": ("Form", "Day", "Period"), "value": ["Subject", "Teacher"], "data": [data]}
    assert said(learned(tmp_path / "past", **reading)) == {
        "For each entry, subject is the teacher's Subject.",
        "No pair of day and period of teacher has the same value twice.",
        "Each form and subject has at most 1 teacher.",
        "On Fri, teacher never has Cat.",
    }


@pytest.mark.parametrize("seed", [0, 1])
def test_hours_stay_in_a_band_round_each_contract(tmp_path, seed):
    rng, hours = Random(seed), {"E": 7.5, "N": 10, "": 0}
    contracts = {f"Nurse {name}": rng.choice([20, 28, 35]) for name in "ABCDEFGHIJKL"}
    data = [
        write(tmp_path / "staff.csv", [("Nurse", "Contract"), *contracts.items()]),
        write(tmp_path / "codes.csv", [("Code", "Hours"), ("E", 7.5), ("N", 10)]),
    ]
    for month in range(1, 13):
        days = [
            d for k in range(31) if (d := datetime.date(2026, month, 1) + k * DAY).month == month
        ]
        rows = defaultdict(list)
        for name, weekly in contracts.items():
            while abs(sum(map(hours.get, rows[name])) - weekly * len(days) / 7) > 10:
                rows[name] = rng.choices(list(hours), [1, 1, 122 / weekly - 2], k=len(days))
        write(
            tmp_path / "past" / f"{month:02}.csv",
            [("Nurse", *days), *((n, *r) for n, r in rows.items())],
        )
    assert said(learned(tmp_path / "past", data=data)) == {
        "Each nurse's total Hours is within 10 of Contract x days / 7."
    }


def test_words_that_group_one_list_may_be_new_in_the_next(tmp_path):
    rng = Random(6)

    def dinner(number, split=False):
        seats = [(party, rng.choice("ABCD")) for party in range(8)]
        rows = [
            (f"Guest {number}-{party}-{k}", f"Party {number}-{party}", f"Table {table}")
            for party, table in seats
            for k in range(3)
        ]
        if split:
            rows[0] = *rows[0][:2], "Table A" if rows[1][2] != "Table A" else "Table B"
        return [("Guest", "Party", "Table"), *rows]

    for number in range(8):
        write(tmp_path / "past" / f"{number}.csv", dinner(number))
    model = learned(tmp_path / "past", decide=["Table"])
    assert said(model) == {"Each Party has at most 1 Table."}
    for split in (False, True):
        results = model.check(write(tmp_path / "new.csv", dinner(9, split))).as_json()["results"]
        assert results[0]["valid"] != split


def test_columns_of_the_same_things_are_compared_though_one_lacks_some(tmp_path):
    rng, towns = Random(7), ["Ayr", "Bath", "Cork", "Deal", "Ely"]
    homes = {f"Judge {name}": towns[1 + k % 4] for k, name in enumerate("ABCDEFGH")}
    data = write(tmp_path / "judges.csv", [("Judge", "Home"), *homes.items()])
    for number in range(10):
        shows = [(f"S{number}-{k}", rng.choice(towns)) for k in range(20)]
        rows = [(*s, rng.choice([name for name in homes if homes[name] != s[1]])) for s in shows]
        write(tmp_path / "past" / f"{number}.csv", [("Show", "Town", "Judge"), *rows])
    (sentence,) = said(learned(tmp_path / "past", decide=["Judge"], data=[data]))
    assert sentence == "For each show, Town is never the Judge's Home."
