"""A solver that stays alive for many queries on one problem."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

import numpy as np

from modelgen.ir.model import Ints
from modelgen.ir.problem import Problem
from modelgen.query.answers import Completion, Effort, Status


@dataclass(frozen=True, eq=False)
class Query:
    """What is known about some cells. An index counts from the cell's lower limit."""

    fixed: Mapping[int, int] = field(default_factory=dict)
    """The index of each cell that is certain."""
    doubts: Mapping[int, Ints] = field(default_factory=dict)
    """For each uncertain cell, the cost of each index, in the model's units, or `FORBIDDEN`."""
    start: Sequence[int] = ()
    """The indices of a completion to improve on, if one is known."""


class Session(ExitStack, ABC):
    """Use it in a `with` statement, which releases the solver."""

    def __init__(self, problem: Problem) -> None:
        super().__init__()
        self.problem = problem

    @abstractmethod
    def solve(self, queries: Sequence[Query], count: int, effort: Effort) -> list[Completion]:
        """Up to `count` different completions of each query, cheapest first.

        The status is `optimal` only if they are the cheapest, and all there are if too few.
        """

    def core(self, query: Query) -> list[int]:
        """Cells that rule out any completion, of the impossible query that was solved last."""
        return list(query.fixed)

    def completion(
        self, indices: Sequence[Sequence[int]], finished: bool, failure: str = ""
    ) -> Completion:
        """The answer of a search that found these rows of indices."""
        cells = self.problem.cells
        rows = np.array([row[:cells] for row in indices], np.int64).reshape(len(indices), cells)
        status: Status = "impossible" if finished else "undecided"
        if len(rows):
            status = "optimal" if finished else "feasible"
        return Completion(status, rows + self.problem.lower, failure=failure)
