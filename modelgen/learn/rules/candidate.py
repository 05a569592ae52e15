"""A rule that holds on the examples, and waits for the evidence to be weighed."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from modelgen.ir.model import Rule
from modelgen.ir.nodes import ZERO, Call, Expr, Generator, Op, Ref, names, walk

Relation = Literal["holds", "eq", "ne", "le", "ge"]

MARGIN = 4.5
"""Nats of evidence that a rule needs beyond its own cost: odds of about 100 to 1."""
BASIC = 7.5
"""An exact statement that ranks up to this is never put down to luck."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """`expr` stands in `relation` to `bound` for each tuple of `over`, or simply holds."""

    expr: Expr
    over: Generator
    cost: float
    """The length of its description, in nats."""
    rank: float
    """How early a person would think of it."""
    relation: Relation = "holds"
    bound: Expr = ZERO
    exceptions: int = 0
    """The examples that break it."""
    ceiling: float = math.inf
    """The most evidence that the examples' own spread allows it."""
    pressing: tuple[tuple[int, int], ...] = ()
    """For a bound, in each sample: the examples that come closest to it, and their excess."""
    variable: bool = False
    """Whether `bound` uses a variable."""
    stated: bool = False
    """Whether the input data states `bound`."""
    coincidence: float = 0
    """The evidence in a bound that the examples reach exactly, however the data moves it."""
    stark: bool = False
    """Whether hardly any random assignment passes it."""

    @property
    def defines(self) -> bool:
        """Whether it gives a variable its value."""
        return self.variable and self.relation == "eq" and isinstance(self.bound, Ref)

    def completes(self, kept: Iterable[Candidate]) -> bool:
        """Whether it is the other bound of a kept rule."""
        twins = (c for c in kept if c.expr == self.expr and c.over == self.over)
        return any({c.relation, self.relation} == {"le", "ge"} for c in twins)

    def threshold(self, kept: Iterable[Candidate]) -> float:
        """The evidence that makes it a rule. What has one bound is likely to have the other."""
        if self.completes(kept):
            return 2 if self.exceptions else 3.5
        # A long rule that holds is more often the shadow of one that the grammar lacks.
        return self.cost + MARGIN + 1.5 * max(self.cost - 9.5, 0) + 4 * bool(self.exceptions)

    @property
    def basic(self) -> bool:
        """Whether it is plain, and has no exception."""
        return self.plain and not self.exceptions

    @property
    def plain(self) -> bool:
        """Whether it is short and exact, like all-different rows or a row sum."""
        match self.relation, self.expr:
            case "eq", Ref() if not self.over.loops:
                exact = False
            case "eq", Call(function):
                exact = function == "sum"
            case ("eq", _) | ("holds", Op("eq" | "ne")):
                exact = True
            case "holds", Call(function):
                exact = not function.startswith("lex")
            case _:
                exact = False
        return exact and self.stark and self.rank <= BASIC

    @property
    def exact_sum(self) -> bool:
        """Whether it fixes the value of a sum or a count."""
        return self.relation == "eq" and isinstance(self.expr, Call)

    @property
    def linear(self) -> bool:
        """Whether it is an exact sum, with no exception, that multiplies no two cells."""
        products = (n for n in walk(self.expr) if isinstance(n, Op) and n.op == "mul")
        return (
            self.exact_sum
            and not self.exceptions
            and not any(names(n.args[0]) & names(n.args[1]) for n in products)
        )

    @property
    def trusted(self) -> bool:
        """Whether a bias in the examples could hardly have made it up."""
        return self.basic or (self.rank <= (9 if self.stated else 4.5) and not self.exceptions)

    @property
    def rule(self) -> Rule:
        """The candidate as a rule."""
        if self.relation == "holds":
            return Rule(self.expr, self.over)
        return Rule(Op(self.relation, (self.expr, self.bound)), self.over)
