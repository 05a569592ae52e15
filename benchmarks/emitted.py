"""Time emitted models beside textbook ones on the same solver: python -m benchmarks.emitted

Both sides get the same data, seeds and search. CP-SAT has one worker. Gecode has its default
search, except on the roster, which needs restarts. A time is CPU seconds from the model's text to
its answer, and the median over the seeds.
"""

import argparse
import json
import re
import resource
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from modelgen.backends.cpmpy.search import build

from benchmarks.textbook import models
from modelgen.backend import process
from modelgen.backend.registry import load_backend
from modelgen.ir.build import model_from_text
from modelgen.ir.problem import Problem

LIMIT = 30
RESTARTS = (
    "solve :: int_search(array1d(x), dom_w_deg, indomain_random) :: restart_luby(250) satisfy"
)


def queens(random: np.random.Generator) -> Problem:
    rules = [f"all_different(x[i] + {c} * i for i in range(n))" for c in (0, 1, -1)]
    return Problem(model_from_text({"x": (["n"], 1, "n")}, rules, {"n": 100}))


def sudoku(random: np.random.Generator) -> Problem:
    i, j = np.indices((25, 25))
    clue = random.permutation(25)[(5 * i + i // 5 + j) % 25] + 1
    rules = [
        "x[i, j] == clue[i, j] for i in range(n) for j in range(n) if clue[i, j] > 0",
        "all_different(x[i, j] for j in range(n)) for i in range(n)",
        "all_different(x[i, j] for i in range(n)) for j in range(n)",
        "all_different(x[a * s + i, b * s + j] for i in range(s) for j in range(s))"
        " for a in range(s) for b in range(s)",
    ]
    data = {"n": 25, "s": 5, "clue": clue * (random.random((25, 25)) < 0.55)}
    return Problem(model_from_text({"x": (["n", "n"], 1, "n")}, rules, data))


def roster(random: np.random.Generator) -> Problem:
    rules = [
        "sum(x[n, d] == v + 1 for n in range(nurses)) == cover[v]"
        " for d in range(days) for v in range(3)",
        "least <= sum(x[n, d] != 0 for d in range(days)) <= most for n in range(nurses)",
        "sum(x[n, d + k] != 0 for k in range(window)) <= busy"
        " for n in range(nurses) for d in range(days - window + 1)",
        "not (x[n, d] == 3 and x[n, d + 1] == 1) for n in range(nurses) for d in range(days - 1)",
    ]
    sizes = {"nurses": 20, "days": 28, "least": 13, "most": 18, "window": 5, "busy": 4}
    data = sizes | {"cover": [4, 4, 3]}
    return Problem(model_from_text({"x": (["nurses", "days"], 0, 3)}, rules, data))


def job_shop(random: np.random.Generator) -> Problem:
    on = "for j in range(jobs) for k in range(steps) if machine[j, k] == m"
    rules = [
        "x[j, k] + duration[j, k] <= x[j, k + 1] for j in range(jobs) for k in range(steps - 1)",
        f"no_overlap([x[j, k] {on}], [duration[j, k] {on}]) for m in range(steps)",
    ]
    machine = np.array([random.permutation(8) for _ in range(8)])
    duration = random.integers(1, 10, (8, 8))
    data = {"jobs": 8, "steps": 8, "horizon": 120, "machine": machine, "duration": duration}
    span = "max(x[j, steps - 1] + duration[j, steps - 1] for j in range(jobs))"
    variables = {"x": (["jobs", "steps"], 0, "horizon")}
    return Problem(model_from_text(variables, rules, data, minimize=span))


def cpu_seconds(solve: Callable[[], bool]) -> float:
    """Infinite if it gave no answer."""
    start = clock()
    return float("inf") if not solve() else clock() - start


def clock() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def on_gecode(name: str, problem: Problem, seed: int) -> tuple[float, float]:
    def solve(files: dict[str, str]) -> bool:
        if name == "roster":
            files["model.mzn"] = re.sub(r"(?m)^solve [^;]*", RESTARTS, files["model.mzn"])
        command = ["minizinc", "--solver", "gecode", "-r", str(seed + 1), *files]
        end = "==========" if problem.optimises else "----------"
        return end in process.run(command, files, seconds=LIMIT).stdout

    textbook = {
        "model.mzn": Path(models.__file__).with_name(f"{name}.mzn").read_text(encoding="utf-8"),
        "data.json": json.dumps(plain_data(problem), default=np.ndarray.tolist),
    }
    emitted = load_backend("minizinc").emit([problem])
    return cpu_seconds(partial(solve, emitted)), cpu_seconds(partial(solve, textbook))


def on_cp_sat(name: str, problem: Problem, seed: int) -> tuple[float, float]:
    def solve(model: Callable[[], Any]) -> bool:
        return bool(model().solve("ortools", time_limit=LIMIT, num_workers=1, random_seed=seed))

    script = load_backend("cpmpy").emit([problem])["model.py"]
    textbook = partial(getattr(models, name), **plain_data(problem))
    return cpu_seconds(lambda: solve(lambda: build(script)[0])), cpu_seconds(
        lambda: solve(textbook)
    )


def plain_data(problem: Problem) -> dict[str, Any]:
    return {name: value if value.ndim else int(value) for name, value in problem.values.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(parser.parse_args().seeds)
    on_cp_sat("job_shop", job_shop(np.random.default_rng(0)), 0)  # pay for the imports
    print("| problem | solver | emitted | textbook | ratio |\n|---|---|---|---|---|")
    for make in (queens, sudoku, roster, job_shop):
        for solver, race in (("Gecode", on_gecode), ("CP-SAT", on_cp_sat)):
            times = [race(make.__name__, make(np.random.default_rng(k)), k) for k in seeds]
            ours, theirs = map(statistics.median, zip(*times, strict=True))
            figures = f"{ours:.3f} | {theirs:.3f} | {ours / theirs:.2f}"
            print(f"| {make.__name__} | {solver} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
