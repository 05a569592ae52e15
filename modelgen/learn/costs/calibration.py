"""Put PE-MRF's costs, which are in no unit, into logarithms of odds."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from modelgen.learn.costs.descent import descend
from modelgen.learn.costs.likelihood import Likelihood
from modelgen.learn.costs.network import Network
from modelgen.learn.costs.products import products
from modelgen.learn.statistics import Floats
from modelgen.parallel import Deadline

_PASSES = 40
_RIDGE = 0.05


def calibrated(network: Network, likelihood: Likelihood, deadline: Deadline) -> Network:
    """The multiples of the unary costs and of the tables with the best pseudo-likelihood.

    They get a factor each, since the penalty has shrunk only the tables.
    """
    coding, centre = network.pairs.coding, likelihood.centre[:, 0]
    unary = network.unary - np.add.reduceat(network.unary * centre, coding.starts)[coding.cell]
    first, second = network.pairs.columns
    variances = [centre @ unary**2, (centre[first] * centre[second]) @ network.free**2]
    errors = 1 / np.sqrt(max(likelihood.total, 1) * np.array(variances) + 1e-12)
    ridge = _RIDGE * np.array([unary @ unary, network.free @ network.free]) * errors**2
    tables = products(network.pairs, likelihood.size)

    def slope(point: Floats) -> Floats:
        factors = point * errors
        tables.load(network.free * factors[1])
        single, paired = likelihood.slopes(unary * factors[0], tables)
        result: Floats = np.array([single @ unary, paired @ network.free]) * errors + ridge * point
        return result

    factors = errors * descend(slope, np.zeros(2), np.arange(2), np.zeros(2), _PASSES, deadline)
    factors = np.maximum(factors, 0)
    return replace(network, unary=unary * factors[0], free=network.free * factors[1]).trimmed()
