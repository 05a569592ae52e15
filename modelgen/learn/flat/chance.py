"""How likely a rule is to hold by luck. Chances are natural logarithms."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

SURE = math.log(1e-3)
"""A rule is enforced if its chance, times the number of candidates like it, is below this."""
DOUBTFUL = math.log(1e-2)
"""Below this it is shown as possible."""
FAINT = math.log(0.05)
"""A rule whose own chance is below this may still be borne out by non-solutions."""

_RARE = 0.1
"""The most exceptions that a rule may have, as a share of those that luck would bring."""


def log_chance(share: Any, examples: int, exceptions: Any = 0) -> Any:
    """The chance of so few exceptions to a rule that rejects `share` of all assignments.

    It is Chernoff's bound on the binomial tail, which is exact for no exceptions.
    """
    share = np.clip(np.asarray(share, float), 1e-300, 1 - 1e-9)
    rate = np.clip(np.asarray(exceptions, float) / examples, 1e-300, 1 - 1e-9)
    divergence = rate * np.log(rate / share) + (1 - rate) * np.log((1 - rate) / (1 - share))
    return np.where(rate <= _RARE * share, -examples * divergence, 0.0)


def log_choose(among: int, count: int) -> float:
    """The logarithm of the binomial coefficient."""
    return math.lgamma(among + 1) - math.lgamma(count + 1) - math.lgamma(among - count + 1)
