"""Examples of any size whose rules are known: python -m benchmarks.inputs KIND PATH COUNT SIZE...

knapsacks DIR 1000 4        1,000 instances with 4 data fields and one packing each
rosters DIR 50 200 365      50 sheets of 200 people by 365 days
sudoku FILE.csv 1000 3      1,000 flat grids with boxes of 3 by 3
timetables FILE.npy 50 8 20 50 timetables of 8 classes by 20 periods
"""

from __future__ import annotations

import argparse
import datetime
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.commands import write_rows
from modelgen.ir.model import Ints

SHIFTS = np.array(["off", "E", "L", "N"])
OFF, EARLY, LATE, NIGHT = range(4)
RUN = 5
"""The most days that anyone works in a row."""
_CYCLE = np.array([EARLY, EARLY, LATE, OFF, OFF, EARLY, LATE, NIGHT, OFF, OFF], np.int8)
_SWEEPS = 20


def workload(days: int) -> tuple[int, int]:
    """The fewest and the most days that anyone works."""
    slack = max(round(days**0.5 / 4), 1)
    return math.floor(0.6 * days) - slack, math.ceil(0.6 * days) + slack


def rosters(count: int, people: int, days: int, rng: np.random.Generator) -> Ints:
    """Rosters [count, people, days], for a multiple of 10 people.

    Each day, 30% have E, 20% L and 10% N. No N is followed by E, nobody works more than `RUN`
    days in a row, and everyone is within `workload`. A cyclic roster is mixed by letting random
    pairs of people swap a day's shifts whenever that keeps the rules.
    """
    starts = rng.permuted(np.tile(np.arange(people), (count, 1)), axis=1).ravel()
    padded = np.zeros((days + 2 * RUN, count * people), np.int8)
    padded[RUN:-RUN] = _CYCLE[np.add.outer(np.arange(days), starts) % len(_CYCLE)]
    worked, (least, most) = (padded != OFF).sum(axis=0), workload(days)
    everyone = np.arange(count * people).reshape(count, people)
    for day in list(range(RUN, days + RUN)) * _SWEEPS:
        first, second = rng.permuted(everyone, axis=1).reshape(-1, 2).T
        partner = np.empty(count * people, np.intp)
        partner[first], partner[second] = second, first
        offered = padded[day, partner]
        change = (offered != OFF).astype(int) - (padded[day] != OFF)
        sides = padded[day - RUN : day][::-1], padded[day + 1 : day + RUN + 1]
        run = sum(np.logical_and.accumulate(side != OFF).sum(axis=0) for side in sides)
        fine = (least <= worked + change) & (worked + change <= most)
        fine &= (offered == OFF) | (run < RUN)
        fine &= (offered != EARLY) | (padded[day - 1] != NIGHT)
        fine &= (offered != NIGHT) | (padded[day + 1] != EARLY)
        fine &= fine[partner]
        padded[day, fine] = offered[fine]
        worked += change * fine
    return padded[RUN:-RUN].T.reshape(count, people, days)


def write_rosters(folder: Path, grids: Ints) -> Path:
    """One sheet a roster, each with its own dates. Codes of -1 become `?`."""
    folder.mkdir(parents=True, exist_ok=True)
    words = np.append(SHIFTS, "?")
    names = [f"Nurse {k + 1}" for k in range(grids.shape[1])]
    for number, grid in enumerate(grids):
        monday = datetime.date(2001, 1, 1) + datetime.timedelta(weeks=53 * number)
        dates = [str(monday + datetime.timedelta(day)) for day in range(grid.shape[1])]
        rows = np.column_stack([names, words[grid]])
        write_rows(folder / f"roster-{number + 1:04}.csv", ["Nurse", *dates], rows)
    return folder


