"""The true rules of the 17 challenge types and the 8 planning problems, as tests of one example.

Each takes the instance's input data, and then its arrays in their order.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from benchmarks.problems.spec import Ints, window_sums

Data = dict[str, Any]


def _distinct(*groups: Any) -> bool:
    return all(len(np.unique(group)) == np.size(group) for group in groups)


def _latin(grid: Ints) -> bool:
    return _distinct(*grid, *grid.T)


def _sudoku(grid: Ints) -> bool:
    side = math.isqrt(len(grid))
    boxes = grid.reshape(side, side, side, side).transpose(0, 2, 1, 3).reshape(len(grid), -1)
    return _latin(grid) and _distinct(*boxes)


def _slopes(x: Ints, *slopes: int) -> bool:
    return _distinct(*(x + slope * np.arange(len(x)) for slope in slopes))


def _no_knights(x: Ints) -> bool:
    return 2 not in abs(x[1:] - x[:-1]) and 1 not in abs(x[2:] - x[:-2])


def _falling(rows: Ints) -> bool:
    return rows.tolist() == sorted(rows.tolist(), reverse=True)


def _schur(x: Ints) -> bool:
    pairs = itertools.combinations_with_replacement(range(1, len(x)), 2)
    return not any(x[a - 1] == x[b - 1] == x[a + b - 1] for a, b in pairs if a + b <= len(x))


def _magic(grid: Ints) -> bool:
    sums = {*grid.sum(axis=0), *grid.sum(axis=1), grid.trace(), grid[::-1].trace()}
    return _distinct(grid) and len(sums) == 1


def _orthogonal(a: Ints, b: Ints) -> bool:
    ordered = all(p < q for p, q in zip(a.tolist()[1:], b.tolist()[1:], strict=True))
    return _latin(a) and _latin(b) and _distinct(a * (len(a) + 1) + b) and ordered


def _design(data: Data, x: Ints) -> bool:
    shared, blocks = data["lambda"], data["lambda"] * (data["v"] - 1) // (data["k"] - 1)
    products = shared + (blocks - shared) * np.eye(len(x), dtype=int)
    balanced = (x @ x.T == products).all() and (x.sum(axis=0) == data["k"]).all()
    return bool(balanced) and _falling(x) and _falling(x.T)


def _board(x: Ints) -> bool:
    lines = (x.sum(axis=0) == 1).all() and (x.sum(axis=1) == 1).all()
    return bool(lines) and _slopes(x.argmax(axis=1), 1, -1)


def _roster(data: Data, x: Ints) -> bool:
    covers = enumerate((data["coverEarly"], data["coverLate"], data["coverNight"]), 1)
    loads = (x > 0).sum(axis=1)
    return (
        all(((x == shift).sum(axis=0) == cover).all() for shift, cover in covers)
        and data["minWork"] <= loads.min() <= loads.max() <= data["maxWork"]
        and not ((x[:, :-1] == 3) & (x[:, 1:] == 1)).any()
        and window_sums(x > 0, data["windowLength"]).max() <= data["maxInWindow"]
    )


def _job_shop(data: Data, start: Ints) -> bool:
    end = start + [task["duration"] for task in data["tasks"]]
    pairs = itertools.combinations(data["tasks"], 2)
    rivals = ((a["task"], b["task"]) for a, b in pairs if a["machine"] == b["machine"])
    return all(end[p["before"]] <= start[p["after"]] for p in data["precedences"]) and all(
        end[a] <= start[b] or end[b] <= start[a] for a, b in rivals
    )


def _round_robin(opponent: Ints) -> bool:
    teams = np.arange(len(opponent))[:, None]
    mutual = (np.take_along_axis(opponent, opponent, axis=0) == teams).all()
    return bool(mutual and (opponent != teams).all()) and _distinct(*opponent)


def _assignment(data: Data, x: Ints) -> bool:
    return bool(
        x.sum(axis=2).max() <= 1
        and (x.sum(axis=0) == data["demand"]).all()
        and x.sum(axis=1).max() <= data["maxRepeat"]
        and x.sum(axis=(1, 2)).min() >= data["minTotal"]
    )


def _is_circuit(successor: Ints) -> bool:
    visits = list(itertools.accumulate(successor, lambda here, _: successor[here], initial=0))
    return _distinct(visits[1:]) and visits[-1] == 0


def _column(records: Iterable[Data], key: str) -> list[int]:
    return [record[key] for record in records]


RULES: dict[str, Callable[..., Any]] = {
    "pthg01-colouring": lambda d, x: all(x[e["nodeA"]] != x[e["nodeB"]] for e in d["list"]),
    "pthg02-queens": lambda d, x: _slopes(x, 0, 1, -1),
    "pthg03-warehouse": lambda d, *arrays: min(arrays, key=len)[max(arrays, key=len)].all(),
    "pthg04-golomb": lambda d, x: (
        (np.diff(x) > 0).all() and _distinct([b - a for a, b in itertools.combinations(x, 2)])
    ),
    "pthg05-sudoku-givens": lambda d, x: (
        _sudoku(x) and all(x[g["row"], g["column"]] == g["value"] for g in d["preassigned"])
    ),
    "pthg06-sudoku": lambda d, x: _sudoku(x),
    "pthg07-schur": lambda d, x: _schur(x),
    "pthg08-allinterval": lambda d, x: _distinct(x, abs(np.diff(x))),
    "pthg10-magic": lambda d, x: _magic(x),
    "pthg11-orthogonal": lambda d, a, b: _orthogonal(a, b),
    "pthg12-bibd": _design,
    "pthg13-costas": lambda d, x: _distinct(x, *(x[k:] - x[:-k] for k in range(1, len(x)))),
    "pthg14-amazons": lambda d, x: _slopes(x, 0, 1, -1) and _no_knights(x),
    "pthg15-empresses": lambda d, x: _distinct(x) and _no_knights(x),
    "pthg16-slope2queens": lambda d, x: _slopes(x, 0, 1, -1, 2, -2),
    "pthg20-queensboard": lambda d, x: _board(x),
    "pthg21-latin": lambda d, x: _latin(x),
    "nurse_roster": _roster,
    "bin_packing": lambda d, x: (
        np.bincount(x, _column(d["items"], "weight")).max() <= d["capacity"]
    ),
    "knapsack": lambda d, x: x @ d["weights"] <= d["capacity"],
    "job_shop": _job_shop,
    "jigsaw_sudoku": lambda d, x: (
        _latin(x) and _distinct(*(x[np.equal(d["regions"], k)] for k in range(len(x))))
    ),
    "round_robin": lambda d, x: _round_robin(x),
    "assignment_3d": _assignment,
    "tsp_successor": lambda d, x: _is_circuit(x),
}
