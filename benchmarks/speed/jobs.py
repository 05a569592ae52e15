"""Each job as a command line and as a call of the API.

As a program, `python -m benchmarks.speed.jobs EXAMPLES GIVEN MODEL OUTPUT JOB...` makes those
calls in one process, and prints the seconds of each.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from modelgen import LearnOptions, Model
from modelgen.backend.registry import format_names

SOLUTIONS = 100
"""`count` stops here, as these problems have astronomically many."""
SECONDS = 10
"""For `solve`, `suggest`, `count` and `prune`."""
CALL = 1
"""Seconds for each of the solver calls in `validate`."""


@dataclass(frozen=True)
class Job:
    line: list[object]
    call: Callable[[], object]


def jobs(examples: Path, given: Path, model: Path, output: Path) -> dict[str, Job]:
    """The first job writes the model that the others use."""

    def learn(folder: Path, **how: Any) -> Job:
        flags = [word for name, value in how.items() for word in (f"--{name}", value)]
        return Job(
            ["learn", examples, "-o", folder, *flags],
            lambda: Model.learn(examples, LearnOptions(**how), output=folder),
        )

    def use(command: str, words: list[object], *arguments: Any, **named: Any) -> Job:
        limit = ["--time-limit", named["time_limit"]] if "time_limit" in named else []
        return Job(
            [command, model, *words, *limit],
            lambda: str(getattr(Model.load(model), command)(*arguments, **named)),
        )

    return {
        "learn": learn(model),
        "learn --grammar count-cp": learn(output, grammar="count-cp"),
        "learn --learner costs": learn(output, learner="costs"),
        "prune": use("prune", ["-o", output], time_limit=SECONDS),
        **{
            f"export --emit {form}": use("export", ["--emit", form, "-o", output], form, output)
            for form in format_names()
        },
        "check": use("check", [examples], examples),
        "solve": use("solve", [], time_limit=SECONDS),
        "solve --given": use("solve", ["--given", given], given, time_limit=SECONDS),
        "suggest": use("suggest", ["--given", given], given, time_limit=SECONDS),
        "count": use("count", ["--limit", SOLUTIONS], limit=SOLUTIONS, time_limit=SECONDS),
        "validate": use("validate", [examples], examples, time_limit=CALL),
    }


def main() -> None:
    import_module("cpmpy")  # a program that uses the API pays for this once
    every = jobs(*map(Path, sys.argv[1:5]))
    for name in sys.argv[5:]:
        start = time.perf_counter()
        every[name].call()
        print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main()
