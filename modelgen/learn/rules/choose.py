"""Choose the rules: add what the rules so far do not explain, then drop what the rest do."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from modelgen.ir.model import Bools, Ints
from modelgen.learn.rules.candidate import Candidate
from modelgen.learn.rules.chance import Floats, Trial, evidence
from modelgen.learn.rules.explore import Explorer, Pool
from modelgen.learn.rules.samples import Sample
from modelgen.parallel import Deadline

STEPS = 40
ROUNDS = 4
MOST_RULES = 60
_ENOUGH = 40
"""With fewer assignments left in the pools, they are drawn again before the next choice."""
_EAGERNESS = 1.0
"""How many nats of rank a candidate makes up for with e times the evidence."""


@dataclass
class Weighing:
    """Some candidates, tried on a pool from each sample."""

    candidates: list[Candidate]
    samples: list[Sample]
    pools: list[Pool]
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
        return np.maximum(*both)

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
        candidates: list[Candidate],
        confirm: Callable[[Candidate], int | None],
        rng: np.random.Generator,
        deadline: Deadline,
    ) -> None:
        self.samples, self._confirm, self._deadline = samples, confirm, deadline
        self.explorers = [Explorer(sample, 1 / len(samples), rng) for sample in samples]
        self.exact = [c for c in candidates if not c.exceptions]
        self.inexact = [c for c in candidates if c.exceptions]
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
        return Weighing(candidates, self.samples, pools)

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
        """Neighbours are cheap and show most rules. Walks find the rest."""
        for steps in (0, STEPS):
            while len(self.kept) < MOST_RULES and not self._deadline.passed():
                weighing = self.weigh([c for c in source() if c not in self.kept], steps)
                if not self._add_from(weighing, 1 if steps else 3):
                    break

    def _add_from(self, weighing: Weighing, strictness: float) -> bool:
        candidates, added = weighing.candidates, False
        thresholds = strictness * np.array([c.threshold for c in candidates])
        open_ = np.ones(len(candidates), bool)
        gains = weighing.gains()
        while (ready := open_ & (gains >= thresholds)).any():
            row = _best(candidates, gains, ready, weighing.rejections())
            open_[row] = False
            if not self.admit(candidates[row], float(gains[row])):
                continue
            added = True
            weighing.enforce(row)
            if sum(int(alive.sum()) for alive in weighing.alive) < _ENOUGH:
                return True
            gains = weighing.gains()
        rows = np.flatnonzero(open_ & weighing.rejections().any(axis=1))
        self.runners_up = [candidates[row] for row in rows]
        self.gains.update(zip(self.runners_up, gains[rows].tolist(), strict=True))
        return added

    def admit(self, candidate: Candidate, gain: float) -> bool:
        """Keep a candidate, if all the examples bear it out as the samples did."""
        exceptions = self._confirm(candidate)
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
        if (gains := weighing.gains())[0] < 3 * rule.threshold and not (
            rule.basic and gains[0] > 0
        ):
            weighing = self.weigh([rule, *rivals], 2 * STEPS, rule)
            gains = weighing.gains()
        if witness := weighing.witness(0):
            self.witnesses[rule] = witness
        if rule.basic:
            # Moves cannot reach everything, so only a solver may call such a rule implied.
            self.gains[rule] = float(gains[0]) if gains[0] >= rule.threshold else self.gains[rule]
            return
        self.gains[rule] = float(gains[0])
        scores = gains - [c.threshold for c in weighing.candidates]
        covers = weighing.rejections()
        covers = (covers & covers[0]).sum(axis=1) >= 0.98 * covers[0].sum()
        best = int(np.where(covers, scores, -np.inf).argmax())
        if scores[0] < 0 or scores[best] > 1.15 * scores[0] + 3:
            self.kept.remove(rule)
            better = weighing.candidates[best]
            if best and scores[best] > 0 and not self.admit(better, float(gains[best])):
                self.runners_up.remove(better)
                self.kept.append(rule)


def _best(candidates: list[Candidate], gains: Floats, ready: Bools, rejections: Bools) -> int:
    """What a person would write first, unless another says all that and clearly more."""
    ranks = np.array([c.rank for c in candidates])
    row = int(np.where(ready, ranks - _EAGERNESS * np.log(np.maximum(gains, 1)), np.inf).argmin())
    first = candidates[row]
    covers = ready & rejections[:, rejections[row]].all(axis=1)
    if first.basic:
        return row
    scores = np.where(covers, gains - [c.cost for c in candidates], -np.inf)
    close = covers & (scores >= 0.9 * scores.max() - 1) & (ranks <= first.rank + 4)
    return int(np.where(close, ranks, np.inf).argmin()) if close.any() else row
