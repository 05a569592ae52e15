"""Contrasts: assignments near the examples that some rules allow, found by random walks.

Each walk starts at an example and takes the moves that the rules accept (Metropolis et al., 1953).
A candidate that is no rule breaks as often in the examples as where the walks end.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from modelgen.ir.model import Bools, Ints
from modelgen.ir.nodes import Ref
from modelgen.ir.space import Space
from modelgen.learn.rules.candidate import Candidate
from modelgen.learn.rules.sample import Sample
from modelgen.learn.statistics import Floats
from modelgen.verify.moves import moves

Rules = tuple[Candidate, ...]
"""A walk keeps to these. One that the examples break at times, it breaks no more than they do."""

STEPS = 48
"""About one step for each kind of move that a grid has, and as many again."""
_STUCK = 0.25
"""If fewer walks than this end somewhere new, the moves are stuck."""
_PUZZLES = 10
"""The fewest instances that could show that one solution each is no accident."""
_DETOUR = 0.1
"""The chance that a detour takes a move with one more breach: cold enough to come back."""
_WALKS, _VALUES = 480, 60_000
"""Budgets: the walks of all instances together, and the cells of them all."""


@dataclass(frozen=True, eq=False)
class Contrasts:
    """`columns` is [cells, walks]. `alive` [instances, walks] marks each new assignment once."""

    columns: Ints
    alive: Bools
    stirred: Floats
    """For each instance, the share of what can change that one walk did change."""
    likeness: float
    """The share of their cells that pairs of examples have in common, beyond what rules and
    habits explain."""

    def seconds(self, sample: Sample) -> int:
        """If the instances seem to have one solution each, how many turned out to have more."""
        others = np.asarray(self.alive.any(axis=1))
        puzzles = len(others) >= _PUZZLES and sample.counts.max() == 1 and others.mean() <= 0.5
        return int(others.sum()) * bool(puzzles)

    @property
    def stuck(self) -> bool:
        """Whether few walks got anywhere."""
        return bool(self.alive.mean() < _STUCK)


class _Shape:
    """Instances of one shape, which are moved together."""

    def __init__(self, sample: Sample, members: list[int]) -> None:
        stack = sample.stack
        first = stack.spaces[members[0]]
        self.members = members
        self.cells = stack.starts[members, None] + np.arange(first.cells)
        lower, upper = stack.lower[self.cells].min(axis=0), stack.upper[self.cells].max(axis=0)
        self.moves = moves(Space({}, first.shapes, lower, upper))

    def move(self, kind: int, columns: Ints, rng: np.random.Generator) -> None:
        block = columns[self.cells].transpose(0, 2, 1)
        rows = block.reshape(-1, block.shape[2])
        self.moves[kind](rows, rng)
        columns[self.cells] = rows.reshape(block.shape).transpose(0, 2, 1)


class Walker:
    """Walks away from the examples of a sample."""

    def __init__(self, sample: Sample, rng: np.random.Generator) -> None:
        self.sample, self._rng = sample, rng
        stack, alike = sample.stack, defaultdict(list)
        for number, space in enumerate(stack.spaces):
            alike[tuple(space.shapes.values())].append(number)
        self._shapes = [_Shape(sample, members) for members in alike.values()]
        self.kinds = range(max(len(shape.moves) for shape in self._shapes))
        self._sizes = np.diff(stack.starts)
        self.walks = int(np.clip(min(_WALKS / len(stack.spaces), _VALUES / stack.cells), 8, 256))
        self._low, self._high = (e.astype(stack.dtype)[:, None] for e in (stack.lower, stack.upper))
        self._hash = rng.integers(2**62, size=(stack.cells, 1))

    def one_move(self, kind: int, count: int, rules: Rules) -> tuple[Ints, Ints]:
        """`count` examples, and each after a move of one of the `kinds`: [cells, count]."""
        starts = self._starts(count)
        return starts, self._moved(starts, [kind % len(s.moves) for s in self._shapes], rules)[0]

    def walk(self, rules: Rules, effort: int = 1) -> Contrasts:
        """Where walks end that keep to the rules. `effort` makes them longer, and more."""
        starts = self._starts(self.walks * effort)
        state = starts.copy()
        for _ in self._steps(state, rules, STEPS * effort):
            pass
        contrasts = self._contrasts(starts, state)
        if rules and effort > 1 and contrasts.stuck:
            starts = self._starts(max(_VALUES // self.sample.stack.cells, self.walks))
            return self._contrasts(starts, self._detour(starts.copy(), rules, STEPS * effort))
        return contrasts

    def _steps(
        self, state: Ints, rules: Rules, steps: int, leniency: float = 0
    ) -> Iterator[dict[Candidate, Ints]]:
        """Move the state in place. After each step, give the energy of each rule it may break."""
        energies = {
            c: c.energy(self.sample.stack, state) for c in rules if leniency or c.tally.slips
        }
        yield energies
        # Each round tries the kinds of move by how they fared in the rounds before.
        tried = [np.zeros((2, len(shape.moves))) for shape in self._shapes]
        for count in (STEPS // 2, STEPS // 2, steps - STEPS):
            for kinds in np.array([self._kinds(counts, count) for counts in tried]).T.tolist():
                passed = self._step(state, kinds, rules, energies, leniency).mean(axis=1)
                for shape, kind, counts in zip(self._shapes, kinds, tried, strict=True):
                    counts[:, kind] += 1, passed[shape.members].mean()
                yield energies

    def _detour(self, state: Ints, rules: Rules, steps: int) -> Ints:
        """Walk on through assignments that break the rules, and keep the last that did not."""
        allowed, walk = state.copy(), self._steps(state, rules, steps, _DETOUR)
        first = {rule: energy.copy() for rule, energy in next(walk).items()}
        for energies in walk:
            back = np.all([energies[rule] <= first[rule] for rule in rules], axis=0)
            np.copyto(allowed, state, where=np.repeat(back, self._sizes, axis=0))
        return allowed

    def _starts(self, count: int) -> Ints:
        places = np.arange(count) % self.sample.examples.shape[1]
        return self.sample.examples[:, self._rng.permutation(self.sample.examples.shape[1])[places]]

    def _kinds(self, counts: Floats, steps: int) -> Ints:
        """Each kind gets its due share of the steps, as random draws would not ensure."""
        share = np.where(counts[0] > 0, (counts[1] + 1e-3) / np.maximum(counts[0], 1), 0.5)
        # A move that always passes is mostly a symmetry, which leads nowhere new.
        odds = np.sqrt(share * (1.05 - share))
        marks = (np.arange(steps) + self._rng.random()) / max(steps, 1)
        return self._rng.permutation(np.searchsorted(np.cumsum(odds / odds.sum())[:-1], marks))

    def _in_each(self, cells: Bools) -> Ints:
        """Of marks [cells, walks], how many each instance has."""
        return np.add.reduceat(cells, self.sample.stack.starts[:-1], axis=0, dtype=np.int32)

    def _moved(self, state: Ints, kinds: list[int], rules: Rules) -> tuple[Ints, Bools]:
        """The state after one move, and where that is new and within the domains."""
        stack, moved = self.sample.stack, state.copy()
        for shape, kind in zip(self._shapes, kinds, strict=True):
            shape.move(kind, moved, self._rng)
        outside = (moved < self._low) | (moved > self._high)
        if outside.any():
            moved = np.where(np.repeat(self._in_each(outside) > 0, self._sizes, 0), state, moved)
        # A variable that a rule computes from others follows them, or no move would be allowed.
        for rule in rules:
            if rule.defines and isinstance(rule.bound, Ref):
                cells = stack.address(rule.bound, stack.expand(rule.over)[0]).lower
                values = stack.compiled(rule.expr, rule.over).values(moved)
                moved[cells] = np.clip(values, self._low[cells], self._high[cells])
        return moved, self._in_each(moved != state) > 0

    def _step(
        self,
        state: Ints,
        kinds: list[int],
        rules: Rules,
        energies: dict[Candidate, Ints],
        leniency: float,
    ) -> Bools:
        """Move the state and its `energies` where the rules allow, and say where that was."""
        moved, passed = self._moved(state, kinds, rules)
        after = {}
        for rule in rules:
            walks = np.flatnonzero(passed.any(axis=0))
            if not len(walks):
                return passed
            if rule in energies:
                after[rule] = rule.energy(self.sample.stack, moved)
                more = np.maximum(after[rule] - energies[rule], 0)
                passed &= self._rng.random(more.shape) < leniency**more
            elif 2 * len(walks) < passed.shape[1]:
                passed[:, walks] &= rule.breaches(self.sample.stack, moved[:, walks]) == 0
            else:
                passed &= rule.breaches(self.sample.stack, moved) == 0
        np.copyto(state, moved, where=np.repeat(passed, self._sizes, axis=0))
        for rule, counts in after.items():
            np.copyto(energies[rule], counts, where=passed)
        return passed

    def _contrasts(self, starts: Ints, ends: Ints) -> Contrasts:
        stack, changed = self.sample.stack, starts != ends
        keys = np.add.reduceat(ends * self._hash, stack.starts[:-1], axis=0)
        moved = self._in_each(changed)
        order = np.argsort(np.where(moved > 0, keys, 0), axis=1, kind="stable")
        ranked = np.take_along_axis(np.where(moved > 0, keys, 0), order, axis=1)
        alive = np.zeros(keys.shape, bool)
        np.put_along_axis(alive, order, np.diff(ranked, axis=1, prepend=0) != 0, axis=1)
        alive &= moved > 0
        free = self._in_each(changed.any(axis=1, keepdims=True))[:, 0]
        apart = self._in_each(self.sample.draws != np.roll(self.sample.draws, 1, axis=1))
        reach = free * apart.mean(axis=1) / self._sizes * alive.sum(axis=1)
        stirred = np.clip((moved * alive).sum(axis=1) / np.maximum(reach, 1e-9), 1e-3, 1)
        return Contrasts(ends, alive, stirred, self._likeness(ends))

    def _likeness(self, ends: Ints) -> float:
        sample = self.sample
        several = np.flatnonzero(sample.counts > 1)
        spreads = np.zeros(2)
        for number in several.tolist():
            cells = slice(*sample.stack.starts[number : number + 2])
            own = sample.examples[cells, : sample.counts[number]]
            spreads += [_spread(own), min(_spread(ends[cells]), _spread(sample.draws[cells]))]
        return float(np.clip(1 - spreads[0] / spreads[1], 0, 1)) if spreads[1] else 0


def _spread(columns: Ints) -> float:
    """The share of their cells in which pairs of assignments differ."""
    count = columns.shape[1]
    shifts = {max(count * k // 7, 1) for k in (1, 2, 3)}
    return float(np.mean([(columns != np.roll(columns, k, axis=1)).mean() for k in shifts]))
