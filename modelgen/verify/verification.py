"""The quick check after learning: each emitted model judges a sample as the evaluator does."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from modelgen.backend.protocol import Backend
from modelgen.errors import LimitError
from modelgen.ir.model import Ints
from modelgen.ir.problem import Problem
from modelgen.parallel import NEVER, SERIAL, Deadline, Executor
from modelgen.verify.assignments import near_misses, sample
from modelgen.verify.examples import Labelled, spread
from modelgen.verify.verdicts import Answers, Disagreement, Tally, ask

INSTANCES = 2
SOLUTIONS = 10
NON_SOLUTIONS = 5
NEAR_MISSES = 15
"""The sample on each instance. `validate` is the thorough check."""
VALUES = 100_000
"""On a large instance the sample shrinks to about this many values."""
CELLS = 20_000
"""A larger instance takes a solver too long to load."""
SECONDS = 20
"""For one instance. Judging whole assignments needs no search, so this is seldom reached."""


@dataclass(frozen=True)
class Verification:
    """How one back end judged the sample."""

    backend: str
    solver: str
    instances: int
    solutions: Tally
    non_solutions: Tally
    near_misses: Tally
    disagreements: tuple[Disagreement, ...] = ()
    failure: str = ""

    @property
    def ok(self) -> bool:
        """No verdict was wrong. Some may be undecided."""
        return not self.disagreements

    @property
    def summary(self) -> str:
        """One line on what was proved and what was not."""
        if self.disagreements:
            first = self.disagreements[0]
            return f"On {first.instance}, {first.message}; run `modelgen validate` for details."
        kinds = (
            (self.solutions, "solution", "solutions"),
            (self.non_solutions, "non-solution", "non-solutions"),
            (self.near_misses, "near miss", "near misses"),
        )
        agreed = [
            f"{t.agreed} {one if t.agreed == 1 else many}" for t, one, many in kinds if t.agreed
        ]
        undecided = sum(tally.undecided for tally, *_ in kinds)
        reason = self.failure or ("the solver gave no answer" if undecided else "no examples")
        if not agreed:
            return f"{self.backend}: not verified ({reason})."
        places = "1 instance" if self.instances == 1 else f"{self.instances} instances"
        rest = f"; {undecided} undecided ({reason})" if undecided else ""
        return (
            f"{self.backend}: {self.solver} agrees with the evaluator on {', '.join(agreed)}"
            f" from {places}{rest}."
        )


def verify(
    cases: Sequence[Labelled],
    backends: Sequence[Backend],
    *,
    seed: int = 0,
    deadline: Deadline = NEVER,
    executor: Executor = SERIAL,
) -> list[Verification]:
    """Run each back end's emitted model on a sample of the smallest and the largest instance."""
    random = np.random.default_rng(seed)
    small = [case for case in cases if case.problem.cells <= CELLS]
    if cases and not small:
        cells = min(case.problem.cells for case in cases)
        reason = f"{cells:,} variables are too many for the quick check; run `modelgen validate`"
        none = Tally()
        return [Verification(b.name, b.name, 0, none, none, none, (), reason) for b in backends]
    samples = [(case.problem, _sample(case, random)) for case in spread(small, INSTANCES)]
    return executor.map(partial(_verify, samples, deadline), backends)


def _sample(case: Labelled, random: np.random.Generator) -> list[Ints]:
    counts = np.array([SOLUTIONS, NON_SOLUTIONS, NEAR_MISSES])
    share = min(VALUES / max(case.problem.cells * counts.sum(), 1), 1)
    good, bad, near = np.ceil(counts * share).astype(int).tolist()
    solutions = sample(case.solutions, good, random)
    misses = near_misses(case.problem, solutions, near, random)
    return [solutions, sample(case.non_solutions, bad, random), misses]


def _verify(
    samples: list[tuple[Problem, list[Ints]]], deadline: Deadline, backend: Backend
) -> Verification:
    answers: list[Answers] = []
    for problem, groups in samples:
        try:
            answers.append(ask(backend, problem, groups, deadline.left(SECONDS)))
        except LimitError as error:  # the model is sound, though this solver cannot hold it
            answers.append(replace(ask(backend, problem, groups, 0), failure=str(error)))
    good, bad, near = (sum((one.tallies[k] for one in answers), Tally()) for k in range(3))
    wrong = tuple(found for one in answers for found in one.disagreements)
    late = "the time limit was reached" if deadline.passed() else ""
    failure = next((one.failure for one in answers if one.failure), late)
    return Verification(
        backend.name, backend.version(), len(samples), good, bad, near, wrong, failure
    )
