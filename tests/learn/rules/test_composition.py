"""Rules and objectives that take several operators, or a proposer, are exact at an unseen size."""

from typing import NamedTuple

import numpy as np
import pytest

from modelgen.learn.rules.learner import learn_rules

BITS = {"x": (["n"], 0, 1)}
DIGITS = {"x": (["n"], 0, 3)}
ORDER = {"x": (["n"], 0, "n - 1")}
DIFFERENT = "all_different(x[i] for i in range(n))"
PAIRS = "for i in range(n) for j in range(i + 1, n)"
EXAMS = 12
"""One draw of the data may not tell a wrong rule from the right one."""


class Case(NamedTuple):
    """`data` takes a generator and one of the `sizes`. The last size is kept for the exam."""

    variables: dict
    rules: list
    sizes: tuple
    data: object = lambda rng, n: {}
    objective: str | None = None

    def instances(self):
        """Three of each size to learn from, and some for the exam."""
        rng, (*sizes, unseen) = np.random.default_rng(5), self.sizes
        every = [{"n": n, **self.data(rng, n)} for n in (*3 * sizes, *EXAMS * [unseen])]
        exams = every[-EXAMS:]
        return every[:-EXAMS], list({repr(each): each for each in exams}.values())


def symmetric(rng, n, low, high):
    above = np.triu(rng.integers(low, high + 1, (n, n)), 1)
    return above + above.T


def spread(rng, n, count):
    """`n` labels, with each of the `count` in use."""
    return rng.permutation(np.arange(n) % count)


def closed_hours(rng, n):
    closes = rng.integers(0, 5, n)
    return {"closes": closes, "opens": closes + rng.integers(3, 6, n)}


def crates(rng, n):
    count = int(rng.integers(2, 5))
    return {"m": count, "holds": rng.permutation(6)[:count]}


def suppliers(rng, n):
    count, towns = 11 - n + n % 2 * 3, 3 + n % 2
    grades = np.append(rng.permutation(np.arange(10, 30))[: towns - 1], 30)
    town = spread(rng, count, towns)
    return {"m": count, "town": town, "grade": grades, "least": rng.integers(12, 31, n)}


def teams(rng, n):
    team = np.append([0, 1, 1, 2], rng.integers(0, 3, n - 4))
    return {"team": rng.permutation(team)}


def walls(rng, n):
    """No stretch is longer than there are digits."""
    first = rng.integers(n - 7, 5)
    return {
        "wall": np.isin(
            np.arange(n), [first, rng.integers(max(first + 1, n - 5), min(first + 6, n))]
        ).astype(int)
    }


def edges(rng, n, count):
    pairs = [(a, b) for a in range(n) for b in range(a + 1, n)]
    a, b = rng.permutation(pairs)[:count].T
    return {"e.a": a, "e.b": b, "m": count}


def distances(rng, n):
    return {"d": symmetric(rng, n, 10, 60)}


def rounds(rng, n):
    fuel = 26 * (n + 1) + rng.integers(12)
    return {**distances(rng, 2 * n + 1), "last": 2 * n, "fuel": fuel}


def deadlines(rng, n):
    early, late = rng.integers(10, 40, (2, n))
    return {"due": rng.integers(1, 7, n), "early": early, "late": late}


def parcels(rng, n):
    return {
        "w": rng.integers(5, 20, n),
        "box": np.append(np.sort(rng.permutation(np.arange(10, 60))[:3]), 20 * n),
    }


