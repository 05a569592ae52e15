"""How likely examples are to pass a rule by luck. Evidence is minus the log of that, in nats."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from modelgen.ir.model import Bools, Ints
from modelgen.learn.rules.candidate import Candidate
from modelgen.learn.rules.samples import DRAWS, RIVALS, Sample
from modelgen.learn.statistics import Floats

_SHUNNED = 7
"""So many examples expected, and none seen, is no accident."""


@dataclass
class Luck:
    """A first look at a candidate, through the random assignments of the samples."""

    expected: float = 0
    """How many examples it would reject if they were like the rivals."""
    ceiling: float = 0
    """What the frequencies of the values leave to explain. Skewed data is not ruled data."""
    _passed: int = 0
    _drawn: int = 0

    @property
    def stark(self) -> bool:
        """Whether hardly any random assignment passes."""
        return self._passed <= 0.15 * self._drawn

    def surprising(self, exceptions: int) -> bool:
        """Whether so few exceptions could be more than luck."""
        return self.expected > 4 * exceptions

    def add(self, sample: Sample, broken: Bools) -> None:
        """Take in which columns of a sample break the candidate."""
        alike = int(np.count_nonzero(broken[sample.count : sample.count + DRAWS]))
        self.expected += sample.count * np.count_nonzero(broken[sample.count + DRAWS :]) / RIVALS
        self._passed, self._drawn = self._passed + DRAWS - alike, self._drawn + DRAWS
        if alike >= DRAWS - 1:
            self.ceiling = math.inf
        else:
            self.ceiling -= 3 * sample.count * math.log1p(-max(alike - 0.5, 0) / DRAWS)


@dataclass(frozen=True, eq=False)
class Trial:
    """What some candidates make of some assignments of one sample: [candidates, assignments]."""

    worst: NDArray[np.float32]
    """The largest excess of any tuple; positive where the candidate rejects the assignment."""
    broken: NDArray[np.float32]
    """How many tuples it breaks."""
    tuples: Floats

    @classmethod
    def of(cls, sample: Sample, candidates: list[Candidate], assignments: Ints) -> Trial:
        """Try the candidates on assignments, one a row."""
        shape = len(candidates), len(assignments)
        trial = cls(np.zeros(shape, np.float32), np.zeros(shape, np.float32), np.ones(shape[0]))
        if not len(assignments):
            return trial
        columns, last, values = sample.bench.columns(assignments), None, assignments
        for row, candidate in enumerate(candidates):
            if (candidate.expr, candidate.over) != last:
                last = candidate.expr, candidate.over
                values = sample.bench.compiled(*last).values(columns)
            if len(excess := sample.bench.excess(candidate, columns, values)):
                trial.worst[row] = worst = excess.max(axis=0)
                trial.tuples[row] = len(excess)
                if worst.max() > 0:
                    trial.broken[row] = (excess > 0).sum(axis=0, dtype=np.int32)
        return trial


def evidence(
    candidates: list[Candidate], samples: list[Sample], trials: list[Trial], masks: list[Bools]
) -> Floats:
    """The evidence for each candidate, if the masked assignments are what the other rules allow.

    A candidate that rejects a share p of them lets N examples through with chance (1 - p) ** N.
    """
    rejected = [(t.worst[:, mask] > 0).sum(axis=1) for t, mask in zip(trials, masks, strict=True)]
    total = np.sum(rejected, axis=0)
    # A few rejections may themselves be luck, so count one standard deviation less.
    trust = 1 - 1 / np.sqrt(np.maximum(total, 1))
    gains, loose = np.zeros(len(candidates)), np.zeros(len(candidates), bool)
    for place, (sample, trial, mask) in enumerate(zip(samples, trials, masks, strict=True)):
        size, count = int(mask.sum()), rejected[place]
        if not size:
            continue
        each = -np.log1p(-np.where(count == size, count, count * trust) * (total > 1) / (size + 1))
        if size >= 6:
            each = np.where(count == size, np.maximum(each, _beyond(trial, mask)), each)
        pressure, shunned = _pressure(candidates, place, trial, mask, count)
        # A walk stirs only a corner of a large instance, and each corner is as likely to fail.
        corners = np.minimum(trial.tuples, sample.bench.cells) / 40 if sample.large else 1
        gains += np.minimum(sample.count * each, pressure) * np.where(
            count < size, np.maximum(corners, 1), 1
        )
        loose |= sample.count * shunned > _SHUNNED
    examples = sum(sample.count for sample in samples)
    # If examples shun the room that a fitted bound leaves, some other rule is the real limit.
    gains[loose & np.array([not candidate.stated for candidate in candidates])] = 0
    # Moves understate how much an exact statement says. It is enough that it says something new.
    plain = np.array([candidate.plain for candidate in candidates]) & (total > 1)
    gains = np.where(plain, np.maximum(gains, examples), gains)
    gains += np.array([candidate.coincidence for candidate in candidates]) * (total > 1)
    gains = np.minimum(gains, [candidate.ceiling for candidate in candidates])
    # With e exceptions, luck needs only to let all but e examples through: a binomial tail.
    exceptions = np.array([candidate.exceptions for candidate in candidates])
    odds = np.log1p(examples * np.expm1(np.minimum(gains / examples, 300)))
    result: Floats = gains - exceptions * odds + [math.lgamma(e + 1) for e in exceptions]
    return np.minimum(result, gains)


def independence(samples: list[Sample], walked: list[Ints]) -> float:
    """What an example is worth, going by how far apart they lie and how far the rules allow.

    A solver's successive answers, or the best few of an optimisation, are near copies of each
    other. All that they share would pass for a rule, so they count as few examples, or as one.
    """

    def spread(rows: Ints) -> float:
        return float((rows != np.roll(rows, len(rows) // 2, axis=0)).mean())

    pairs = [(s, far) for s, far in zip(samples, walked, strict=True) if min(s.count, len(far)) > 4]
    if not pairs:
        return 1
    ratio = np.median([spread(s.examples) / max(spread(far), 1e-9) for s, far in pairs])
    count = sum(sample.count for sample in samples) / len(samples)
    return float(count ** -np.clip((0.75 - ratio) / 0.3, 0, 1))


def _beyond(trial: Trial, mask: Bools) -> Floats:
    """When every assignment is rejected: how far from passing they are, by their broken tuples."""
    broken = trial.broken[:, mask]
    mean, size = broken.mean(axis=1), broken.shape[1]
    if_independent = -trial.tuples * np.log1p(-mean * size / (trial.tuples * (size + 1)))
    result: Floats = np.minimum(if_independent, mean**2 / (2 * broken.var(axis=1) + 0.1))
    return result


def _pressure(
    candidates: list[Candidate], place: int, trial: Trial, mask: Bools, rejected: Ints
) -> tuple[Floats, Floats]:
    """How many examples would lie beyond a bound, going by how many press against it; and the
    share of the assignments within it that come closer than any example."""
    pressing = np.array([c.pressing[place] if c.pressing else (math.inf, 0) for c in candidates])
    worst = trial.worst[:, mask]
    near = ((worst >= pressing[:, 1:]) & (worst <= 0)).sum(axis=1)
    closer = ((worst > pressing[:, 1:]) & (worst <= 0)).sum(axis=1)
    shunned = np.maximum(closer - 2, 0) / (worst.shape[1] - rejected + 2)
    return pressing[:, 0] * (3 * (rejected + 1e-9) / (near + 0.5)), shunned
