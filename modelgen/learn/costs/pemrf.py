"""The published method (Brouard, de Givry and Schiex, CP 2020): PE-MRF, tuned by solving."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from modelgen.data.examples import Examples
from modelgen.ir.problem import Problem
from modelgen.learn.costs.admm import Admm
from modelgen.learn.costs.likelihood import Likelihood
from modelgen.learn.costs.network import Network
from modelgen.learn.costs.options import CostOptions
from modelgen.learn.costs.path import PATIENCE, Fitted, folds, point
from modelgen.learn.costs.products import products
from modelgen.learn.costs.rivals import Contest
from modelgen.learn.costs.sample import Sample
from modelgen.learn.costs.tables import Writer
from modelgen.parallel import Deadline, Executor
from modelgen.query.answers import Effort

_HELD = 32
"""Held-out examples solved at each lambda; a fifth of them all, if that is fewer."""
_JOBS = 2
_STEPS = 12
_RATIO = {"l1": 0.6, "group": 0.6, "l2": 0.3}
_TOP = 20.0
"""The largest cost that calibration may give."""


def fit_pemrf(
    writer: Writer,
    options: CostOptions,
    rng: np.random.Generator,
    deadline: Deadline,
    executor: Executor,
) -> Fitted:
    """The network of `writer.sample` at the given lambda, or at that which solves best."""
    sample = writer.sample.filled()
    counts, lam, curve = sample.pair_counts(executor), options.lam, []
    admm = Admm(sample.coding, counts, sample.total, options.penalty)
    if lam is None and sample.total >= 5:
        dealt = folds(writer.sample.thinned(5 * _HELD, rng), 5, rng)[0]
        held = sample.weighted(np.minimum(dealt, 1) * (np.cumsum(dealt > 0) <= _HELD))
        rest = counts - held.pair_counts()
        train = Admm(sample.coding, rest, sample.total - held.total, options.penalty)
        lam, curve = _choose(train, held, writer, options, rng, deadline, executor)
        lam *= sample.total / train.total  # the loss grows with the examples, so lambda must too
    lam = lam or admm.largest() / 4
    admm.solve(lam, deadline)
    network = _calibrated(admm.network(), sample, rng)
    return Fitted(network, lam, options.penalty, "share of held-out cells solved wrongly", curve)


def _choose(
    admm: Admm,
    held: Sample,
    writer: Writer,
    options: CostOptions,
    rng: np.random.Generator,
    deadline: Deadline,
    executor: Executor,
) -> tuple[float, list[dict[str, float]]]:
    base, (rows, cells) = writer.problem, held.codes.shape
    values = np.tile(base.lower, (rows, 1))
    values[:, :cells] = held.coding.decode(held.codes)
    known = np.zeros(values.shape, bool)
    known[:, :cells] = rng.random((rows, cells)).argsort(axis=1) < int(options.assigned * cells)
    parts = [part for part in np.array_split(np.arange(rows), _JOBS) if len(part)]

    lambdas = admm.largest() * _RATIO[options.penalty] ** np.arange(1, _STEPS + 1)
    losses, curve = [], []
    for lam in lambdas.tolist():
        admm.solve(lam, deadline)
        network = _scaled(admm.network(), _TOP / 2)
        costs = base.model.costs + writer.tables(network)
        problem = Problem(replace(base.model, costs=costs, objective=None), base.binding)
        seconds = min(options.solve_seconds or Effort().seconds, deadline.left() / max(rows, 1))
        effort = Effort(max(seconds, 0.01), options.backtracks, options.gap)
        jobs = [(problem, Examples(values[p], known=known[p]), cells, effort) for p in parts]
        losses.append(sum(executor.map(_mistakes, jobs)) / max((~known[:, :cells]).sum(), 1))
        curve.append(point(lam, float(losses[-1]), network))
        best = int(np.argmin(losses))
        flat = len(losses) - best > 2 * PATIENCE or not losses[-1]
        if deadline.passed() or flat or sum(e > losses[best] for e in losses[best:]) >= PATIENCE:
            break
    return float(lambdas[np.argmin(losses)]), curve


def _mistakes(job: tuple[Problem, Examples, int, Effort]) -> int:
    """The open cells that the solver fills otherwise than the examples do, or not at all."""
    from modelgen.query.complete import complete

    problem, given, cells, effort = job
    assert given.known is not None
    wrong = ~given.known
    for row, answer in enumerate(complete(problem, given, explain=False, effort=effort)):
        if len(answer.assignments):
            wrong[row] = answer.assignments[0] != given.values[row]
    return int(wrong[:, :cells].sum())


def _scaled(network: Network, top: float) -> Network:
    """The network times the factor that makes `top` its widest range of costs in one table."""
    starts = network.pairs.coding.starts
    unary = np.maximum.reduceat(network.unary, starts) - np.minimum.reduceat(network.unary, starts)
    factor = top / max(unary.max(), np.abs(network.free).max(initial=0), 1e-4)
    return replace(network, unary=network.unary * factor, free=network.free * factor)


def _calibrated(network: Network, sample: Sample, rng: np.random.Generator) -> Network:
    """The multiple of the network with the best pseudo-likelihood.

    PE-MRF's costs rank solutions, but are in no unit. This makes them logarithms of odds.
    """
    some = sample.weighted(sample.thinned(1000, rng))
    likelihood = Likelihood(Contest(some), np.zeros(sample.coding.width))
    tables = products(network.pairs, likelihood.size)
    low, high = 1e-3, _TOP
    for _ in range(10):
        trial = _scaled(network, middle := (low * high) ** 0.5)
        tables.load(trial.free)
        unary, entries = likelihood.slopes(trial.unary, tables)
        rising = unary @ trial.unary + entries @ trial.free > 0
        low, high = (low, middle) if rising else (middle, high)
    return trial
