"""The program that gives model.py to one of CPMpy's solvers. It imports nothing of modelgen.

It reads request.json, and prints `solution OBJECTIVE VALUE...` for each solution as it is found.
Then comes `complete` if the search ended, or `refused REASON`.
"""

from __future__ import annotations

import json
import runpy
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any


def _main(solver: str, arrays: list[str], limit: int, seconds: float) -> None:
    import cpmpy
    import numpy as np
    from cpmpy.exceptions import NotSupportedError

    warnings.simplefilter("ignore")
    script = runpy.run_path("model.py")
    model, variables = script["build"](**script["DATA"])
    cells = [cell for array in arrays for cell in np.ravel(variables[array])]
    seen: set[tuple[int, ...]] = set()

    def show() -> None:
        values = tuple(int(c.lb if c.value() is None else c.value()) for c in cells)
        if values not in seen:
            seen.add(values)
            goal = model.objective_.value() if model.has_objective() else 0
            print("solution", int(goal), *values, flush=True)

    try:
        if model.has_objective():
            complete = _optimise(solver, model, show, seconds)
        else:
            posted = cpmpy.SolverLookup.get(solver, model)
            found = posted.solveAll(display=show, time_limit=seconds, solution_limit=limit)
            complete = found < limit and _has_ended(posted)
    except (NotSupportedError, NotImplementedError, ImportError) as error:
        print("refused", *str(error).split())
    else:
        print("complete" * complete)


def _has_ended(posted: Any) -> bool:
    return posted.status().exitstatus.name in ("OPTIMAL", "UNSATISFIABLE")


def _optimise(solver: str, model: Any, show: Callable[[], None], seconds: float) -> bool:
    """Whether the search ended. A solver that takes no objective is asked for better solutions."""
    import cpmpy
    from cpmpy.exceptions import NotSupportedError

    goal, end = model.objective_, time.monotonic() + seconds
    with suppress(NotSupportedError, NotImplementedError):
        posted = cpmpy.SolverLookup.get(solver, model)
        if posted.solve(time_limit=seconds):
            show()
        return _has_ended(posted)
    posted = cpmpy.SolverLookup.get(
        solver, cpmpy.Model(model.constraints, goal >= goal.get_bounds()[0])
    )
    while (left := end - time.monotonic()) > 0:
        if not posted.solve(time_limit=left):
            return _has_ended(posted)
        show()
        posted.add(goal < goal.value() if model.objective_is_min else goal > goal.value())
    return False


if __name__ == "__main__":
    _main(**json.loads(Path("request.json").read_text(encoding="utf-8")))
