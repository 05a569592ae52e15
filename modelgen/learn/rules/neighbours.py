"""Assignments one move from the examples, whatever they break, and who rejects which."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from modelgen.ir.model import Bools
from modelgen.learn.rules.candidate import Candidate
from modelgen.learn.rules.contrasts import STEPS, Rules, Walker
from modelgen.learn.statistics import Floats

_SMALL = 6
"""The most cells that a small move changes: a short cycle between two lines."""
_VALUES = 600_000
"""A budget: the cells of all the small moves together."""


class Neighbours:
    """`rules` matter only where one of them computes a variable from others."""

    def __init__(self, walker: Walker, rules: Rules) -> None:
        self._sample = sample = walker.sample
        moved = [walker.one_move(kind, walker.walks // 8 + 1, rules) for kind in walker.kinds]
        self._small: list[slice] = []
        # A walk mixes a small instance well enough.
        if sample.stack.cells > 2 * STEPS * len(sample.numbers):
            changed = [(starts != ends).sum() / starts.shape[1] for starts, ends in moved]
            small = np.flatnonzero(np.array(changed) <= _SMALL * len(sample.numbers)).tolist()
            count = max(_VALUES // sample.stack.cells // max(len(small), 1), 8)
            moved = [walker.one_move(kind, count, rules) for kind in small] + moved
            self._small = [slice(k * count, (k + 1) * count) for k in range(len(small))]
        self._starts, self._ends = (np.hstack(side) for side in zip(*moved, strict=True))
        self._rejects: dict[Candidate, Bools] = {}

    def rejects(self, candidate: Candidate) -> Bools:
        """Where a move breaks it more than the example did: [instances, neighbours]."""
        if candidate not in self._rejects:
            stack = self._sample.stack
            before = candidate.breaches(stack, self._starts) if candidate.tally.slips else 0
            self._rejects[candidate] = candidate.breaches(stack, self._ends) > before
        return self._rejects[candidate]

    def covers(self, rule: Candidate, weaker: Candidate) -> bool:
        """Whether a rule rejects all that another does, leaving its own slips aside."""
        among = self.rejects(weaker)
        if rule.tally.slips:
            clean = among & (rule.breaches(self._sample.stack, self._starts) == 0)
            among = clean if clean.any() else among
        return bool(among.any() and self.rejects(rule)[among].all())

    def allowed(self, rules: Iterable[Candidate]) -> Bools:
        """The neighbours that none of the rules rejects."""
        allowed = np.ones((len(self._sample.numbers), self._ends.shape[1]), bool)
        for rule in rules:
            allowed &= ~self.rejects(rule)
        return allowed

    def unhindered(self, candidates: Sequence[Candidate], rules: Iterable[Candidate]) -> Floats:
        """Of the small moves that break each candidate, the share that the rules allow.

        Moves break and mend tuples at rates that balance. Rules can only slow the mending, so with
        them a candidate breaks at least this share as often as without. That holds for each kind
        of move, and needs no walk, which on a large instance stirs only a corner.
        """
        if not self._small or not candidates:
            return np.zeros(len(candidates))
        broken = np.array([self.rejects(candidate) for candidate in candidates])
        both = (broken & self.allowed(rules)).sum(axis=1), broken.sum(axis=1)
        free, every = (np.array([a[:, kind].sum(axis=1) for kind in self._small]) for a in both)
        # The best of several kinds may be so by luck, so count two standard deviations less.
        return np.asarray(np.maximum((free - 2 * np.sqrt(free)) / (every + 1), 0).max(axis=0))
