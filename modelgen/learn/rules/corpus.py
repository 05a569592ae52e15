"""All the examples, for the last word on what the samples suggest."""

from __future__ import annotations

import numpy as np

from modelgen.data.examples import Dataset
from modelgen.errors import InputError
from modelgen.ir import evaluate
from modelgen.ir.model import Bools, Ints, Rule
from modelgen.ir.problem import Problem
from modelgen.learn.statistics import distinct_rows


class Corpus:
    """The distinct solutions of each instance, apart from those that are set `aside`."""

    def __init__(
        self, dataset: Dataset, problems: list[Problem], aside: list[Bools] | None = None
    ) -> None:
        self.instances, self.problems = dataset.instances, problems
        self.rows: list[Ints] = []
        self.solutions: list[Ints] = []
        for number, (instance, problem) in enumerate(zip(self.instances, problems, strict=True)):
            values = instance.solutions.values
            _require_in_domain(problem, instance.name, values)
            rows = distinct_rows(values)[0]
            rows = rows if aside is None else rows[~aside[number][rows]]
            self.rows.append(rows)
            self.solutions.append(values if len(rows) == len(values) else values[rows])
        self.size = sum(map(len, self.rows))

    def exceptions(self, rules: list[Rule], allowed: int) -> list[int] | None:
        """How many solutions of each instance break some rule.

        None if more than `allowed` do in all, or if a rule is undefined on some instance.
        """
        counts = []
        for problem, solutions in zip(self.problems, self.solutions, strict=True):
            try:
                counts.append(
                    int((~evaluate.satisfied(problem, tuple(rules), solutions)).any(1).sum())
                )
            except InputError:
                return None
            if sum(counts) > allowed:
                return None
        return counts

    def breaking(self, rules: list[Rule]) -> list[Bools]:
        """Which examples of each instance, repeats included, break any of the rules."""
        return [
            np.asarray(~evaluate.satisfied(problem, tuple(rules), instance.solutions.values).all(1))
            for instance, problem in zip(self.instances, self.problems, strict=True)
        ]

    def names(self, chosen: list[Bools]) -> tuple[str, ...]:
        """What the user calls these examples."""
        several = len(self.instances) > 1
        return tuple(
            f"{instance.name}: {name}" if several and not instance.solutions.names else name
            for instance, rows in zip(self.instances, chosen, strict=True)
            for name in map(instance.solutions.name, np.flatnonzero(rows).tolist())
        )


def _require_in_domain(problem: Problem, name: str, values: Ints) -> None:
    if (
        len(values)
        and not evaluate.in_domain(problem, np.stack([values.min(0), values.max(0)])).all()
    ):
        example, cell = np.argwhere(~evaluate.in_domain(problem, values))[0].tolist()
        array, place = problem.locate(cell)
        raise InputError(
            f"{name}: solution {example + 1} has {values[example, cell]} in {array}{list(place)},"
            f" outside {problem.lower[cell]}..{problem.upper[cell]}; mend the value or the domain"
        )
