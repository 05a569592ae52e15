"""CaDiCaL, through PySAT, under a deadline."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from modelgen.backend.protocol import ClauseSolver, Verdict
from modelgen.parallel import Deadline
from modelgen.rewrite.clauses.formula import Clause

_SLICE = 2_000
"""Conflicts between two looks at the clock. CaDiCaL cannot be interrupted."""


class Cadical(ClauseSolver):
    """CaDiCaL 1.9.5."""

    def __init__(self) -> None:
        from pysat.solvers import Cadical195

        super().__init__()
        self.enter_context(interruptible())
        self._solver = self.enter_context(Cadical195())

    def add(self, clauses: Iterable[Clause]) -> None:
        self._solver.append_formula(clauses)

    def satisfiable(
        self, assumed: Sequence[int], deadline: Deadline, conflicts: float = math.inf
    ) -> Verdict:
        return satisfiable(self._solver, assumed, deadline, conflicts)

    def model(self) -> Sequence[int]:
        literals: list[int] = self._solver.get_model()
        return literals

    def core(self) -> set[int]:
        return set(self._solver.get_core() or ())


def satisfiable(
    solver: Any, assumptions: Sequence[int], deadline: Deadline, conflicts: float = math.inf
) -> Verdict:
    """Whether a PySAT solver has a solution, or None once the time or the conflicts run out."""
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