LOAD = "sum(w[i] * (x[i] == v) for i in range(n))"
RULES = {
    "a condition on the data": Case(
        DIGITS,
        ["x[i] >= 2 for i in range(n) if cold[i] == 1 and wet[i] == 1"],
        (6, 7, 8, 5),
        lambda rng, n: {"cold": spread(rng, n, 2), "wet": spread(rng, n, 2)},
    ),
    "a condition on the data and a setting": Case(
        DIGITS,
        ["x[i] >= 2 for i in range(n) if mass[i] > heavy"],
        (6, 7, 8, 5),
        lambda rng, n: {"mass": rng.integers(10, 30, n), "heavy": rng.integers(16, 24)},
    ),
    "a condition on a variable": Case(
        {**DIGITS, "y": (["n"], 0, 1)},
        ["implies(y[i] == 1, x[i] <= x[i + 1]) for i in range(n - 1)"],
        (4, 5, 6, 3),
    ),
    "a disjunction on the data": Case(
        {"x": (["n"], 0, 9)},
        ["x[i] <= closes[i] or x[i] >= opens[i] for i in range(n)"],
        (3, 5, 5, 3, 4),
        closed_hours,
    ),
    "a disjunction on variables": Case(
        {"x": (["n"], 0, 2), "y": (["n"], 0, 2), "z": (["n"], 0, 2)},
        ["z[i] == x[i] or z[i] == y[i] for i in range(n)"],
        (2, 4, 3),
    ),
    "a bound that a variable chooses": Case(
        {"x": (["n"], 0, 5), "y": (["n"], 0, "m - 1")},
        ["x[i] <= holds[y[i]] for i in range(n)"],
        (2, 4, 4, 2, 3),
        crates,
    ),
    "a weight that a variable chooses": Case(
        {"x": (["n"], 0, 2), "y": (["n"], 0, 1)},
        ["sum(rate[i, y[i]] * x[i] for i in range(n)) <= budget"],
        (4, 5, 6, 3),
        lambda rng, n: {"rate": rng.integers(3, 20, (n, 2)), "budget": 9 * n + rng.integers(5)},
    ),
    "a cost that a variable chooses": Case(
        DIGITS,
        ["sum(rate[i, x[i]] for i in range(n)) <= budget"],
        (5, 6, 7, 8),
        lambda rng, n: {"rate": rng.integers(3, 20, (n, 4)), "budget": 10 * n + rng.integers(5)},
    ),
    "a duration that a variable chooses": Case(
        {"x": (["n"], 0, 11), "y": (["n"], 0, 1)},
        ["x[i] + lasts[i, y[i]] <= x[i + 1] for i in range(n - 1)"],
        (4, 2, 4, 3),
        lambda rng, n: {"lasts": rng.integers(1, 5, (n, 2))},
    ),
    "a look-up two deep": Case(
        {"x": (["n"], 0, "m - 1")},
        ["grade[town[x[i]]] >= least[i] for i in range(n)"],
        (4, 5, 6, 5, 3),
        suppliers,
    ),
    "a product of two arrays": Case(
        {"x": (["m", "n"], 0, 1), "y": (["n"], 0, 3)},
        ["sum(x[k, i] * y[i] for i in range(n)) >= order[k] for k in range(m)"],
        (3, 4, 3, 4, 2),
        lambda rng, n: {"m": 6 - n, "order": rng.integers(2, 6, 6 - n)},
    ),
    "positions as weights": Case(
        BITS,
        ["sum((i + 1) * x[i] for i in range(n)) == total"],
        (10, 11, 13, 12),
        lambda rng, n: {"total": 2 * n + rng.integers(8)},
    ),
    "a sum of the data as a bound": Case(
        BITS,
        ["sum(w[i] * x[i] for i in range(n)) == div(sum(w[i] for i in range(n)), 2)"],
        (11, 12, 14, 13, 10),
        lambda rng, n: {"w": rng.integers(2, 20, n)},
    ),
    "a group's size as a bound": Case(
        {"x": (["n"], 1, 5)},
        [
            "max(x[i] for i in range(n) if team[i] == g)"
            " <= sum(1 for i in range(n) if team[i] == g) for g in range(3)"
        ],
        (6, 7, 8, 7, 5),
        teams,
    ),
    "a count of runs": Case(
        BITS,
        ["x[0] + sum(x[i] > x[i - 1] for i in range(1, n)) == runs"],
        (9, 11, 14, 12),
        lambda rng, n: {"runs": n // 3 - n % 2},
    ),
    "running totals": Case(
        DIGITS,
        ["sum(x[j] for j in range(i + 1)) >= due[i] for i in range(n)"],
        (6, 7, 8, 5),
        lambda rng, n: {"due": rng.integers(1, 3, n).cumsum()},
    ),
    "towers in sight": Case(
        ORDER,
        [DIFFERENT, "sum(all(x[j] < x[i] for j in range(i)) for i in range(n)) == seen"],
        (5, 6, 6, 5, 4),
        lambda rng, n: {"seen": rng.integers(2, 5)},
    ),
    "a line of sight": Case(
        BITS,
        [
            "sum(all(x[k] == 1 for k in range(j, i)) for j in range(i))"
            " + sum(all(x[k] == 1 for k in range(i + 1, j + 1)) for j in range(i + 1, n))"
            " == clue[i] for i in range(n) if clue[i] != -1"
        ],
        (12, 13, 14, 13, 14, 11),
        lambda rng, n: {"clue": np.where(np.arange(n) % 7 == 3, rng.integers(1, 5, n), -1)},
    ),
    "stretches between walls": Case(
        DIGITS,
        [f"x[i] != x[j] {PAIRS} if all(wall[k] == 0 for k in range(i, j + 1))"],
        (7, 9, 9, 8),
        walls,
    ),
    "windows round a cycle": Case(
        BITS,
        ["sum(x[mod(j, n)] for j in range(i, i + w)) <= 2 for i in range(n)"],
        (10, 12, 13, 11),
        lambda rng, n: {"w": 4 + n % 3},
    ),
    "a grid read as one line": Case(
        {"x": (["n", "m"], 0, 2)},
        ["x[div(t, m), mod(t, m)] != x[div(t + 1, m), mod(t + 1, m)] for t in range(n * m - 1)"],
        (2, 3, 5, 4),
        lambda rng, n: {"m": 10 // n},
    ),
    "even and odd positions": Case(
        DIGITS,
        [
            "x[i] < x[i + 1] for i in range(n - 1) if mod(i, 2) == 0",
            "x[i] > x[i + 1] for i in range(n - 1) if mod(i, 2) == 1",
        ],
        (6, 7, 8, 5),
    ),
    "correlation at every shift": Case(
        BITS,
        ["sum(x[i] * x[i + s] for i in range(n - s)) <= most for s in range(1, n)"],
        (10, 12, 14, 13),
        lambda rng, n: {"most": 1 + n // 6 - n % 2},
    ),
    "distinct windows": Case(
        BITS,
        [
            "any(x[i + k] != x[j + k] for k in range(w))"
            " for i in range(n - w + 1) for j in range(i + 1, n - w + 1)"
        ],
        (8, 12, 14, 13),
        lambda rng, n: {"w": 3 + (n > 8)},
    ),
    "a matrix of gaps": Case(
        {"x": (["n"], 0, 9)},
        [f"abs(x[i] - x[j]) >= gap[i, j] {PAIRS}"],
        (3, 5, 5, 3, 4),
        lambda rng, n: {"gap": symmetric(rng, n, 1, 3)},
    ),
    "a matrix of gaps in two dimensions": Case(
        {"x": (["n"], 0, 4), "y": (["n"], 0, 4)},
        [f"abs(x[i] - x[j]) >= gap[i, j] or abs(y[i] - y[j]) >= gap[i, j] {PAIRS}"],
        (4, 4, 2, 4, 3),
        lambda rng, n: {"gap": symmetric(rng, n, 1, 3)},
    ),
    "all pairs across two arrays": Case(
        {"x": (["n"], 0, 4), "y": (["n"], 0, 4)},
        ["x[i] != y[j] for i in range(n) for j in range(n)"],
        (2, 4, 3),
    ),
    "all pairs across two groups": Case(
        DIGITS,
        ["x[i] != x[j] for i in range(n) for j in range(n) if side[i] == 0 and side[j] == 1"],
        (6, 7, 8, 5),
        lambda rng, n: {"side": spread(rng, n, 2)},
    ),
    "cells that the data pairs": Case(
        DIGITS,
        ["x[e.a[k]] + x[e.b[k]] <= 3 for k in range(m)"],
        (6, 7, 8, 5),
        lambda rng, n: edges(rng, n, n - 2),
    ),
    "cells that the data orders": Case(
        {"x": (["n"], 0, 5)},
        ["x[i] <= x[j] for i in range(n) for j in range(n) if age[i] < age[j]"],
        (5, 6, 7, 4),
        lambda rng, n: {"age": rng.permutation(np.arange(20, 60))[:n]},
    ),
    "cells that the data orders, with ties": Case(
        {"x": (["n"], 0, 5)},
        ["x[i] <= x[j] for i in range(n) for j in range(n) if age[i] < age[j]"],
        (5, 6, 7, 4),
        lambda rng, n: {"age": rng.integers(20, 26, n)},
    ),
    "a case for each code": Case(
        {"x": (["n"], 0, 3), "y": (["n"], 0, 3)},
        [
            f"x[i] {sign} y[i] for i in range(n) if sign[i] == {code}"
            for code, sign in enumerate(("<", "==", ">"))
        ],
        (4, 5, 4, 5, 3),
        lambda rng, n: {"sign": spread(rng, n, 3)},
    ),
    "routes from a depot": Case(
        {"x": ([2, "n"], 0, "last")},
        [
            "d[0, x[v, 0]] + sum(d[x[v, i], x[v, i + 1]] for i in range(n - 1))"
            " + d[x[v, n - 1], 0] <= fuel for v in range(2)"
        ],
        (3, 3, 3, 3, 2),
        rounds,
    ),
    "pairs that the data does not list": Case(
        BITS,
        [f"x[i] + x[j] <= 1 {PAIRS} if not any(e.a[k] == i and e.b[k] == j for k in range(m))"],
        (8, 9, 11, 10),
        lambda rng, n: edges(rng, n, 3 * n * (n - 1) // 8),
    ),
    "pairs that a matrix does not join": Case(
        BITS,
        [f"x[i] + x[j] <= 1 {PAIRS} if joined[i, j] == 0"],
        (8, 9, 11, 10),
        lambda rng, n: {"joined": np.sign(symmetric(rng, n, 0, 3))},
    ),
    "steps in a graph of values that no data lists": Case(
        {"x": (["n"], 0, 4)},
        [
            f"not (x[i] == {a} and x[i + 1] == {b}) for i in range(n - 1)"
            for a, b in [(0, 3), (1, 1), (2, 0), (3, 4), (4, 2)]
        ],
        (6, 7, 8, 5),
    ),
    "the triangles of a graph": Case(
        BITS,
        [
            f"x[i] + x[j] + x[k] <= 2 {PAIRS} for k in range(j + 1, n)"
            " if joined[i, j] + joined[j, k] + joined[i, k] == 3"
        ],
        (8, 9, 11, 10),
        lambda rng, n: {"joined": symmetric(rng, n, 0, 1)},
    ),
}
OBJECTIVES = {
    "the cost of a path": Case(
        ORDER,
        [DIFFERENT],
        (5, 6, 6, 4),
        distances,
        "sum(d[x[i], x[i + 1]] for i in range(n - 1))",
    ),
    "costs that rise in steps": Case(
        {"x": (["n"], 0, 2)},
        [],
        (6, 7, 8, 5),
        parcels,
        f"sum(min(box[k] + 1000 * (box[k] < {LOAD}) for k in range(4)) for v in range(3))",
    ),
    "earliness and lateness": Case(
        {"x": (["n"], 0, 7)},
        [DIFFERENT],
        (3, 5, 5, 4),
        deadlines,
        "sum(early[i] * max([0, due[i] - x[i]]) + late[i] * max([0, x[i] - due[i]])"
        " for i in range(n))",
    ),
    "spans": Case(
        {"x": (["n"], 0, 5)},
        [],
        (6, 7, 6, 5),
        lambda rng, n: {"team": spread(rng, n, 2 + n % 2), "m": 2 + n % 2},
        "sum(max(x[i] for i in range(n) if team[i] == g)"
        " - min(x[i] for i in range(n) if team[i] == g) for g in range(m))",
    ),
    "squares": Case(
        {"x": (["n"], 0, 2)},
        [],
        (6, 7, 8, 5),
        lambda rng, n: {"w": rng.integers(5, 20, n)},
        f"sum({LOAD} * {LOAD} for v in range(3))",
    ),
}
CASES = RULES | OBJECTIVES


@pytest.mark.parametrize("name", CASES)
def test_the_model_is_exact_at_an_unseen_size(truth, name):
    case = CASES[name]
    problem = truth(case.variables, case.rules, case.objective)
    train, exams = case.instances()
    model = learn_rules(problem.dataset(*train, count=20))
    for exam in exams:
        problem.assert_exact(model, exam)


def test_all_pairs_across_two_arrays_are_one_rule(truth):
    case = CASES["all pairs across two arrays"]
    model = learn_rules(truth(case.variables, case.rules).dataset(*case.instances()[0], count=20))
    assert len(model.enforced) == 1
