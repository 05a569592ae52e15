"""The state of the choice: the candidates, the rules kept so far, and the evidence for each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from modelgen.ir.model import Ints
from modelgen.learn.rules.candidate import Candidate
from modelgen.learn.rules.chance import independence
from modelgen.learn.rules.explore import Explorer
from modelgen.learn.rules.samples import Sample
from modelgen.learn.rules.weighing import Weighing
from modelgen.parallel import Deadline

Confirm = Callable[[Candidate, list[Candidate]], float | None]
"""Tries a candidate, beside the kept rules, on all the examples. The answer is the largest share
of an instance that breaks it, or None if that rules it out."""
_RARE = 0.01


class Selection:
    """`exact` candidates hold on every example of the samples, and `inexact` ones nearly do."""

    def __init__(
        self, samples: list[Sample], confirm: Confirm, rng: np.random.Generator, deadline: Deadline
    ) -> None:
        self.samples, self.confirm, self.deadline = samples, confirm, deadline
        self.explorers = [Explorer(sample, 1 / len(samples), rng) for sample in samples]
        self.exact: list[Candidate] = []
        self.inexact: list[Candidate] = []
        self.kept: list[Candidate] = []
        self.gains: dict[Candidate, float] = {}
        """The evidence for each candidate, when it was last weighed."""
        self.witnesses: dict[Candidate, tuple[int, Ints]] = {}
        self.independence = 1.0
        """What an example is worth, from 1 down to 1 / N where they are near copies."""

    def waiting(self, candidates: list[Candidate]) -> list[Candidate]:
        """Those that are not kept, the nearest to their threshold first."""
        rest = [c for c in candidates if c not in self.kept]
        return sorted(rest, key=lambda c: c.cost - self.gains.get(c, 0))

    def weigh(
        self, candidates: list[Candidate], steps: int, without: Candidate | None = None
    ) -> Weighing:
        """Try candidates on what the kept rules allow, as far as a walk of `steps` finds it."""
        rules = [rule for rule in self.kept if rule is not without]
        pools = [explorer.pool(rules, steps, candidates) for explorer in self.explorers]
        if rules and steps and without is None:
            self.independence = independence(self.samples, [p.assignments[p.far] for p in pools])
        return Weighing(candidates, self.kept, self.samples, pools, self.independence)

    def in_reach(self, candidate: Candidate, gain: float) -> bool:
        """Whether it falls short by no more than a short walk can be off."""
        threshold = candidate.threshold(self.kept)
        return gain < threshold and (candidate.completes(self.kept) or gain >= 0.6 * threshold - 1)

    def admit(self, candidate: Candidate, gain: float) -> bool:
        """Keep a candidate, if all the examples bear it out as the samples did."""
        broken = self.confirm(candidate, self.kept)
        if broken is None:
            (self.inexact if candidate.exceptions else self.exact).remove(candidate)
            return False
        if broken and not candidate.exceptions:
            self.exact.remove(candidate)
            self.inexact.append(candidate := replace(candidate, exceptions=1))
            if broken > _RARE or not candidate.plain:
                return False
        self.kept.append(candidate)
        self.gains[candidate] = gain
        return True

    def witness(self, rule: Candidate) -> tuple[int, Ints] | None:
        """The number of an instance, and an assignment that no kept rule but `rule` rejects."""
        others = [c for c in self.kept if c is not rule and not c.exceptions]
        known = self.witnesses.get(rule)
        for explorer in self.explorers:
            number = explorer.sample.number
            if known and known[0] == number and explorer.accepts(others, known[1][None]).all():
                return known
            if (found := explorer.witness(others, rule)) is not None:
                return number, found
        return None