def sudokus(count: int, side: int, rng: np.random.Generator) -> Ints:
    """Grids [count, n, n] with boxes of `side` by `side`: random symmetries of a mixed pool."""
    n = side * side
    i, j = np.indices((n, n))
    pool = np.tile((side * i + i // side + j) % n, (min(count, 200), 1, 1))
    for grid in pool:
        for _ in range(4 * n):
            _trade(grid, side, rng)
            grid[:] = grid.T.copy()
    grids = np.empty((count, n, n), np.int8)
    for start in range(0, count, len(pool)):
        rows, columns = (
            (side * rng.permutation(side)[:, None] + rng.permutation(side)).ravel() for _ in "ij"
        )
        digits = rng.permuted(np.tile(np.arange(1, n + 1), (len(pool), 1)), axis=1)
        moved = pool[:, rows][:, :, columns].reshape(len(pool), -1)
        renamed = np.take_along_axis(digits, moved, axis=1).reshape(pool.shape)
        grids[start : start + len(pool)] = renamed[: count - start]
    return grids


def _trade(grid: Ints, side: int, rng: np.random.Generator) -> None:
    """Swap a closed cycle of cells between two rows of a band."""
    pair = side * rng.integers(side) + rng.choice(side, 2, replace=False)
    upper, lower = grid[pair].tolist()
    cycle = [int(rng.integers(len(upper)))]
    while (column := upper.index(lower[cycle[-1]])) != cycle[0]:
        cycle.append(column)
    grid[np.ix_(pair, cycle)] = grid[np.ix_(pair[::-1], cycle)]


def write_numbers(path: Path, rows: Ints) -> Path:
    """Flat rows of numbers from 0 up. Single digits take a short cut, as there can be millions."""
    rows = rows.reshape(len(rows), -1)
    header = [f"v{k}" for k in range(rows.shape[1])]
    if rows.max() > 9:
        return write_rows(path, header, rows)
    text = np.full((len(rows), 2 * rows.shape[1]), ord(","), np.uint8)
    text[:, ::2], text[:, -1] = rows + ord("0"), ord("\n")
    path.write_bytes(f"{','.join(header)}\n".encode() + text.tobytes())
    return path


def timetables(count: int, classes: int, periods: int, rng: np.random.Generator) -> Ints:
    """The teacher of each class in each period [count, classes, periods].

    There are as many teachers as periods. Each class meets each teacher once, and no teacher is
    in two classes at once: a random Latin rectangle, built a row at a time by matching.
    """
    from scipy.optimize import linear_sum_assignment

    tables = np.empty((count, classes, periods), np.int64)
    for table in tables:
        taken = np.zeros((periods, periods))
        for row in table:
            row[:] = linear_sum_assignment(taken + rng.random(taken.shape))[1]
            taken[np.arange(periods), row] = np.inf
    return tables + 1


def knapsacks(count: int, fields: int, rng: np.random.Generator) -> list[dict[str, Any]]:
    """Instances of 10 to 29 items, each with one random packing. Only two fields matter."""
    instances = []
    for size in rng.integers(10, 30, count).tolist():
        weights = rng.integers(2, 20, size)
        capacity, takes = int(weights.sum()) * 2 // 5, rng.integers(2, size=(500, size))
        data = {"capacity": capacity, "weight": weights.tolist()}
        for k in range(fields - len(data)):
            data[f"field{k}"] = rng.integers(1, 50, size if k % 4 else ()).tolist()
        instances.append(
            {
                "inputData": data,
                "formatTemplate": {"take": [{"low": 0, "high": 1}] * size},
                "solutions": [{"take": takes[takes @ weights <= capacity][0].tolist()}],
            }
        )
    return instances


def write_instances(folder: Path, instances: list[dict[str, Any]]) -> Path:
    """One JSON file an instance."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, instance in enumerate(instances):
        (folder / f"instance-{number + 1:04}.json").write_text(json.dumps(instance))
    return folder


KINDS: dict[str, tuple[Callable[..., Any], Callable[[Path, Any], object], str]] = {
    "knapsacks": (knapsacks, write_instances, ""),
    "rosters": (rosters, write_rosters, ""),
    "sudoku": (sudokus, write_numbers, ".csv"),
    "timetables": (timetables, np.save, ".npy"),
}
"""How each is made and written, and the suffix of its file."""


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", choices=list(KINDS))
    parser.add_argument("path", type=Path)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    make, write, _ = KINDS[given.kind]
    write(given.path, make(*given.sizes, np.random.default_rng(given.seed)))


if __name__ == "__main__":
    main()
