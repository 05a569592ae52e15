"""How the time of `learn` grows with the examples, the cells, the instances and the fields."""

from __future__ import annotations

from collections.abc import Iterator

from benchmarks.speed.bench import Bench, Taken, rule_count, table

COSTS = ("--learner", "costs")
COUNT_CP = ("--grammar", "count-cp")

# A kind of input, the options, its sizes, and its sizes with ten times the examples or cells.
CASES = [
    ("rosters", (), (50, 20, 28), [(500, 20, 28), (50, 60, 91)]),
    ("rosters", COUNT_CP, (50, 10, 14), [(500, 10, 14), (50, 30, 47)]),
    ("timetables", (), (50, 8, 20), [(500, 8, 20), (50, 25, 64)]),
    ("sudoku", (), (2000, 3), [(20_000, 3), (2000, 5)]),
    ("sudoku", COSTS, (2000, 2), [(20_000, 2), (2000, 3)]),
]
KNAPSACKS = [(100, 4), (1000, 4), (100, 40)]
"""Instances and data fields."""


def growth(bench: Bench) -> None:
    """Ten times the examples, and about ten times the cells, the instances or the data fields."""

    def rows() -> Iterator[list[object]]:
        for kind, options, usual, larger in CASES:
            runs = [bench.learn(bench.generated(kind, *s), *options) for s in (usual, *larger)]
            for (count, *shape), taken in zip((usual, *larger), runs, strict=True):
                cells = shape[0] ** 4 if kind == "sudoku" else shape[0] * shape[1]
                figures = taken.time, _ratio(taken, runs[0])
                name = f"{kind} `{' '.join(options)}`" if options else kind
                yield [
                    name,
                    f"{count:,}",
                    f"{cells:,}",
                    rule_count(taken),
                    *figures,
                    taken.cells[2],
                ]

    header = ["input", "examples", "cells", "rules", "seconds", "growth", "peak MB"]
    table("Growth of `learn`", header, rows())
    runs = [bench.learn(bench.generated("knapsacks", *sizes)) for sizes in KNAPSACKS]
    lines = (
        [
            f"{count:,}",
            fields,
            rule_count(taken),
            taken.time,
            _ratio(taken, runs[0]),
            taken.cells[2],
        ]
        for (count, fields), taken in zip(KNAPSACKS, runs, strict=True)
    )
    table("Knapsacks with one solution each", ["instances", "fields", *header[3:]], lines)


def _ratio(taken: Taken, usual: Taken) -> str:
    return f"{taken.seconds / usual.seconds:.1f}x" if taken.answered and usual.answered else "-"
