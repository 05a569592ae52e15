"""Weighted clauses, solved by PySAT's RC2 (Ignatiev, Morgado and Marques-Silva, 2019)."""

from __future__ import annotations

import threading
from typing import Any

from modelgen.backend.cadical import interruptible
from modelgen.parallel import Deadline


def cheapest(weighted: Any, deadline: Deadline) -> tuple[list[int], int] | None:
    """The best solution of a satisfiable `WCNF` and its weight, or None if time runs out."""
    from pysat.examples.rc2 import RC2, RC2Stratified

    search = RC2Stratified if weighted.soft else RC2
    with interruptible(), search(weighted, adapt=True) as solver:
        alarm = threading.Timer(deadline.left(1e6), solver.interrupt)
        alarm.start()
        try:
            model = solver.compute(expect_interrupt=True)
        finally:
            alarm.cancel()
            alarm.join()
        return None if model is None or solver.interrupted else (model, solver.cost)
