"""What a query may spend, and what it answers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from modelgen.ir.model import Ints, Rule

Floats: TypeAlias = NDArray[np.floating[Any]]
Status: TypeAlias = Literal["optimal", "feasible", "impossible", "undecided"]
"""`feasible`: a completion was found, and the effort ran out before it was proved cheapest."""


@dataclass(frozen=True)
class Effort:
    """The budget of one query."""

    seconds: float = 60
    backtracks: int | None = None
    """Conflicts, for a solver that learns clauses."""
    gap: float = 0
    """Stop once the cost is within this share of the optimum."""


@dataclass(frozen=True)
class Breach:
    """One index tuple of a rule: its `number`th, as `evaluate.holds` counts them."""

    rule: Rule
    number: int


@dataclass(frozen=True)
class Clash:
    """Rules, cost tables (by number) and given cells (by position) that cannot hold together."""

    rules: tuple[Breach, ...] = ()
    tables: tuple[int, ...] = ()
    cells: tuple[int, ...] = ()
    minimal: bool = True
    """False if the effort ran out before every part was shown to be needed."""


@dataclass(frozen=True, eq=False)
class Completion:
    """The answer for one partial example: different solutions [solutions, cells], best first."""

    status: Status
    assignments: Ints
    unique: bool | None = None
    """Where uniqueness was asked for: whether the given cells, as read, leave one completion."""
    clash: Clash | None = None
    failure: str = ""
    """Why the solver stopped early, if it crashed or hung."""


@dataclass(frozen=True)
class Suggestion:
    """The values of one cell that can still be completed, likeliest first."""

    cell: int
    values: tuple[int, ...]
    probabilities: tuple[float, ...]
    """Empty if the time ran out."""


@dataclass(frozen=True, eq=False)
class Advice:
    """The answer for one row of choices. It has no suggestions unless it is `feasible`."""

    status: Status
    suggestions: tuple[Suggestion, ...] = ()
    assignment: Ints | None = None
    """A solution with the given cells, and values for the cells asked that fit together."""
    clash: Clash | None = None
    timed_out: bool = False
    """Some values were never tried. Those listed fit, but they have no probabilities."""
