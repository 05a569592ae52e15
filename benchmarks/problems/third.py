"""The third dozen problems: 1-based values, shuffled records, and data that no rule uses."""

from __future__ import annotations

import numpy as np

from benchmarks.problems.spec import (
    Cells,
    Families,
    Ints,
    Random,
    Spec,
    at_least,
    at_most,
    different,
    exactly,
    never,
    one_hot,
    pairs,
    records,
    sizes,
    window_sums,
)


@sizes((2, 5, 5), (3, 4, 7), (2, 7, 6), (3, 6, 8), (3, 7, 9), (2, 10, 7))
def ward_cube(rng: Random, shifts: int, days: int, nurses: int) -> Spec:
    """Shifts by days by nurses, 0/1. Cover, contracts, and no last shift before a first one."""
    need, most = rng.integers(1, 3, (shifts, days)), rng.integers(days * 3 // 4, days, nurses)
    shift, day = np.indices(need.shape).reshape(2, -1) + 1
    staff = records(rng, age=rng.integers(22, 60, nurses), id=np.arange(nurses) + 1, most=most)
    return Spec(
        {"staff": staff, "cover": records(rng, day=day, need=need.ravel(), shift=shift)},
        {"on": Cells((shifts, days, nurses), 0, 1)},
        lambda on: {
            "one_shift": at_most(on.sum(1), 1),
            "cover": at_least(on.sum(3), need),
            "contract": at_most(on.sum(1).sum(1), most),
            "rest": never(on[:, -1, :-1] & on[:, 0, 1:]),
        },
    )


@sizes((7, 5, 2), (14, 4, 2), (9, 6, 3), (14, 5, 3), (14, 7, 4), (21, 5, 2))
def weekend_roster(rng: Random, days: int, people: int, least: int) -> Spec:
    """1 is off, 2 a day and 3 a night. No lone working day, whole weekends, and night limits."""
    saturday = np.arange(5, days - 1, 7)
    nights, wage = rng.integers(1, days // 2, people), rng.integers(8, 30, people)

    def rules(duty: Ints) -> Families:
        works = duty > 1
        return {
            "cover": at_least(works.sum(2), least),
            "lone_day": never(works[:, 1:-1] & ~works[:, :-2] & ~works[:, 2:]),
            "weekend": never(duty[:, saturday] != duty[:, saturday + 1]),
            "nights": at_most((duty == 3).sum(1), nights),
        }

    data = {"weekends": records(sunday=saturday + 2, saturday=saturday + 1), "minStaff": least}
    return Spec(
        {**data, "people": records(wage=wage, nights=nights), "ward": int(rng.integers(30, 90))},
        {"duty": Cells((days, people), 1, 3)},
        rules,
        lambda duty: (duty > 1).sum(1) @ wage + (duty == 3).sum((1, 2)),
    )


@sizes((6, 3), (6, 4), (8, 4), (8, 5), (10, 5), (12, 4))
def league(rng: Random, teams: int, rounds: int) -> Spec:
    """After CSPLib 26. All play each round, no fixture repeats, none hosts three rounds running."""

    def rules(home: Ints, away: Ints) -> Families:
        return {
            "once_a_round": different(np.concatenate([home, away], axis=2)),
            "fixtures": different((home * (teams + 1) + away).reshape(len(home), -1)),
            "home_run": at_most(window_sums(one_hot(home, teams, 1).sum(2), 3, 1), 2),
        }

    side = Cells((rounds, teams // 2), 1, teams)
    data = {"teams": teams, "seats": rng.integers(5, 80, teams) * 100}
    return Spec(data, {"home": side, "away": side}, rules)


@sizes((3, 6), (4, 5), (5, 7), (6, 9), (7, 11), (8, 13))
def langford(rng: Random, n: int, spare: int) -> Spec:
    """CSPLib 24, with spare places. The two copies of k have k places between them."""
    return Spec(
        {"n": n, "places": 2 * n + spare},
        {"place": Cells((n, 2), 1, 2 * n + spare)},
        lambda place: {
            "places": different(place.reshape(len(place), -1)),
            "gap": exactly(place[:, :, 1] - place[:, :, 0], np.arange(n) + 2),
        },
    )


@sizes((2, 2, 6), (2, 3, 9), (3, 2, 10), (2, 2, 7), (2, 3, 11), (3, 2, 12))
def x_sudoku(rng: Random, height: int, width: int, digits: int) -> Spec:
    """Sudoku with oblong boxes, both diagonals and spare digits. A 0 among the clues is a blank."""
    n = height * width
    step = np.arange(n)
    clues = np.zeros((n, n), int)
    clues[step, rng.permutation(n)] = rng.permutation(digits)[:n] + 1
    row, column = np.nonzero(clues)

    def rules(grid: Ints) -> Families:
        boxes = grid.reshape(-1, width, height, height, width).swapaxes(2, 3).reshape(-1, n, n)
        return {
            "rows": different(grid, 2),
            "columns": different(grid, 1),
            "boxes": different(boxes),
            "diagonal": different(grid[:, step, step]),
            "antidiagonal": different(grid[:, step, n - 1 - step]),
            "clues": never(grid[:, row, column] != clues[row, column]),
        }

    data = {"clues": clues, "boxWidth": width, "boxHeight": height, "level": 20 + digits * n}
    return Spec(data, {"grid": Cells((n, n), 1, digits)}, rules)


@sizes((4, 6, 2), (5, 6, 2), (5, 7, 3), (4, 7, 2), (6, 8, 3), (6, 9, 4))
def kenken(rng: Random, n: int, digits: int, each: int) -> Spec:
    """Digits differ along lines. Pairs of cells have a difference, and lists of cells a sum."""
    planted = np.add.outer(rng.permutation(digits)[:n], rng.permutation(digits)[:n]) % digits + 1
    cells, flat = rng.permutation(n * n), planted.ravel()
    a, b = cells[: 2 * each].reshape(2, -1)
    a, b = a[flat[a] != flat[b]], b[flat[a] != flat[b]]
    cages = cells[2 * each : 5 * each].reshape(each, 3)
    apart, total = abs(flat[a] - flat[b]), flat[cages].sum(1)

    def rules(grid: Ints) -> Families:
        digit = grid.reshape(len(grid), -1)
        return {
            "rows": different(grid, 2),
            "columns": different(grid, 1),
            "minus": exactly(abs(digit[:, a] - digit[:, b]), apart),
            "plus": exactly(digit[:, cages].sum(2), total),
        }

    minus = records(c2=b % n + 1, r1=a // n + 1, by=apart, r2=b // n + 1, c1=a % n + 1)
    places = np.stack(np.divmod(cages, n), axis=2) + 1
    plus = [{"total": int(t), "cells": own} for t, own in zip(total, places, strict=True)]
    return Spec({"minus": minus, "plus": plus}, {"grid": Cells((n, n), 1, digits)}, rules)


@sizes((3, 2, 18), (3, 3, 22), (4, 2, 24), (4, 3, 28), (5, 3, 36), (4, 4, 34))
def flow_shop(rng: Random, jobs: int, machines: int, horizon: int) -> Spec:
    """Each job visits the machines in order. Durations are machines by jobs. Minimise the end."""
    length, release = rng.integers(1, 6, (jobs, machines)), rng.integers(1, 6, jobs)
    a, b = np.triu_indices(jobs, 1)

    def rules(start: Ints) -> Families:
        end = start + length
        apart = np.maximum(start[:, a] - end[:, b], start[:, b] - end[:, a])
        return {
            "release": at_least(start[:, :, 0], release),
            "order": at_least(start[:, :, 1:] - end[:, :, :-1], 0),
            "no_overlap": at_least(apart, 0),
        }

    return Spec(
        {"duration": length.T, "release": release, "power": rng.integers(1, 9, machines)},
        {"start": Cells((jobs, machines), 0, horizon)},
        rules,
        lambda start: (start + length).max((1, 2)),
    )


@sizes((6, 1, 14), (7, 2, 18), (8, 2, 20), (9, 1, 20), (11, 2, 28), (13, 3, 34))
def project(rng: Random, tasks: int, resources: int, horizon: int) -> Spec:
    """CSPLib 61. Tasks list their successors, 1-based, and share resources. Minimise the end."""
    length, use = rng.integers(1, 5, tasks), rng.integers(0, 5, (tasks, resources))
    capacity, (before, after) = rng.integers(5, 8, resources), pairs(rng, tasks, tasks // 2)

    def rules(start: Ints) -> Families:
        # The load is highest at the start of some task.
        running = (start[:, None] <= start[..., None]) & (
            start[..., None] < (start + length)[:, None]
        )
        return {
            "precedence": at_least(start[:, after] - start[:, before] - length[before], 0),
            "resources": at_most(running @ use, capacity),
        }

    table = [
        {"next": after[before == task] + 1, "length": int(length[task]), "use": use[task]}
        for task in range(tasks)
    ]
    arrays = {"start": Cells((tasks,), 0, horizon)}
    data = {"tasks": table, "capacity": capacity}
    return Spec(data, arrays, rules, lambda start: (start + length).max(1))


@sizes((10, 3, 2), (12, 3, 3), (14, 4, 2), (17, 4, 3), (22, 5, 3), (26, 6, 2))
def project_teams(rng: Random, people: int, teams: int, skills: int) -> Spec:
    """Each team has every skill, a budget and no two rivals. Add wishes and the largest team."""
    has = np.array([rng.permutation(people) < people // 2 for _ in range(skills)], int)
    pay, wish = rng.integers(1, 8, people), rng.integers(0, 20, (teams, people))
    budget, (a, b) = pay.sum() // teams + rng.integers(2, 7, teams), pairs(rng, people, people // 3)

    def rules(team: Ints) -> Families:
        member = one_hot(team, teams, 1)
        return {
            "skills": at_least(has @ member, 1),
            "budget": at_most(pay @ member, budget),
            "rivals": never(team[:, a] == team[:, b]),
        }

    def objective(team: Ints) -> Ints:
        largest = one_hot(team, teams, 1).sum(1).max(1)
        return np.asarray(wish[team - 1, np.arange(people)].sum(1) + 5 * largest)

    staff = records(rng, pay=pay, desk=rng.integers(1, 5, people), id=np.arange(people) + 1)
    data = {"staff": staff, "has": has, "wish": wish, "rivals": np.column_stack([a, b]) + 1}
    return Spec({**data, "budget": budget}, {"team": Cells((people,), 1, teams)}, rules, objective)


@sizes((11, 16, 6), (13, 20, 7), (15, 26, 7), (17, 28, 8), (22, 40, 10), (26, 44, 12))
def dominating_set(rng: Random, nodes: int, edges: int, most: int) -> Spec:
    """Each node is chosen or next to one that is. Pay for nodes, and for edges with both ends."""
    (a, b), cost, toll = (
        pairs(rng, nodes, edges),
        rng.integers(5, 40, nodes),
        rng.integers(1, 9, edges),
    )
    near = np.eye(nodes, dtype=int)
    near[a, b] = near[b, a] = 1
    data = {"edges": records(toll=toll, v=b + 1, u=a + 1), "cost": cost, "most": most}
    return Spec(
        {**data, "position": rng.integers(0, 100, (nodes, 2))},
        {"chosen": Cells((nodes,), 0, 1)},
        lambda chosen: {
            "dominated": at_least(chosen @ near, 1),
            "size": at_most(chosen.sum(1), most),
        },
        lambda chosen: chosen @ cost + (chosen[:, a] & chosen[:, b]) @ toll,
    )


@sizes((7, 70), (8, 64), (9, 75), (10, 60), (12, 68), (14, 72))
def courier(rng: Random, stops: int, longest: int) -> Spec:
    """One round trip by 1-based successors, with closed roads and a limit on each leg."""
    distance = rng.integers(5, longest * 5 // 4, (stops, stops)) * (1 - np.eye(stops, dtype=int))
    (a, b), every = pairs(rng, stops, stops // 2), np.arange(stops)
    distance[a, b] = rng.integers(5, longest, len(a))
    distance[b[0], a[0]], distance[b[1], a[1]] = longest, longest + 1

    def rules(after: Ints) -> Families:
        trip = [np.zeros((len(after), 1), int)]
        for _ in every:
            trip.append(np.take_along_axis(after, trip[-1], 1) - 1)
        visits = one_hot(np.hstack(trip[1:]), stops).sum(1)
        return {
            "circuit": at_least(visits, 1),
            "closed": never(after[:, a] == b + 1),
            "leg": at_most(distance[every, after - 1], longest),
        }

    data = {"distance": distance, "range": longest, "closed": records(to=b + 1, origin=a + 1)}
    return Spec(
        {**data, "parcels": rng.integers(1, 9, stops)},
        {"after": Cells((stops,), 1, stops)},
        rules,
        lambda after: distance[every, after - 1].sum(1),
    )


@sizes((6, 5), (7, 5), (8, 6), (7, 6), (8, 7), (9, 8))
def mentoring(rng: Random, n: int, listed: int) -> Spec:
    """Two arrays, each the other's inverse, 1-based. Pupils list mentors; both sides score."""
    accepts = np.array([np.sort(rng.choice(n, listed, replace=False)) for _ in range(n)])
    allowed, every = one_hot(accepts, n).any(1), np.arange(n)
    by_pupil, by_mentor = rng.integers(1, 30, (2, n, n))

    def objective(mentor: Ints, pupil: Ints) -> Ints:
        return np.asarray((by_pupil[every, mentor - 1] + 2 * by_mentor[every, pupil - 1]).sum(1))

    return Spec(
        {"accepts": accepts + 1, "pupilScore": by_pupil, "mentorScore": by_mentor},
        {"mentor": Cells((n,), 1, n), "pupil": Cells((n,), 1, n)},
        lambda mentor, pupil: {
            "inverse": never(np.take_along_axis(pupil, mentor - 1, 1) != every + 1),
            "accepts": never(~allowed[every, mentor - 1]),
        },
        objective,
    )
