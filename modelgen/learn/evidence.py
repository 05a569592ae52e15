"""The one measure of evidence for a rule, in nats: minus the log of its chance of being luck.

`observed` tuples of the examples break a candidate, where `expected` would if it were no rule.
The evidence is their Poisson deviance, so one large example and many small ones add up alike.

>>> float(deviance(0, 12)), round(float(deviance(2, 120)))
(12.0, 110)

The other functions here say what to expect. Each works on numbers and on arrays of them.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from modelgen.ir.model import Ints

MARGIN = math.log(100)
"""The evidence that a rule needs beyond the length of its description: odds of 100 to 1."""
NEARLY = 0.15
"""A rule nearly holds up to this ratio of observed to expected. Beyond it lie preferences."""
SLIPS = 0.03
"""Up to this ratio, what breaks a rule is taken for slips: people err in a few cases in 100."""
ERRORS = 0.02
"""The greatest share of a planner's entries that are slips."""
PARAMETER = 2
"""The length of a parameter that is fitted to some 50 values: half the log (Schwarz, 1978)."""

_SHAPE = 6
"""Of that gamma distribution. It puts one rate in 25 below half of what is expected."""
_ZONE = 40
"""The highest values that show how a tail thins. Fewer would leave its slope to chance."""
_TILTS = 16 * np.linspace(0, 1, 48) ** 2
"""By how many nats a habit may thin a tail, across that zone."""


def deviance(observed: Any, expected: Any) -> Any:
    """`E - O + O log(O / E)`, or 0 where no fewer are observed than expected.

    A Poisson count is this low with a chance of at most `exp(-deviance)` (Chernoff, 1952).
    """
    seen = np.minimum(observed, expected)
    return expected - seen + seen * np.log(np.maximum(seen, 1e-9) / np.maximum(expected, 1e-9))


def in_doubt(observed: float, expected: float, seen: float = 0, due: float = 0) -> float:
    """The evidence where what is expected may itself be off, as it is while some rule is missing.

    The true rate then has a gamma distribution, and the count a negative binomial one. Evidence
    grows only as the log of what is expected. Near misses, `seen` where `due` were expected, show
    how far off it is, and so narrow the doubt.
    """
    size, expected = _SHAPE + seen, expected * min((_SHAPE + seen) / (_SHAPE + due), 1)
    broken = min(observed, expected)
    gain = (size + broken) * math.log((size + expected) / (size + broken))
    return gain + (broken * math.log(broken / expected) if broken else 0)


def from_draws(rate: Any, examples: Any, draws: Any) -> Any:
    """What to expect of some examples, given the rate in a limited number of random draws.

    If examples and draws are alike, each breach falls among the draws with a chance of
    `draws / (draws + examples)`. So a few draws cannot vouch for a great many examples.
    """
    return rate * draws * np.log1p(examples / np.maximum(draws, 1e-9))


def hazard(mean: Any, dispersion: Any) -> Any:
    """Minus the log of the chance that a count is 0, from its mean and its variance over its mean.

    Overlapping tuples break together and count as one. A tuple that nearly always breaks counts
    as several. The formula is exact for binomial, Poisson and negative binomial counts (Katz,
    1965).
    """
    excess = np.where(np.abs(dispersion - 1) < 1e-6, 1e-6, dispersion - 1)
    return mean * np.log1p(excess) / excess


def independent(examples: Any, likeness: float) -> Any:
    """How many independent examples some are worth, if pairs share `likeness` of their cells.

    This is Kish's design effect (1965), for tuples of two cells.
    """
    return examples / (1 + np.maximum(examples - 1, 0) * likeness**2)


class Tail(NamedTuple):
    """How many values would lie beyond a bound if it were none."""

    beyond: float
    next_to: float
    """At the very next value: the evidence that the bound is not one too tight."""


def tail(seen: Ints, drawn: Ints, zone: int = _ZONE) -> Tail:
    """Whether values end at a wall, or only thin out. Both are heights above the bound.

    It is a likelihood ratio. Under either hypothesis the examples' highest values are spread as
    the random ones are, or thinned by a habit: an exponential tilt of any strength.
    """
    values, counts = np.unique(seen[seen <= 0], return_counts=True)
    if not len(values):
        return Tail(0, 0)
    top = max(2, int(np.searchsorted(np.cumsum(counts[::-1]), zone)) + 1)
    floor = values[-top] if top < len(values) else min(values[0], drawn.min())
    values, counts = values[values >= floor], counts[values >= floor]
    support, mass = np.unique(np.concatenate([drawn[drawn >= floor], values]), return_counts=True)
    inside = int(np.searchsorted(support, 0, "right"))
    if inside == len(support):
        return Tail(0, 0)
    if inside == 1:
        return Tail(math.inf, math.inf)
    span = -float(floor)
    weights = mass * np.exp(-np.outer(_TILTS, (support - float(floor)) / span))
    fit = -_TILTS * (counts @ (values - float(floor)) / span) - PARAMETER * (_TILTS > 0)
    wall, step, none = (
        (fit - counts.sum() * np.log(weights[:, :end].sum(axis=1))).max()
        for end in (inside, inside + 1, None)
    )
    return Tail(float(wall - none), float(wall - step))
