"""What the learners of ground rules are told."""

from __future__ import annotations

from dataclasses import dataclass

from modelgen.parallel import Deadline, Executor


@dataclass(frozen=True)
class Settings:
    """The options of one run."""

    seed: int
    deadline: Deadline
    executor: Executor
    tolerate: float | None
    """`None` allows for rare slips, 0 for none, and a share for that many bad examples too."""
