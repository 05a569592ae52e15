"""Ask a solver whether `others and not rule` has a solution, within a budget."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from modelgen.backend.protocol import Backend, Verdict
from modelgen.errors import LimitError, SolverError
from modelgen.ir.model import Binding, Rule
from modelgen.ir.problem import Problem
from modelgen.parallel import Deadline, Executor
from modelgen.verify.redundancy import Family
from modelgen.verify.trials import Trial, Trials

_CHECK = 1 / 4
"""The share of the budget that one solver call may take."""


@dataclass(frozen=True)
class Answer:
    """A verdict, and the processor time that it took."""

    verdict: Verdict
    seconds: float = 0
    failure: str = ""


def implied(
    backend: Backend, seconds: float, deadline: Deadline, rules: Sequence[Rule], problem: Problem
) -> Answer:
    """Whether the problem's rules imply all of `rules`."""
    start, failure = _processor_time(), ""
    verdict: Verdict = True
    try:
        for rule in rules:
            if not (left := deadline.left(seconds)):
                verdict = None
            elif verdict:
                verdict = backend.implies(problem, rule, seconds=left)
    except (LimitError, SolverError) as error:
        verdict, failure = None, str(error)
    return Answer(verdict, _processor_time() - start, failure)


def _processor_time() -> float:
    return sum(os.times()[:4])


class Prover:
    """The budget counts processor time, so a busy machine does not use it up."""

    def __init__(
        self,
        trials: Trials,
        backend: Backend,
        seconds: float,
        deadline: Deadline,
        executor: Executor,
    ) -> None:
        self.trials, self.backend = trials, backend
        self.deadline, self.executor = deadline, executor
        self.left, self.each = seconds, seconds * _CHECK
        self.failure = ""
        self._solvable: dict[Problem, bool] = {}

    @property
    def spent(self) -> bool:
        """Whether the budget or the time limit is used up."""
        return self.left <= 0 or self.deadline.passed()

    def know_solvable(self, binding: Binding) -> None:
        """Save the solver the search for a solution of this instance."""
        self._solvable |= {t.problem: True for t in self.trials.own if t.problem.binding is binding}

    def decide_all(self, order: Sequence[Family], pruned: set[int]) -> dict[Family, Verdict]:
        """Whether each family is implied; if so, it is left out of the later checks."""
        lone = [family for family in order if len(family) == 1 and self.trials.single]
        found = self._decide_together([number for (number,) in lone], pruned)
        verdicts = dict(zip(lone, found, strict=True))
        gone = pruned.union(*(family for family in lone if verdicts[family]))
        for family in order:
            if family not in verdicts:
                verdicts[family] = self._decide(family, gone)
                gone.update(family if verdicts[family] else ())
        return verdicts

    def _decide(self, family: Family, pruned: set[int]) -> Verdict:
        """Whether the rules that are left imply the family, on every trial."""
        rules = [self.trials.rules[number] for number in family]
        if self.spent or not (trials := self.trials.of(rules[0])):
            return None
        gone = pruned.union(family)
        others = [rule for number, rule in self.trials.rules.items() if number not in gone]
        problems = [trial.problem.with_rules(others) for trial in trials]
        # Most rules fail on the smallest instances, so those go first and alone.
        for batch in (problems[:1], problems[1:2], problems[2:]):
            seconds = self.each / max(len(batch) / 2, 1)
            check = partial(implied, self.backend, seconds, self.deadline, rules)
            answers = self.executor.map(check, batch)
            self.left -= sum(answer.seconds for answer in answers)
            self.failure = next((a.failure for a in answers if a.failure), self.failure)
            if not all(answer.verdict for answer in answers):
                return False if any(answer.verdict is False for answer in answers) else None
        return self._has_solutions(trials) or None

    def _decide_together(self, numbers: Sequence[int], pruned: set[int]) -> list[Verdict]:
        """The lone rules of a single instance in one call, so a solver can be incremental."""
        kept = {k: rule for k, rule in self.trials.rules.items() if k not in pruned}
        places = {number: place for place, number in enumerate(kept)}
        verdicts: list[Verdict] = [None] * len(numbers)
        if numbers and not self.spent:
            problem, start = self.trials.own[0].problem.with_rules(kept.values()), _processor_time()
            try:
                order = [places[number] for number in numbers]
                found = self.backend.prune(problem, order, seconds=self.deadline.left(self.left))
                if not any(found) or self._has_solutions(self.trials.own):
                    verdicts = found
            except (LimitError, SolverError) as error:
                self.failure = str(error)
            self.left -= _processor_time() - start
        return verdicts

    def _has_solutions(self, trials: list[Trial]) -> bool:
        """An instance with no solutions implies anything, so it proves nothing."""
        larger = [trial for trial in trials if trial.larger]
        return all(any(map(self._solves, some)) for some in (self.trials.own, larger) if some)

    def _solves(self, trial: Trial) -> bool:
        if trial.problem not in self._solvable and not self.deadline.passed():
            start, problem = _processor_time(), trial.problem.with_rules(self.trials.rules.values())
            try:
                found = self.backend.solve(problem, seconds=self.deadline.left(self.each))
                self._solvable[trial.problem] = bool(len(found.assignments))
            except (LimitError, SolverError) as error:
                self.failure = str(error)
            self.left -= _processor_time() - start
        return self._solvable.get(trial.problem, False)
