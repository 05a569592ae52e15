"""CaDiCaL and RC2, through PySAT, under a deadline."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from modelgen.backend.protocol import Verdict
from modelgen.parallel import Deadline
from modelgen.rewrite.clauses.formula import Clause

_SLICE = 2_000
"""Conflicts between two looks at the clock. CaDiCaL cannot be interrupted."""


@contextmanager
def cadical(clauses: Iterable[Clause] = ()) -> Iterator[Any]:
    """An incremental solver that holds the clauses."""
    from pysat.solvers import Cadical195

    with _interruptible(), Cadical195(bootstrap_with=clauses) as solver:
        yield solver


def satisfiable(
    solver: Any, assumptions: Sequence[int], deadline: Deadline, conflicts: float = math.inf
) -> Verdict:
    """Whether there is a solution, or None once the time or the conflicts have run out."""
    while True:
        solver.conf_budget(_SLICE)
        answer: Verdict = solver.solve_limited(assumptions)
        conflicts -= _SLICE
        if answer is not None or conflicts <= 0 or deadline.passed():
            return answer


def cheapest(weighted: Any, deadline: Deadline) -> tuple[list[int], int] | None:
    """The best solution of a satisfiable `WCNF` and its weight, or None if time runs out."""
    from pysat.examples.rc2 import RC2, RC2Stratified

    search = RC2Stratified if weighted.soft else RC2
    with _interruptible(), search(weighted, adapt=True) as solver:
        alarm = threading.Timer(deadline.left(1e6), solver.interrupt)
        alarm.start()
        try:
            model = solver.compute(expect_interrupt=True)
        finally:
            alarm.cancel()
            alarm.join()
        return None if model is None or solver.interrupted else (model, solver.cost)


@contextmanager
def _interruptible() -> Iterator[None]:
    import pysolvers

    try:
        yield
    except pysolvers.error as error:
        if "keyboard interrupt" in str(error):  # how PySAT reports Ctrl-C
            raise KeyboardInterrupt from None
        raise
