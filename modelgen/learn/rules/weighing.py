"""Candidates side by side on one pool of assignments, and which of them to prefer."""

from __future__ import annotations

import numpy as np

from modelgen.ir.model import Bools, Ints
from modelgen.learn.rules.candidate import Candidate
from modelgen.learn.rules.chance import Trial, evidence
from modelgen.learn.rules.explore import Pool
from modelgen.learn.rules.samples import Sample
from modelgen.learn.statistics import Floats

_STRONGER = 10
"""A stronger form of a rule may be one nat longer for each tenth more evidence."""


class Weighing:
    """Some candidates, tried on a pool from each sample that the `kept` rules allow."""

    def __init__(
        self,
        candidates: list[Candidate],
        kept: list[Candidate],
        samples: list[Sample],
        pools: list[Pool],
        independence: float,
    ) -> None:
        self.candidates, self.pools, self.independence = candidates, pools, independence
        self._kept, self._samples = kept, samples
        pairs = zip(samples, pools, strict=True)
        self._trials = [Trial.of(sample, candidates, pool.assignments) for sample, pool in pairs]
        self._alive = [np.ones(len(pool.far), bool) for pool in pools]

    def gains(self) -> Floats:
        """The evidence for each candidate. Neighbours understate it, so walks count alone too."""
        if not self.candidates:
            return np.zeros(0)
        far = [alive & pool.far for alive, pool in zip(self._alive, self.pools, strict=True)]
        both = (
            evidence(self.candidates, self._samples, self._trials, m) for m in (self._alive, far)
        )
        return np.maximum(*both) * self.independence

    def thresholds(self) -> Floats:
        """The evidence that each candidate needs."""
        return np.array([candidate.threshold(self._kept) for candidate in self.candidates])

    def ranks(self) -> Floats:
        """How early a person would think of each candidate, given the kept rules."""
        return np.array([c.rank - 3 * c.completes(self._kept) for c in self.candidates])

    def rejections(self) -> Bools:
        """[candidates, assignments that no enforced candidate rejects]"""
        pairs = zip(self._trials, self._alive, strict=True)
        return np.concatenate([trial.worst[:, alive] > 0 for trial, alive in pairs], axis=1)

    def enforce(self, row: int) -> None:
        """Leave out what one candidate rejects."""
        for trial, alive in zip(self._trials, self._alive, strict=True):
            alive &= trial.worst[row] <= 0

    def witness(self, row: int) -> tuple[int, Ints] | None:
        """The number of an instance, and an assignment of it that a candidate rejects."""
        for sample, pool, trial in zip(self._samples, self.pools, self._trials, strict=True):
            if len(rejected := np.flatnonzero(trial.worst[row] > 0)):
                return sample.number, pool.assignments[rejected[0]]
        return None

    def best(self, gains: Floats, among: Bools) -> int:
        """What a person would write first, unless another says all that and clearly more."""
        ranks, basic = self.ranks(), np.array([c.basic for c in self.candidates])
        row = int(np.where(among, ranks - np.log(np.maximum(gains, 1)), np.inf).argmin())
        if basic[row]:
            return int(np.where(among & basic, ranks, np.inf).argmin())
        return self.strongest_form(row, gains, among & (ranks <= ranks[row] + 4))

    def strongest_form(self, row: int, gains: Floats, among: Bools) -> int:
        """The best of the candidates that reject all that one of them does."""
        rejections = self.rejections()
        covers = among & rejections[:, rejections[row]].all(axis=1)
        lengths = self.ranks() - _STRONGER * np.log(np.maximum(gains, 1))
        best = int(np.where(covers, lengths, np.inf).argmin())
        if rejections[best].all():
            return best
        # Of those that the pool cannot tell apart, the others only claim more than it shows.
        same = covers & (rejections == rejections[best]).all(axis=1)
        return int(np.where(same, self.ranks(), np.inf).argmin())
