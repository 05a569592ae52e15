"""What the two methods share about a path of lambdas: its record, and the held-out examples."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from modelgen.learn.costs.network import Network
from modelgen.learn.statistics import Floats

PATIENCE = 2
"""A path ends once this many lambdas in a row have done worse than the best."""


@dataclass(frozen=True, eq=False)
class Fitted:
    """A network, and how its lambda was chosen."""

    network: Network
    lam: float
    penalty: str
    measure: str
    """What the curve's loss is, in words."""
    curve: list[dict[str, float]] = field(default_factory=list)


def point(lam: float, loss: float, network: Network) -> dict[str, float]:
    """One point of the curve."""
    return {"lambda": float(f"{lam:.4g}"), "loss": round(loss, 5), "tables": len(network.pairs)}


def folds(weights: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Deal the examples of each row into folds of equal size: [folds, rows]."""
    rows = np.repeat(np.arange(len(weights)), weights.astype(np.int64))
    places = rng.permutation(len(rows)) % count * len(weights) + rows
    dealt = np.bincount(places, minlength=count * len(weights))
    return dealt.reshape(count, -1).astype(float)
