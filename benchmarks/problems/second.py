"""The second dozen problems."""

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
)


@sizes((10, 3, 4), (13, 4, 4), (16, 4, 5), (18, 5, 5), (24, 5, 6), (28, 7, 5))
def curriculum(rng: Random, courses: int, terms: int, most: int) -> Spec:
    """CSPLib 30. Terms limit credits and courses, and prerequisites come earlier. All 1-based."""
    credits = rng.integers(1, 7, courses)
    low, high = int(credits.sum()) // terms - 4, int(credits.sum()) // terms + 4
    before, after = pairs(rng, courses, courses // 3)

    def rules(term: Ints) -> Families:
        taken = one_hot(term, terms, 1)
        return {
            "credits": at_least(credits @ taken, low) + at_most(credits @ taken, high),
            "courses": at_most(taken.sum(1), most),
            "prerequisite": at_least(term[:, after] - term[:, before], 1),
        }

    data = {"credits": credits, "minCredits": low, "maxCredits": high, "maxCourses": most}
    data |= {"prerequisites": np.column_stack([after, before]) + 1}
    return Spec(data, {"term": Cells((courses,), 1, terms)}, rules)


@sizes((6, 7), (7, 8), (8, 8), (9, 11), (11, 12), (13, 15))
def graceful_graph(rng: Random, nodes: int, edges: int) -> Spec:
    """CSPLib 53, with three spare labels. Nodes differ, and so do the edges' differences."""
    a, b = pairs(rng, nodes, edges)
    return Spec(
        {"nodes": nodes, "tails": a, "heads": b},
        {"label": Cells((nodes,), 0, edges + 3)},
        lambda label: {
            "nodes": different(label),
            "edges": different(abs(label[:, a] - label[:, b])),
        },
    )


@sizes((3, 4, 4), (4, 4, 5), (4, 5, 6), (5, 3, 5), (5, 5, 7), (3, 7, 6))
def cage_sums(rng: Random, height: int, width: int, cages: int) -> Spec:
    """Digits differ along each line, and each cage has a total. A matrix gives 1-based cages."""
    snake = (np.arange(height * width) * cages // (height * width)).reshape(height, width)
    snake[1::2] = snake[1::2, ::-1]
    cage = rng.permutation(cages)[snake]
    member = one_hot(cage.ravel(), cages)
    planted = np.add.outer(rng.permutation(9)[:height], rng.permutation(9)[:width]) % 9 + 1
    total = planted.ravel() @ member
    return Spec(
        {"cage": cage + 1, "totals": records(rng, cage=np.arange(cages) + 1, total=total)},
        {"digit": Cells((height, width), 1, 9)},
        lambda digit: {
            "rows": different(digit, 2),
            "columns": different(digit, 1),
            "cages": exactly(digit.reshape(len(digit), -1) @ member, total),
        },
    )


@sizes((12, 2), (14, 3), (17, 2), (19, 4), (25, 3), (30, 5))
def portfolio(rng: Random, projects: int, years: int) -> Spec:
    """Yearly budgets, projects that exclude or need another, and a profit to maximise."""
    spend, profit = rng.integers(1, 15, (years, projects)), rng.integers(10, 80, projects)
    budget = spend.sum(1) * 2 // 5
    (a, b), (user, base) = np.split(pairs(rng, projects, projects // 4 * 2), 2, axis=1)
    data = {"spend": spend, "budget": budget, "profit": profit, "rivals": np.column_stack([a, b])}
    return Spec(
        {**data, "needs": records(project=user, base=base)},
        {"fund": Cells((projects,), 0, 1)},
        lambda fund: {
            "budget": at_most(fund @ spend.T, budget),
            "rivals": never(fund[:, a] & fund[:, b]),
            "needs": never(fund[:, user] > fund[:, base]),
        },
        lambda fund: fund @ profit,
    )


@sizes(
    (2, 3, 4, 4, 2),
    (3, 2, 5, 5, 2),
    (3, 4, 3, 6, 1),
    (2, 3, 6, 4, 3),
    (4, 3, 5, 7, 2),
    (3, 3, 7, 5, 3),
)
def school_week(
    rng: Random, classes: int, days: int, periods: int, teachers: int, most: int
) -> Spec:
    """A teacher for each class, day and period: no clash, set lessons, and a limit a day."""
    even = np.resize(np.arange(teachers), days * periods - 2)
    weeks = [
        np.append(rng.permutation(teachers)[even], rng.choice(teachers, 2, replace=False))
        for _ in range(classes)
    ]
    lessons = one_hot(np.array(weeks), teachers).sum(1)

    def rules(teacher: Ints) -> Families:
        daily = one_hot(teacher, teachers).sum(3)
        return {
            "clash": different(teacher, 1),
            "lessons": exactly(daily.sum(2), lessons),
            "daily": at_most(daily, most),
        }

    arrays = {"teacher": Cells((classes, days, periods), 0, teachers - 1)}
    return Spec({"lessons": lessons, "maxDaily": most}, arrays, rules)


@sizes((8, 5, 3, 4), (10, 6, 4, 3), (12, 7, 3, 5), (7, 5, 2, 5), (16, 8, 5, 4), (20, 9, 6, 6))
def p_centre(rng: Random, clients: int, sites: int, opened: int, most: int) -> Spec:
    """Open some sites, each with a limit on clients. Minimise the longest trip."""
    distance = rng.integers(1, 99, (sites, clients))
    return Spec(
        {"p": opened, "maxClients": most, "distance": distance},
        {"site": Cells((clients,), 0, sites - 1), "is_open": Cells((sites,), 0, 1)},
        lambda site, is_open: {
            "opened": exactly(is_open.sum(1), opened),
            "served": never(np.take_along_axis(is_open, site, 1) == 0),
            "clients": at_most(one_hot(site, sites).sum(1), most),
        },
        lambda site, is_open: distance[site, np.arange(clients)].max(1),
    )


@sizes((7,), (8,), (9,), (11,), (13,), (16,))
def changeovers(rng: Random, jobs: int) -> Spec:
    """An order of jobs in which some may not follow others. Minimise the set-up times."""
    setup = rng.integers(1, 50, (jobs, jobs)) * (1 - np.eye(jobs, dtype=int))
    first, then = pairs(rng, jobs, jobs + 2)
    barred = np.zeros((jobs, jobs), bool)
    barred[first, then] = True
    return Spec(
        {"setup": setup, "barred": records(first=first, then=then)},
        {"order": Cells((jobs,), 0, jobs - 1)},
        lambda order: {
            "once": different(order),
            "barred": never(barred[order[:, :-1], order[:, 1:]]),
        },
        lambda order: setup[order[:, :-1], order[:, 1:]].sum(1),
    )


@sizes((8, 4, 3), (10, 4, 4), (12, 6, 3), (14, 5, 4), (18, 6, 5), (22, 8, 4))
def conference(rng: Random, talks: int, slots: int, rooms: int) -> Spec:
    """A talk has a slot and a large enough room to itself, and a speaker is in one place."""
    seats = rng.choice(np.arange(30, 200, 10), rooms, replace=False)
    audience = seats[rng.permutation(talks) % rooms] - rng.choice([0, 10, 20], talks)
    speaker = rng.permutation(talks) * 2 // 5
    a, b = np.nonzero(np.triu(speaker[:, None] == speaker, 1))
    return Spec(
        {"seats": seats, "talks": records(speaker=speaker + 1, audience=audience)},
        {"slot": Cells((talks,), 0, slots - 1), "room": Cells((talks,), 0, rooms - 1)},
        lambda slot, room: {
            "one_talk": different(slot * rooms + room),
            "seats": at_least((seats[room] - audience) // 10, 0),
            "speaker": never(slot[:, a] == slot[:, b]),
        },
    )


@sizes((4, 6, 4, 4), (5, 7, 3, 4), (6, 6, 4, 3), (4, 8, 5, 6), (7, 8, 4, 5), (6, 10, 6, 7))
def ternary_code(rng: Random, words: int, length: int, weight: int, distance: int) -> Spec:
    """After CSPLib 36. Words in lexicographic order, of one weight, a Hamming distance apart."""
    a, b = np.triu_indices(words, 1)
    place = 3 ** np.arange(length)[::-1]
    return Spec(
        {"weight": weight, "distance": distance},
        {"word": Cells((words, length), 0, 2)},
        lambda word: {
            "weight": exactly((word != 0).sum(2), weight),
            "distance": at_least((word[:, a] != word[:, b]).sum(2), distance),
            "order": never(np.diff(word @ place) < 0),
        },
    )


@sizes(
    (6, 2, 3, 2, 3),
    (6, 3, 2, 3, 4),
    (8, 2, 4, 3, 4),
    (8, 4, 2, 2, 3),
    (9, 3, 3, 4, 5),
    (10, 5, 2, 3, 4),
)
def orchard(rng: Random, n: int, height: int, width: int, trees: int, most: int) -> Spec:
    """Each rectangular plot has its trees; each column and each falling diagonal has a limit."""
    row, column = np.indices((n, n)).reshape(2, -1)
    diagonals = one_hot(row - column + n - 1, 2 * n - 1).astype(np.float32)

    def rules(tree: Ints) -> Families:
        plots = tree.reshape(-1, n // height, height, n // width, width)
        return {
            "plots": exactly(plots.sum(2).sum(3), trees),
            "columns": at_most(tree.sum(1), most),
            "diagonals": at_most((tree.reshape(-1, n * n) @ diagonals).astype(int), most),
        }

    data = {"plotHeight": height, "plotWidth": width, "perPlot": trees, "perLine": most}
    return Spec(data, {"tree": Cells((n, n), 0, 1)}, rules)


@sizes((3, 5), (4, 6), (2, 8), (3, 7), (5, 8), (4, 10))
def production(rng: Random, products: int, weeks: int) -> Spec:
    """Weekly hours, a total for each order and a limit on change. Pay by unit and by busy week."""
    hours, ramp = rng.integers(1, 5, products), rng.integers(1, 4, products)
    order, cost = rng.integers(weeks, 2 * weeks + 2, products), rng.integers(2, 20, products)
    available = 2 * hours.sum() + rng.integers(1, 6, weeks)
    table = records(hours=hours, ramp=ramp, order=order, cost=cost)
    return Spec(
        {"products": table, "available": available},
        {"make": Cells((products, weeks), 0, 5)},
        lambda make: {
            "hours": at_most(hours @ make, available),
            "order": at_least(make.sum(2), order),
            "ramp": at_most(abs(np.diff(make)), ramp[:, None]),
        },
        lambda make: make.sum(2) @ cost + (make > 0).sum((1, 2)),
    )


@sizes((12, 5, 3, 2), (15, 6, 3, 3), (16, 5, 4, 2), (20, 7, 3, 4), (24, 8, 4, 3), (30, 9, 6, 2))
def seating(rng: Random, guests: int, tables: int, families: int, spread: int) -> Spec:
    """Tables have seats, couples sit together and a family shares few tables. Count those used."""
    family = rng.permutation(guests) % families
    members = [np.flatnonzero(family == each) for each in range(families)]
    couples = np.array([rng.choice(each, 2, replace=False) for each in members])
    seats = guests // tables + rng.integers(1, 4, tables)
    belongs = one_hot(family, families).T

    def rules(table: Ints) -> Families:
        sits = one_hot(table, tables)
        return {
            "seats": at_most(sits.sum(1), seats),
            "couples": never(table[:, couples[:, 0]] != table[:, couples[:, 1]]),
            "spread": at_most((belongs @ sits > 0).sum(2), spread),
        }

    return Spec(
        {"seats": seats, "families": members, "couples": couples, "maxTables": spread},
        {"table": Cells((guests,), 0, tables - 1)},
        rules,
        lambda table: one_hot(table, tables).any(1).sum(1),
    )
