"""What a back end does. It must emit and solve; the rest has defaults built on those two."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from modelgen.ir.model import Ints, Rule
from modelgen.ir.nodes import Call, Each, Op
from modelgen.ir.problem import Problem

Verdict = bool | None
"""Yes, no, or None for undecided."""


@dataclass(frozen=True, eq=False)
class Solutions:
    """What a search found: different flat assignments [solutions, cells]."""

    assignments: Ints
    complete: bool
    """The search ran to its end: there are no other solutions, or the optimum is proved."""
    cost: int | None = None
    """When optimising, the solver's own value of `evaluate.cost` for the solution."""
    failure: str = ""
    """Why the solver stopped early, if it crashed, hung or reported an error."""


@dataclass(frozen=True)
class Count:
    """A number of solutions. It is only a lower bound unless it is exact."""

    solutions: int
    exact: bool
    failure: str = ""


class Backend(ABC):
    """One output language and its solver. Solving runs the emitted files.

    `seconds` is the budget of a whole call. A model that the language cannot express raises
    `InputError`, and a missing solver `SolverError`; any other trouble gives "undecided".
    """

    name: ClassVar[str]
    formats: ClassVar[tuple[str, ...]]
    """The names that `--emit` takes. The first is the one that the solver reads."""

    def __init__(self, templates: Path | None = None) -> None:
        self.templates = templates

    def missing(self) -> str | None:
        """How to install the solver, if it is not there."""
        return None

    def version(self) -> str:
        """The solver's name and version."""
        return self.name

    @abstractmethod
    def emit(self, problems: Sequence[Problem], form: str | None = None) -> dict[str, str]:
        """File names and their text, for instances of one model. This needs no solver.

        Only enforced rules are written. One instance gives one file of each suffix, named
        `model`. With several, what differs between them is named after each binding.
        """

    @abstractmethod
    def solve(
        self, problem: Problem, *, limit: int = 1, optimise: bool = False, seconds: float = 60
    ) -> Solutions:
        """Up to `limit` solutions or, with `optimise`, the one of least `evaluate.cost`."""

    def verify(self, problem: Problem, assignments: Ints, *, seconds: float = 60) -> list[Verdict]:
        """Whether the emitted model accepts each assignment."""
        raise NotImplementedError

    def count(self, problem: Problem, *, limit: int = 1_000_000, seconds: float = 60) -> Count:
        """The number of solutions; enumeration stops at `limit`."""
        found = self.solve(problem, limit=limit, seconds=seconds)
        return Count(len(found.assignments), found.complete, found.failure)

    def implies(self, problem: Problem, rule: Rule, *, seconds: float = 1) -> Verdict:
        """Whether every solution of `problem` satisfies `rule`."""
        broken = Rule(Call("any", (Each(Op("not", (rule.condition,)), rule.over),)))
        found = self.solve(problem.with_rules((*problem.model.enforced, broken)), seconds=seconds)
        return False if len(found.assignments) else True if found.complete else None

    def prune(self, problem: Problem, order: Sequence[int], *, seconds: float = 1) -> list[Verdict]:
        """For each enforced rule in `order`, whether the others imply it; if so it is left out
        of the later checks. A back end with an incremental solver overrides this."""
        rules = dict(enumerate(problem.model.enforced))
        verdicts = []
        for number in order:
            others = problem.with_rules(r for k, r in rules.items() if k != number)
            verdicts.append(self.implies(others, rules[number], seconds=seconds / len(order)))
            if verdicts[-1]:
                del rules[number]
        return verdicts
