"""Choose the rules: add what the rules so far do not explain, then drop what the rest do."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from modelgen.ir.model import Bools, Ints
from modelgen.learn.rules.candidate import MARGIN, Candidate
from modelgen.learn.rules.chance import Floats, Trial, evidence, independence
from modelgen.learn.rules.explore import DEEP, STEPS, Explorer, Pool
from modelgen.learn.rules.samples import RIVALS, Sample
from modelgen.parallel import Deadline

ROUNDS = 4
MOST_RULES = 60
_ENOUGH = 40
"""With fewer assignments left in the pools, they are drawn again before the next choice."""
_STRONGER = 10
"""A stronger form of a rule may be one nat longer for each tenth more evidence."""


@dataclass
class Weighing:
    """Some candidates, tried on a pool from each sample."""

    candidates: list[Candidate]
    samples: list[Sample]
    pools: list[Pool]
    independence: float
    trials: list[Trial] = field(init=False)
    alive: list[Bools] = field(init=False)

    def __post_init__(self) -> None:
        pairs = zip(self.samples, self.pools, strict=True)
        self.trials = [
            Trial.of(sample, self.candidates, pool.assignments) for sample, pool in pairs
        ]
        self.alive = [np.ones(len(pool.far), bool) for pool in self.pools]

    def gains(self) -> Floats:
        """The evidence for each candidate. Neighbours understate it, so walks count alone too."""
        if not self.candidates:
            return np.zeros(0)
        far = [alive & pool.far for alive, pool in zip(self.alive, self.pools, strict=True)]
        both = (evidence(self.candidates, self.samples, self.trials, m) for m in (self.alive, far))
        return np.maximum(*both) * self.independence

    def rejections(self) -> Bools:
        """[candidates, assignments still alive]"""
        pairs = zip(self.trials, self.alive, strict=True)
        return np.concatenate([trial.worst[:, alive] > 0 for trial, alive in pairs], axis=1)

    def enforce(self, row: int) -> None:
        """Leave out what one candidate rejects."""
        for trial, alive in zip(self.trials, self.alive, strict=True):
            alive &= trial.worst[row] <= 0

    def witness(self, row: int) -> tuple[int, Ints] | None:
        """The number of an instance, and an assignment of it that a candidate rejects."""
        for sample, pool, trial in zip(self.samples, self.pools, self.trials, strict=True):
            if len(rejected := np.flatnonzero(trial.worst[row] > 0)):
                return sample.number, pool.assignments[rejected[0]]
        return None


class Chooser:
    """`confirm` counts the examples, among all, that break a candidate; None rules it out."""

    def __init__(
        self,
        samples: list[Sample],
        confirm: Callable[[Candidate, list[Candidate]], int | None],
        rng: np.random.Generator,
        deadline: Deadline,
    ) -> None:
        self.samples, self._confirm, self._deadline = samples, confirm, deadline
        self.explorers = [Explorer(sample, 1 / len(samples), rng) for sample in samples]
        self.exact: list[Candidate] = []
        self.inexact: list[Candidate] = []
        self.independence = 1.0
        """What an example is worth, from 1 down to 1 / N where they are near copies."""
        self.kept: list[Candidate] = []
        self.gains: dict[Candidate, float] = {}
        self.witnesses: dict[Candidate, tuple[int, Ints]] = {}
        self.runners_up: list[Candidate] = []
        """What rejected something that the kept rules allow, when last tried."""

    def weigh(
        self, candidates: list[Candidate], steps: int, without: Candidate | None = None
    ) -> Weighing:
        """Try candidates on what the kept rules allow."""
        pools = [explorer.pool(self.kept, steps, without) for explorer in self.explorers]
        return Weighing(candidates, self.samples, pools, self.independence)

    def witness(self, rule: Candidate) -> tuple[int, Ints] | None:
        """The number of an instance, and an assignment that the other kept rules accept."""
        others = [c for c in self.kept if c is not rule and not c.exceptions]
        for explorer in self.explorers:
            number, found = self.witnesses.get(rule, (None, None))
            if number != explorer.sample.number or not explorer.accepts(others, found[None]).all():
                found = explorer.witness([*others, rule], rule)
            if found is not None:
                return explorer.sample.number, found
        return None

    def offer(self, candidates: list[Candidate]) -> list[Ints] | None:
        """Take more candidates, and keep the plainly true ones at once.

        If there are any, the answer holds, for each sample, assignments that they allow.
        """
        self.exact += [c for c in candidates if not c.exceptions]
        self.inexact += [c for c in candidates if c.exceptions]
        before, trusted = len(self.kept), [c for c in candidates if c.trusted]
        if not trusted:
            return None
        while True:
            weighing = self.weigh(
                [c for c in trusted if c in self.exact and c not in self.kept], STEPS
            )
            if self._deadline.passed() or not self._add_from(weighing):
                break
        self._gauge(weighing.pools)
        return [pool.mixed(RIVALS) for pool in weighing.pools] if len(self.kept) > before else None

    def _gauge(self, pools: list[Pool]) -> None:
        self.independence = independence(self.samples, [p.assignments[p.far] for p in pools])

    def choose(self) -> None:
        """Settle on the rules that hold on every example, then look for ones that nearly do."""
        self._settle(lambda: self.exact)
        before, runners_up = list(self.kept), self.runners_up
        if self.inexact and not self._deadline.passed():
            self._grow(lambda: self.inexact)
        if self.kept == before:
            self.runners_up = runners_up
        else:
            self._settle(lambda: self.exact + self.inexact)

    def _settle(self, source: Callable[[], list[Candidate]]) -> None:
        seen: list[set[Candidate]] = []
        self._grow(source)
        while self._shrink() and len(seen) < ROUNDS and set(self.kept) not in seen:
            seen.append(before := set(self.kept))
            self._grow(source)
            if set(self.kept) == before and self.gains.keys() >= before:
                break

    def _grow(self, source: Callable[[], list[Candidate]]) -> None:
        while len(self.kept) < MOST_RULES and not self._deadline.passed():
            weighing = self.weigh([c for c in source() if c not in self.kept], STEPS)
            if self.kept:
                self._gauge(weighing.pools)
                weighing.independence = self.independence
            if not self._add_from(weighing) and not self._look_closer(source()):
                break

    def _in_reach(self, candidate: Candidate, gain: float) -> bool:
        """Whether it falls short by no more than a short walk can be off."""
        threshold = candidate.threshold(self.kept)
        return gain < threshold and (threshold < MARGIN or gain >= 0.6 * threshold - 1)

    def _look_closer(self, source: list[Candidate]) -> bool:
        """Weigh again, with more care, the candidates that only just fall short."""
        runners_up = self.runners_up
        close = [
            c for c in source if c not in self.kept and self._in_reach(c, self.gains.get(c, 0))
        ]
        if not close or self._add_from(self.weigh(close, DEEP)):
            return bool(close)
        self.runners_up = runners_up
        return False

    def _add_from(self, weighing: Weighing) -> bool:
        """Keep candidates for as long as one pool can tell, and say if there were any."""
        candidates, added = weighing.candidates, False
        ranks = np.array([c.rank for c in candidates])
        open_ = np.ones(len(candidates), bool)
        gains = weighing.gains()
        while (ready := open_ & (gains >= [c.threshold(self.kept) for c in candidates])).any():
            rejections = weighing.rejections()
            row = _best(candidates, gains, ready, rejections)
            simpler = open_ & ~ready & (ranks < ranks[row] - 1) & (rejections.mean(axis=1) > 0.1)
            if added and (rejections.shape[1] < _ENOUGH or simpler.any()):
                return True
            open_[row] = False
            if self.admit(candidates[row], float(gains[row])):
                added = True
                weighing.enforce(row)
                gains = weighing.gains()
        rows = np.flatnonzero(open_ & weighing.rejections().any(axis=1))
        self.runners_up = [candidates[row] for row in rows]
        self.gains.update({candidates[row]: float(gains[row]) for row in np.flatnonzero(open_)})
        return added

    def admit(self, candidate: Candidate, gain: float) -> bool:
        """Keep a candidate, if all the examples bear it out as the samples did."""
        exceptions = self._confirm(candidate, self.kept)
        if exceptions is not None and bool(exceptions) <= bool(candidate.exceptions):
            self.kept.append(candidate)
            self.gains[candidate] = gain
            return True
        (self.inexact if candidate.exceptions else self.exact).remove(candidate)
        if exceptions is not None:
            self.inexact.append(replace(candidate, exceptions=1))
        return False

    def _shrink(self) -> bool:
        """Weigh each rule against all the others, the least likely first."""
        before = list(self.kept)
        for rule in sorted(before, key=lambda c: (not c.exceptions, c.rank), reverse=True):
            if not self._deadline.passed():
                self._review(rule)
        return self.kept != before

    def _review(self, rule: Candidate) -> None:
        rivals = [] if rule.basic else [c for c in self.runners_up if c not in self.kept]
        rivals = sorted(rivals, key=lambda c: c.cost - self.gains[c])[:30]
        weighing = self.weigh([rule, *rivals], 0, rule)
        gains = weighing.gains()
        if not weighing.witness(0) and self._weaker_form(rule):
            self.kept.remove(rule)
            return
        if gains[0] < 1.5 * rule.threshold(self.kept) and not (rule.basic and weighing.witness(0)):
            weighing = self.weigh([rule, *rivals], 2 * STEPS, rule)
            gains = weighing.gains()
        if not rule.basic and self._in_reach(rule, gains[0]):
            weighing = self.weigh([rule, *rivals], DEEP, rule)
            gains = weighing.gains()
        if witness := weighing.witness(0):
            self.witnesses[rule] = witness
        if rule.basic:
            self.gains[rule] = (
                float(gains[0]) if gains[0] >= rule.threshold(self.kept) else self.gains[rule]
            )
            return
        self.gains[rule] = float(gains[0])
        scores = gains - [c.threshold(self.kept) for c in weighing.candidates]
        covers = weighing.rejections()
        covers = (covers & covers[0]).sum(axis=1) >= 0.98 * covers[0].sum()
        best = _strongest(weighing.candidates, gains, covers)
        # A second bound has just had its close look. Noise alone must not undo that.
        slack = 1 if rule.threshold(self.kept) < MARGIN else 0
        if scores[0] < -slack or (best and scores[best] > scores[0]):
            self.kept.remove(rule)
            better = weighing.candidates[best]
            if best and scores[best] > 0 and not self.admit(better, float(gains[best])):
                self.runners_up.remove(better)
                self.kept.append(rule)

    def _weaker_form(self, rule: Candidate) -> bool:
        """Whether all that a rule rejects is rejected by one other rule, as a circuit does for
        all-different; or, for a total, by the finer totals that add up to it.

        Any move breaks an exact sum, which so seems to imply everything. Only a solver can tell.
        """
        judged = [explorer.judged(self.kept) for explorer in self.explorers]
        row = self.kept.index(rule)
        accept = np.concatenate([verdicts[:, ~verdicts[row]] for verdicts in judged], axis=1)
        if rule.exact_sum:
            tuples = [self.samples[0].bench.expand(c.over)[0].count for c in self.kept]
            finer = [
                c.linear and count > tuples[row] for c, count in zip(self.kept, tuples, strict=True)
            ]
            return rule.linear and not accept[finer].all(axis=0).any()
        others = [c is not rule and not (c.exact_sum or c.exceptions) for c in self.kept]
        return not accept[others].any(axis=1).all()


def _best(candidates: list[Candidate], gains: Floats, ready: Bools, rejections: Bools) -> int:
    """What a person would write first, unless another says all that and clearly more."""
    ranks, strength = np.array([c.rank for c in candidates]), np.log(np.maximum(gains, 1))
    row = int(np.where(ready, ranks - strength, np.inf).argmin())
    if candidates[row].basic:
        return int(np.where(ready & [c.basic for c in candidates], ranks, np.inf).argmin())
    covers = ready & rejections[:, rejections[row]].all(axis=1) & (ranks <= ranks[row] + 4)
    return _strongest(candidates, gains, covers)


def _strongest(candidates: list[Candidate], gains: Floats, among: Bools) -> int:
    lengths = np.array([c.rank for c in candidates]) - _STRONGER * np.log(np.maximum(gains, 1))
    return int(np.where(among, lengths, np.inf).argmin())
