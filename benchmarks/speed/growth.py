"""How the time of `learn` grows with the examples and with the cells."""

from __future__ import annotations

from collections.abc import Iterator

from benchmarks.speed.bench import Bench, rule_count, table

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


def growth(bench: Bench) -> None:
    """Ten times the examples, and about ten times the cells."""

    def rows() -> Iterator[list[object]]:
        for kind, options, usual, larger in CASES:
            runs = [bench.learn(bench.generated(kind, *s), *options) for s in (usual, *larger)]
            for (count, *shape), taken in zip((usual, *larger), runs, strict=True):
                cells = shape[0] ** 4 if kind == "sudoku" else shape[0] * shape[1]
                ratio = f"{taken.seconds / runs[0].seconds:.1f}x"
                figures = taken.time, ratio if taken.answered and runs[0].answered else "-"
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
