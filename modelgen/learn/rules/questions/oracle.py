"""Whoever answers the questions, as the learner sees them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from modelgen.ir.model import Ints


class Answer(NamedTuple):
    """Whether an assignment of the data set's instance with this number is valid."""

    instance: int
    values: Ints
    valid: bool


class Oracle(Protocol):
    """A person or a program that knows the rules."""

    @property
    def answers(self) -> Sequence[Answer]:
        """All that it has said, now or before."""

    @property
    def is_open(self) -> bool:
        """Whether it takes another question."""

    @property
    def small_changes(self) -> bool:
        """Whether it can judge only an example with a few cells changed, as a person can."""

    def ask(self, instance: int, values: Ints, example: Ints) -> None:
        """Ask about an assignment that was made from `example`. Any answer joins the `answers`."""

    def unexplained(self, answers: Sequence[Answer]) -> None:
        """Hear which of the assignments that it rejected no rule does."""
