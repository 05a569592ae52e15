"""CaDiCaL, through PySAT, under a deadline."""

from __future__ import annotations

import math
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

    with interruptible(), Cadical195(bootstrap_with=clauses) as solver:
        yield solver


def satisfiable(
    solver: Any, assumptions: Sequence[int], deadline: Deadline, conflicts: float = math.inf
) -> Verdict:
    """Whether there is a solution, or None once the time or the conflicts have run out."""
    while True:
        solver.conf_budget(int(min(_SLICE, conflicts)))
        answer: Verdict = solver.solve_limited(assumptions)
        conflicts -= _SLICE
        if answer is not None or conflicts <= 0 or deadline.passed():
            return answer


@contextmanager
def interruptible() -> Iterator[None]:
    """Turn what PySAT raises on Ctrl-C into `KeyboardInterrupt`."""
    import pysolvers

    try:
        yield
    except pysolvers.error as error:
        if "keyboard interrupt" in str(error):
            raise KeyboardInterrupt from None
        raise
