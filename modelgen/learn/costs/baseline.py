"""Preferences among solutions that lie far apart, as those of a product catalogue do.

No small move leads from one to the next, so nothing local can weigh them against each other. If
the rules compile to a diagram, unary costs are fitted by exact likelihood. Solutions drawn from
that baseline are then the examples' rivals, and whatever tells the two apart is a further cost
(noise-contrastive estimation: Gutmann and Hyvärinen, 2010).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from modelgen.ir.model import Ints
from modelgen.ir.nodes import names
from modelgen.ir.problem import Problem
from modelgen.learn.cells import cell_refs
from modelgen.learn.costs.rivals import Contest
from modelgen.learn.costs.sample import Sample
from modelgen.learn.statistics import Floats
from modelgen.query.diagram import Diagram
from modelgen.query.elimination import Layer, eliminate
from modelgen.query.factors import TooWide
from modelgen.query.values import Values
from modelgen.rewrite.lower import lower

_RIDGE = 1e-3
_RIVALS = 1_500_000
"""Indicators of the solutions that are drawn."""
_SHARE = 2.0
"""The weight of an example's rivals together, at which they tell as much as the example does."""


def against_baseline(problem: Problem, sample: Sample, rng: np.random.Generator) -> Contest | None:
    """The examples against solutions drawn from the baseline, if the rules compile."""
    network = lower(Problem(replace(problem.model, costs=(), objective=None), problem.binding))
    try:
        layers = eliminate(network, {})
    except TooWide:
        return None
    if layers is None:
        return None
    coding, values = sample.coding, Values(network.sizes[: problem.cells])
    cells, starts = len(coding.sizes), np.asarray(values.starts)
    places = starts[coding.cell] + coding.value - problem.lower[coding.cell]
    weights = np.where(values.cell < cells, -np.inf, 0)
    diagram = Diagram(layers, values.sizes)
    weights[places] = _likeliest(diagram, weights, places, sample.shares())

    room = max(_RIVALS // coding.width, 4000)
    sample = sample.weighted(sample.thinned(room, rng))
    each = np.clip(np.rint(sample.weights * min(room / 2 / sample.total, 8)), 1, None).astype(int)
    owners = np.repeat(np.arange(len(sample)), each)
    drawn = _draw(layers, weights, starts[: problem.cells], len(owners), rng)
    # A cell that no rule mentions is still best judged by changing it alone.
    ruled = names(*(rule.expr for rule in problem.model.enforced))
    free = np.array([ref.name not in ruled for ref in cell_refs(problem)[:cells]])
    rivals = np.where(free, sample.codes[owners], coding.encode((drawn + problem.lower)[:, :cells]))
    allowed = (coding.one_hot(sample.codes) > 0) | free[coding.cell]
    baseline = np.where(free[coding.cell], 0, -weights[places])
    return Contest(sample, allowed, owners, rivals, _SHARE / each[owners], baseline=baseline)


def _likeliest(diagram: Diagram, others: Floats, places: Ints, shares: Floats) -> Floats:
    """The log weights at `places` under which solutions take the values in these shares."""
    from scipy.optimize import minimize

    scale, weights = 1 / np.sqrt(shares * (1 - shares) + 0.01), others.copy()

    def loss(point: Floats) -> tuple[float, Floats]:
        weights[places] = own = point * scale
        marginals, total = diagram.marginals(weights[None])
        slope = marginals[0, places] - shares + _RIDGE * own
        return float(total[0] - shares @ own + _RIDGE * own @ own / 2), slope * scale

    found = minimize(loss, 0 * shares, jac=True, method="L-BFGS-B", options={"maxiter": 60})
    return np.asarray(found.x * scale)


def _draw(
    layers: Sequence[Layer], weights: Floats, starts: Ints, count: int, rng: np.random.Generator
) -> Ints:
    """Value indices [count, cells] of solutions, drawn in proportion to their weights."""
    totals: list[Floats] = []
    ladders = []
    for layer in layers:
        arcs = layer.weights + sum(totals[k][targets] for k, targets in layer.children.items())
        if layer.variable < len(starts):
            arcs = arcs + weights[starts[layer.variable] + layer.indices]
        arcs = np.maximum(arcs, -1e6)
        totals.append(np.logaddexp.reduceat(arcs, np.flatnonzero(np.diff(layer.nodes, prepend=-1))))
        # The shares of each node's arcs add up to 1, so node k owns the stretch from k to k + 1.
        ladders.append(np.cumsum(np.exp(arcs - totals[-1][layer.nodes])))
    result, reached = np.zeros((count, len(starts)), np.int64), dict[int, Ints]()
    for number, layer in reversed(list(enumerate(layers))):
        heights = reached.pop(number, 0) + rng.uniform(1e-5, 1 - 1e-5, count)
        taken = np.searchsorted(ladders[number], heights)
        if layer.variable < len(starts):
            result[:, layer.variable] = layer.indices[taken]
        reached.update({child: targets[taken] for child, targets in layer.children.items()})
    return result
