"""The first dozen problems."""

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


@sizes((12, 4, 2), (15, 5, 3), (18, 4, 3), (16, 6, 2), (22, 6, 3), (26, 7, 4))
def car_sequencing(rng: Random, cars: int, classes: int, options: int) -> Spec:
    """CSPLib 1. Each class is built to demand; each option has a limit in any block of cars."""
    demand = 1 + rng.multinomial(cars - classes, np.full(classes, 1 / classes))
    block = rng.integers(3, 7, options)
    most = rng.integers(block // 2, block)
    needs = np.column_stack([rng.permutation(classes) < classes * 0.4 for _ in block]).astype(int)

    def rules(line: Ints) -> Families:
        loads = [window_sums(needs[line, o], block[o]) for o in range(options)]
        return {
            "demand": exactly(one_hot(line, classes).sum(1), demand),
            "option": [b for load, m in zip(loads, most, strict=True) for b in at_most(load, m)],
        }

    data = {"demand": demand, "needs": needs, "options": records(most=most, block=block)}
    return Spec(data, {"line": Cells((cars,), 0, classes - 1)}, rules)


@sizes((4, 2), (5, 6), (6, 7), (6, 5), (7, 4), (7, 6))
def futoshiki(rng: Random, n: int, signs: int) -> Spec:
    """A Latin square with less-than signs between cells, given by 1-based row and column."""
    cells = np.arange(n * n).reshape(n, n)
    sides = [np.stack([grid[:-1].ravel(), grid[1:].ravel()]) for grid in (cells, cells.T)]
    low, high = rng.permuted(rng.choice(np.hstack(sides), signs, replace=False, axis=1), axis=0)

    def rules(grid: Ints) -> Families:
        flat = grid.reshape(len(grid), -1)
        return {
            "rows": different(grid, 2),
            "columns": different(grid, 1),
            "signs": at_least(flat[:, high] - flat[:, low], 1),
        }

    less = records(r1=low // n + 1, c1=low % n + 1, r2=high // n + 1, c2=high % n + 1)
    return Spec({"size": n, "less": less}, {"grid": Cells((n, n), 1, n)}, rules)


@sizes((10, 8), (12, 14), (15, 11), (17, 19), (22, 25), (28, 21))
def set_cover(rng: Random, sites: int, towns: int) -> Spec:
    """Each town lists the sites near it, 1-based, and one of them is built. Minimise the cost."""
    near = [np.sort(rng.choice(sites, rng.integers(2, 6), replace=False)) for _ in range(towns)]
    reach = np.array([np.isin(np.arange(sites), each) for each in near], int)
    cost = rng.integers(5, 60, sites)
    return Spec(
        {"near": [each + 1 for each in near], "cost": cost},
        {"build": Cells((sites,), 0, 1)},
        lambda build: {"cover": at_least(build @ reach.T, np.ones(towns, int))},
        lambda build: build @ cost,
    )


@sizes((9, 3), (11, 4), (14, 3), (15, 5), (20, 6), (25, 4))
def generalised_assignment(rng: Random, jobs: int, agents: int) -> Spec:
    """A job's load and cost depend on its agent, and each agent has a capacity."""
    load, cost = rng.integers(2, 12, (agents, jobs)), rng.integers(10, 90, (jobs, agents))
    capacity = load.sum(1) // agents + rng.integers(2, 8, agents)
    return Spec(
        {"load": load, "cost": cost, "capacity": capacity},
        {"agent": Cells((jobs,), 0, agents - 1)},
        lambda agent: {"capacity": at_most((one_hot(agent, agents) * load.T).sum(1), capacity)},
        lambda agent: cost[np.arange(jobs), agent].sum(1),
    )


@sizes((12, 4, 2, 2), (15, 4, 3, 2), (20, 5, 2, 3), (18, 5, 3, 2), (26, 5, 2, 4), (30, 6, 4, 2))
def exam_timetable(rng: Random, exams: int, days: int, per_day: int, rooms: int) -> Spec:
    """A student sits one exam a day; rooms limit each period; some periods are barred."""
    periods = days * per_day
    sits = [rng.choice(exams, rng.integers(2, 5), replace=False) for _ in range(exams // 3)]
    exam, barred = np.divmod(rng.choice(exams * periods, exams // 2, replace=False), periods)

    def rules(period: Ints) -> Families:
        day = period // per_day
        return {
            "one_a_day": [bound for own in sits for bound in different(day[:, own])],
            "rooms": at_most(one_hot(period, periods).sum(1), rooms),
            "barred": never(period[:, exam] == barred),
        }

    data = {"periodsPerDay": per_day, "rooms": rooms, "students": sits}
    data |= {"barred": records(exam=exam, period=barred)}
    return Spec(data, {"period": Cells((exams,), 0, periods - 1)}, rules)


@sizes((3, 4, 2), (2, 4, 3), (4, 5, 2), (3, 5, 3), (5, 6, 2), (2, 6, 4))
def social_golfers(rng: Random, weeks: int, groups: int, size: int) -> Spec:
    """CSPLib 10. Groups have one size each week, and no two golfers meet twice."""
    first, second = np.triu_indices(groups * size, 1)
    return Spec(
        {"weeks": weeks, "groups": groups, "groupSize": size},
        {"group": Cells((weeks, groups * size), 1, groups)},
        lambda group: {
            "size": exactly(one_hot(group, groups, 1).sum(2), size),
            "meet_once": at_most((group[:, :, first] == group[:, :, second]).sum(1), 1),
        },
    )


@sizes((4, 6), (6, 6), (8, 6), (6, 8), (8, 8), (6, 10))
def binary_puzzle(rng: Random, height: int, width: int) -> Spec:
    """Half of each line is ones, and no line has three equal cells running."""

    def runs(cell: Ints, axis: int) -> Ints:
        return np.asarray(window_sums(cell, 3, axis) % 3 == 0)

    return Spec(
        {"height": height, "width": width},
        {"cell": Cells((height, width), 0, 1)},
        lambda cell: {
            "row_sum": exactly(cell.sum(2), width // 2),
            "column_sum": exactly(cell.sum(1), height // 2),
            "row_run": never(runs(cell, 2)),
            "column_run": never(runs(cell, 1)),
        },
    )


@sizes((7, 6, 3), (9, 7, 4), (10, 5, 5), (8, 8, 2), (12, 8, 6), (13, 9, 3))
def call_centre(rng: Random, days: int, agents: int, longest: int) -> Spec:
    """Days by agents; 0 is a day shift, 1 an evening and 2 off. Leave is 1-based."""
    need = rng.integers(1, 3, (days, 2))
    day, agent = np.divmod(rng.choice(days * agents, agents - 2, replace=False), agents)
    return Spec(
        {"need": need, "longestRun": longest, "leave": records(agent=agent + 1, day=day + 1)},
        {"shift": Cells((days, agents), 0, 2)},
        lambda shift: {
            "need": at_least(one_hot(shift, 3).sum(2)[..., :2], need),
            "run": at_most(window_sums(shift != 2, longest + 1, 1), longest),
            "rest": never((shift[:, :-1] == 1) & (shift[:, 1:] == 0)),
            "leave": never(shift[:, day, agent] != 2),
        },
    )


@sizes((8, 12, 12), (10, 17, 15), (13, 20, 14), (15, 26, 18), (20, 38, 20), (24, 45, 22))
def frequencies(rng: Random, masts: int, links: int, top: int) -> Spec:
    """Each link keeps two frequencies its own gap apart. Minimise the highest."""
    (a, b), gap = pairs(rng, masts, links), rng.integers(1, 5, links)
    return Spec(
        {"masts": masts, "links": records(a=a, b=b, gap=gap)},
        {"frequency": Cells((masts,), 1, top)},
        lambda frequency: {"gap": at_least(abs(frequency[:, a] - frequency[:, b]), gap)},
        lambda frequency: frequency.max(1),
    )


@sizes((6, 10, 2, 2), (7, 7, 1, 2), (5, 15, 3, 2), (8, 6, 1, 3), (9, 11, 2, 3), (5, 21, 4, 2))
def kings(rng: Random, height: int, width: int, per_row: int, per_column: int) -> Spec:
    """A set number of kings in each row, a limit in each column, and none touches another."""
    return Spec(
        {"perRow": per_row, "perColumn": per_column},
        {"king": Cells((height, width), 0, 1)},
        lambda king: {
            "rows": exactly(king.sum(2), per_row),
            "columns": at_most(king.sum(1), per_column),
            "beside": never(king[:, :, 1:] & king[:, :, :-1]) + never(king[:, 1:] & king[:, :-1]),
            "corner": never(king[:, 1:, 1:] & king[:, :-1, :-1])
            + never(king[:, 1:, :-1] & king[:, :-1, 1:]),
        },
    )


@sizes((5, 26), (6, 32), (7, 36), (8, 42), (10, 52), (12, 64))
def single_machine(rng: Random, jobs: int, horizon: int) -> Spec:
    """Jobs run one at a time within their windows. Records are shuffled, with 1-based ids."""
    length, weight = rng.integers(1, 6, jobs), rng.integers(1, 10, jobs)
    release = rng.integers(0, horizon // 3, jobs)
    due = rng.integers(2 * horizon // 3, horizon + 1, jobs)
    a, b = np.triu_indices(jobs, 1)

    def rules(start: Ints) -> Families:
        end = start + length
        apart = np.maximum(start[:, a] - end[:, b], start[:, b] - end[:, a])
        return {
            "release": at_least(start, release),
            "due": at_most(end, due),
            "no_overlap": at_least(apart, 0),
        }

    ids = np.arange(1, jobs + 1)
    table = records(rng, job=ids, length=length, release=release, due=due, weight=weight)
    arrays = {"start": Cells((jobs,), 0, horizon)}
    return Spec({"jobs": table}, arrays, rules, lambda start: start @ weight)


@sizes((3, 4), (4, 3), (3, 6), (4, 5), (5, 7), (6, 5))
def transport(rng: Random, depots: int, shops: int) -> Spec:
    """Shops get their demand within each depot's supply. Lane costs are shuffled records."""
    plan, cost = rng.integers(0, 4, (depots, shops)), rng.integers(1, 30, (depots, shops))
    supply, demand = plan.sum(1) + rng.integers(1, 4, depots), plan.sum(0)
    depot, shop = np.indices(plan.shape).reshape(2, -1)
    lanes = records(rng, shop=shop, depot=depot, cost=cost.ravel())
    return Spec(
        {"supply": supply, "demand": demand, "lanes": lanes},
        {"ship": Cells((depots, shops), 0, 6)},
        lambda ship: {
            "supply": at_most(ship.sum(2), supply),
            "demand": exactly(ship.sum(1), demand),
        },
        lambda ship: (ship * cost).sum((1, 2)),
    )
