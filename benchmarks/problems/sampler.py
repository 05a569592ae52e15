"""Draw assignments by simulated annealing, many independent chains at once.

Every move is its own inverse and all solutions have the same energy, so a chain with no goal
of its own gives a near-uniform solution.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from benchmarks.problems.spec import Ints, Random, Spec


@dataclass(frozen=True)
class Goal:
    """What one chain is after, besides keeping the rules."""

    bound: int = 0
    """A ground bound, whose slack is pulled towards `slack` with the force `pull`."""
    slack: int = 0
    pull: float = 0.0
    breaks: str = ""
    """The one family that must end up broken."""
    favour: int | None = None
    """A value that as many cells as possible should take."""


class Sampler:
    """The ground bounds of one instance, numbered, and chains over its assignments."""

    def __init__(self, spec: Spec, rng: Random) -> None:
        self.spec, self.rng = spec, rng
        sizes = [int(np.prod(cells.shape)) for cells in spec.arrays.values()]
        self.low = np.repeat([cells.low for cells in spec.arrays.values()], sizes)
        self.high = np.repeat([cells.high for cells in spec.arrays.values()], sizes)
        self.grids = [a[0] for a in spec.split(np.arange(sum(sizes))[None]).values()]
        families: list[str] = []
        limits: list[int] = []
        for family, bounds in spec.rules(**spec.split(self.low[None])).items():
            for slack, limit in bounds:
                entries = np.arange(np.size(limit)).reshape(np.shape(limit))
                numbers = np.broadcast_to(entries + max(limits, default=-1) + 1, slack.shape)
                limits += numbers.ravel().tolist()
                families += [family] * slack.size
        self.family, self.limit = np.array(families), np.array(limits)

    def slacks(self, rows: Ints) -> Ints:
        """The slack of each ground bound: [examples, bounds]."""
        families = self.spec.rules(**self.spec.split(rows)).values()
        parts = [bound.slack.reshape(len(rows), -1) for bounds in families for bound in bounds]
        return np.concatenate(parts, axis=1)

    def run(self, goals: list[Goal], steps: int) -> tuple[Ints, Ints]:
        """The assignments of the chains that succeeded, and the numbers of those chains."""
        rng, chains = self.rng, np.arange(len(goals))
        bound, target, pull = np.array([(g.bound, g.slack, g.pull) for g in goals]).T
        bound = bound.astype(int)
        waived = np.array([self.family == goal.breaks for goal in goals])
        # The pull has to outweigh the family that it breaks, which still keeps the damage small.
        weights = np.where(waived, 0.2, 1).astype(np.float32)
        keen = np.flatnonzero([goal.favour is not None for goal in goals])
        favoured = np.array([goals[chain].favour for chain in keen])[:, None]

        def energy(rows: Ints) -> Ints:
            slack = self.slacks(rows)
            total = np.einsum("ij,ij->i", np.sqrt(np.maximum(-slack, 0), dtype=np.float32), weights)
            total[keen] -= 0.3 * (rows[keen] == favoured).sum(axis=1)
            return np.asarray(total + pull * np.sqrt(abs(slack[chains, bound] - target)))

        rows = rng.integers(self.low, self.high + 1, (len(goals), len(self.low)), np.int16)
        now = energy(rows)
        for coldness in np.geomspace(2, 14, steps):
            moved = self._move(rows)
            then = energy(moved)
            taken = (then - now) * coldness <= rng.exponential(size=len(rows))
            rows[taken], now[taken] = moved[taken], then[taken]
        broken = self.slacks(rows) < 0
        done = ~(broken & ~waived).any(axis=1) & (broken.any(axis=1) == waived.any(axis=1))
        return rows[done], chains[done]

    def _move(self, rows: Ints) -> Ints:
        """Change a cell, swap two cells of a line, or swap them in two parallel lines."""
        rng, moved, chains = self.rng, rows.copy(), np.arange(len(rows))
        grid = self.grids[rng.integers(len(self.grids))]
        kind, axis = rng.integers(3), rng.integers(grid.ndim)
        lines = np.moveaxis(grid, axis, -1).reshape(-1, grid.shape[axis])
        line, place = (rng.integers(extent, size=(3, len(rows))) for extent in lines.shape)
        here = lines[line[0], place[0]]
        if kind == 0:
            moved[chains, here] = rng.integers(self.low[here[0]], self.high[here[0]] + 1, len(rows))
            return moved
        for turn in range(kind):
            # A plain list has one line, so its second swap makes a rotation of three cells.
            other = place[1 + turn * (len(lines) == 1)]
            a, b = lines[line[turn], place[0]], lines[line[turn], other]
            moved[chains, a], moved[chains, b] = moved[chains, b], moved[chains, a]
        return moved
