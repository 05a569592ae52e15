"""The child process of a toulbar2 session. It imports little, to start quickly."""

from __future__ import annotations

import heapq
import os
import time
from itertools import count as numbers
from typing import Any, NamedTuple

from modelgen.backend import toulbar2_clock as clock

_PROBE = 20_000
"""Backtracks that a query may spend under guessed upper bounds."""
_UNLIMITED = 2**60


class Request(NamedTuple):
    """Cells with their index, (cell, index) pairs that are ruled out, costs by cell, and the
    indices of a solution to improve on, if any."""

    fixed: dict[int, int]
    barred: list[tuple[int, int]]
    costs: dict[int, list[int]]
    start: list[int]


class _Found(NamedTuple):
    cost: int
    indices: list[int]


def answer(
    requests: list[Request],
    cells: int,
    count: int,
    effort: tuple[float, int | None, float],
    end: float,
) -> list[tuple[list[list[int]], bool]]:
    """For each request on model.wcsp, its cheapest rows, and whether the search was complete.

    No search goes on once `time.time()` has reached `end`.
    """
    import pytoulbar2

    solver = pytoulbar2.CFN()
    solver.NoPreprocessing()
    try:
        solver.Read("model.wcsp")
        # The reader takes a malformed file for an empty problem.
        if solver.GetNbVars() <= cells:
            raise RuntimeError("toulbar2 did not read all the variables")
        possible = solver.SolveFirst() is not None
    except solver.Contradiction:
        possible = False
    if not possible:
        return [([], True)] * len(requests)
    search, results = _Search(solver, cells, *effort), []
    for request in requests:
        os.write(1, b"query\n")
        results.append(search.cheapest(request, count, end))
    return results


class _Search:
    def __init__(
        self, solver: Any, cells: int, seconds: float, backtracks: int | None, gap: float
    ) -> None:
        self.solver, self.network, self.cells = solver, solver.CFN.wcsp, cells
        self.seconds, self.gap = seconds, gap
        self.backtracks = _UNLIMITED if backtracks is None else backtracks
        self.top = self.network.getUb()
        self.margin = 1
        """How far above its first lower bound the last optimum was."""
        self.end, self.spent, self.finished = 0.0, 0, True

    def cheapest(self, request: Request, count: int, end: float) -> tuple[list[list[int]], bool]:
        """Lawler's method: a solution splits what is left by the first cell that differs."""
        self.end, self.spent, self.finished = min(time.time() + self.seconds, end), 0, True
        waiting: list[tuple[int, int, list[int], Request]] = []
        rows, parts, order = [], [request], numbers()
        while True:
            for part in parts:
                if best := self._best(part):
                    heapq.heappush(waiting, (best.cost, next(order), best.indices, part))
            if not waiting:
                break
            _, _, row, (fixed, barred, costs, _) = heapq.heappop(waiting)
            rows.append(row)
            if len(rows) == count:
                break
            parts = []
            for cell in [cell for cell in range(self.cells) if cell not in fixed]:
                parts.append(Request(fixed, [*barred, (cell, row[cell])], costs, []))
                fixed = {**fixed, cell: row[cell]}
        return rows, self.finished

    def _best(self, request: Request) -> _Found | None:
        solver, network, depth = self.solver, self.network, self.solver.Depth()
        first = None
        if request.start:
            first = self._best(request._replace(fixed=dict(enumerate(request.start)), start=[]))
        solver.Store()
        try:
            network.setUb(self.top)
            # Not sooner: preprocessing lowers the bound to the costs that can still be paid.
            network.assign(self.cells, 0)  # the spare variable
            for cell, index in request.barred:
                network.remove(cell, index)
            network.assignLS(list(request.fixed), list(request.fixed.values()), False)
            for cell, costs in request.costs.items():
                network.postUnaryConstraint(cell, costs, True)
            network.propagate()
            best, complete = self._falling(first) if first else self._rising(network.getLb())
            self.finished &= complete
            return best
        except solver.Contradiction:
            network.whenContradiction()
            return None
        finally:
            solver.Restore(depth)

    def _rising(self, floor: int) -> tuple[_Found | None, bool]:
        """A tight upper bound prunes almost everything, so guess low and raise the guess."""
        last = self.spent + min(_PROBE, (self.backtracks - self.spent) // 2)
        margin, best, complete = self.margin, None, True
        while complete and not best and floor + margin < self.top:
            best, complete = self._below(floor + margin, last)
            margin *= 2
        if not (best and complete):
            best, complete = self._falling(best)
        if best and complete and best.cost > floor:
            self.margin = (self.margin + best.cost - floor) // 2 + 1
        return best, complete

    def _falling(self, best: _Found | None) -> tuple[_Found | None, bool]:
        """With a gap, search in ever longer runs, each only for what is better by that share."""
        run = 100 if self.gap else _UNLIMITED
        while True:
            bound = best.cost - int(best.cost * self.gap) if best else self.top
            last = min(self.spent + run, self.backtracks)
            better, complete = self._below(bound, last)
            if complete or last == self.backtracks or time.time() >= self.end:
                return better or best, complete and bool(better or not best or bound == best.cost)
            best, run = better or best, 2 * run

    def _below(self, bound: int, last: int) -> tuple[_Found | None, bool]:
        """The best solution under `bound`, and whether the search ended before backtrack `last`."""
        solver, network, depth = self.solver, self.network, self.solver.Depth()
        if time.time() >= self.end:
            return None, False
        solver.Option.backtrackLimit = max(last - self.spent, 1)
        solver.Store()
        try:
            network.setUb(bound)
            network.initSolutionCost()
            network.enforceUb()
            clock.stop_at(solver, self.end)
            found = solver.SolveNext()
            self.spent += solver.GetNbBacktracks()
            best = _Found(network.getSolutionCost(), found[0][: self.cells]) if found else None
            return best, solver.Limit is None
        except solver.Contradiction:
            network.whenContradiction()
            return None, True
        finally:
            clock.cancel(solver)
            solver.Restore(depth)
            network.setUb(self.top)
