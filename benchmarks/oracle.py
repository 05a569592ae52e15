"""An oracle for `modelgen learn --oracle`: `python -m benchmarks.oracle PROBLEM`.

PROBLEM is a folder of the benchmark data, or one that `benchmarks.problems` wrote. The true rules
are stated in NumPy, with nothing from modelgen.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.problems import earlier
from benchmarks.problems.__main__ import PROBLEMS
from benchmarks.problems.instances import spec_of
from benchmarks.problems.spec import Ints


@cache
def _judge(folder: Path, instance: str) -> Callable[[dict[str, Ints]], bool]:
    content = json.loads((folder / "train" / f"{instance}.json").read_text(encoding="utf-8"))
    if folder.name not in PROBLEMS:
        rules, data = earlier.RULES[folder.name], content.get("inputData", {})
        return lambda arrays: bool(rules(data, *arrays.values()))
    spec = spec_of(PROBLEMS[folder.name][1], int(instance.removeprefix("instance")), content)

    def holds(arrays: dict[str, Ints]) -> bool:
        families = spec.rules(**{name: values[None] for name, values in arrays.items()})
        return all((bound.slack >= 0).all() for bounds in families.values() for bound in bounds)

    return holds


def is_valid(folder: Path, instance: str, assignment: dict[str, Any]) -> bool:
    """Whether an assignment obeys the true rules of a training instance."""
    return _judge(folder, instance)({name: np.array(cells) for name, cells in assignment.items()})


def main() -> None:
    """Answer a question a line."""
    for line in sys.stdin:
        print(json.dumps(is_valid(Path(sys.argv[1]), **json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
