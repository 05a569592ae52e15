"""Flat rows through the command line: `python -m benchmarks.flat_rows [--data DIR]`.

Jigsaw Sudoku from 100 solutions and Sudoku from 1,000,000, each as 81 shuffled columns.
"""

from __future__ import annotations

import argparse
import json
import lzma
import os
import subprocess
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np
from pysat.solvers import Solver

from benchmarks.problems.spec import Ints, Random


def jigsaw_solutions(regions: Ints, count: int, rng: Random) -> Ints:
    """Solutions from a SAT solver, each started from a few random givens."""
    n = len(regions)
    literals = np.arange(n**3).reshape(n, n, n) + 1
    groups = [*literals, *literals.transpose(1, 0, 2), *(literals[regions == k] for k in range(n))]
    once = np.concatenate([literals.reshape(-1, n), *(group.T for group in groups)]).tolist()
    clauses = once + [[-a, -b] for clause in once for a, b in combinations(clause, 2)]
    rows: list[Ints] = []
    with Solver(name="cadical195", bootstrap_with=clauses) as solver:
        while len(rows) < count:
            if solver.solve(rng.choice(literals.ravel(), n + 3).tolist()):
                values = np.reshape(solver.get_model(), (-1, n)).argmax(axis=1)
                rows.append(rng.permutation(n)[values] + 1)
    return np.array(rows)


def sudoku_solutions(data: Path, count: int, rng: Random) -> Ints:
    """The training pool's solutions, under as many renamings of the digits as it takes."""
    with lzma.open(next((data / "sudoku").glob("rrn-validation*")), "rt") as file:
        lines = [line.split(",")[1].strip() for line in file]
    pool = np.array([[*map(int, line)] for line in lines if line.isdigit()]) - 1
    rounds = -(-count // len(pool))
    return np.concatenate([rng.permutation(9).astype(np.uint8)[pool] + 1 for _ in range(rounds)])[
        :count
    ]


def measure(title: str, rows: Ints, rng: Random, *options: str) -> None:
    """Learn from rows of digits with their columns shuffled, and print what it took."""
    with tempfile.TemporaryDirectory() as folder:
        text = np.full((len(rows), 2 * rows.shape[1]), ord(","), np.uint8)
        text[:, ::2], text[:, -1] = rows[:, rng.permutation(rows.shape[1])] + ord("0"), ord("\n")
        header = ",".join(f"v{k}" for k in range(rows.shape[1])) + "\n"
        source, output = Path(folder, "rows.csv"), Path(folder, "output.json")
        source.write_bytes(header.encode() + text.tobytes())
        del text
        start = time.perf_counter()
        with output.open("w") as file:
            command = ["modelgen", "learn", str(source), "-o", folder, "--json", *options]
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=file).pid, 0)
        seconds = time.perf_counter() - start
        if status:
            raise SystemExit(f"{title}: modelgen failed")
        rules = json.loads(output.read_text())["rules"]
    different = sum("all_different" in json.dumps(rule) for rule in rules)
    print(
        f"{title}: {len(rules)} rules, {different} all-different; {seconds:.1f} s,"
        f" {usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss // 1024} MB",
        flush=True,
    )


def main() -> None:
    """Measure both."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.flat_rows", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data, rng = parser.parse_args().data, np.random.default_rng(0)
    exam = max((data / "planning/jigsaw_sudoku/exam").glob("*.json"))
    regions = np.array(json.loads(exam.read_text())["inputData"]["regions"])
    measure("jigsaw, 100 rows", jigsaw_solutions(regions, 100, rng), rng, "--no-prune")
    measure("Sudoku, 1,000,000 rows", sudoku_solutions(data, 1_000_000, rng), rng)


if __name__ == "__main__":
    main()
