"""The cost learner: examples in, a model with cost tables and hardened rules out."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from modelgen.data.examples import Dataset, Instance
from modelgen.errors import InputError
from modelgen.ir.model import FORBIDDEN, Bools, Model, Rule
from modelgen.ir.problem import Problem
from modelgen.learn.cells import cell_refs
from modelgen.learn.costs.bans import as_rules, bans, news
from modelgen.learn.costs.hardening import Absences
from modelgen.learn.costs.network import Network
from modelgen.learn.costs.options import CostOptions
from modelgen.learn.costs.path import Fitted
from modelgen.learn.costs.pemrf import fit_pemrf
from modelgen.learn.costs.pseudo import fit_pseudo
from modelgen.learn.costs.rivals import Referee
from modelgen.learn.costs.sample import Sample, gather
from modelgen.learn.costs.shapes import Meanings
from modelgen.learn.costs.tables import PRECISION, Writer
from modelgen.learn.costs.tally import Tally
from modelgen.learn.frame import frame, trim
from modelgen.parallel import NEVER, SERIAL, Deadline, Executor
from modelgen.query.guide import fit_guide

_DEFAULTS = CostOptions()


def learn_costs(
    dataset: Dataset,
    *,
    seed: int = 0,
    deadline: Deadline = NEVER,
    executor: Executor = SERIAL,
    known: Model | None = None,
    options: CostOptions = _DEFAULTS,
) -> Model:
    """The preferences behind the examples, among the solutions of `known` if that is given.

    `known` starts with the examples' arrays, and all of it is kept. Costs are in natural-log
    units: the probability of a solution is proportional to `exp(-cost)`.
    """
    base, instances = _one_size(dataset, known or trim(frame(dataset)))
    problem, rng = Problem(base), np.random.default_rng(seed)
    labels = [a.labels for a in instances[0].arrays for _ in range(math.prod(a.shape))]
    count = len(labels)
    sample = gather([i.solutions for i in instances], problem.lower[:count], problem.upper[:count])
    coding, cells = sample.coding, cell_refs(problem)
    meanings = Meanings.of(coding.cell, coding.value, labels)
    sample, notes = _obeying(problem, sample)

    absences = Absences(tally := Tally.of(sample, executor), labels)

    def hardened(forbidden: Bools) -> tuple[Rule, ...]:
        found = news(bans(coding, forbidden, cells, labels), tally, problem, deadline)
        return as_rules(found, tally, len(sample), {rule.name for rule in base.rules})

    rules: tuple[Rule, ...] = ()
    forbidden = None
    if options.harden == "evidence":
        rules = hardened(forbidden := absences.impossible())

    writer = Writer(problem, cells, meanings, sample, base.precision)
    if options.method == "pemrf":
        fitted = fit_pemrf(writer, options, rng, deadline, executor)
    else:
        referee = Referee(problem.with_rules(base.rules + rules), coding)
        contest = referee.contest(sample, rng, deadline)
        certain = absences.nearly_decided()
        if forbidden is not None and forbidden.any():
            certain &= ~coding.blocks(forbidden).astype(bool)
        fitted = fit_pseudo(contest, meanings, certain, options.lam, rng, deadline, executor)

    if options.harden == "empirical":
        rules = hardened(forbidden := _unpaid(fitted.network, meanings, tally))
    costs = writer.tables(fitted.network, forbidden)
    model = replace(base, rules=base.rules + rules, costs=base.costs + costs)
    fit = _record(fitted, options, sample)
    if costs and not deadline.passed():
        rows = coding.decode(sample.codes[:200_000])
        counts = sample.weights[:200_000].astype(np.int64)
        if guide := fit_guide(Problem(model), rows, counts, seed=seed, deadline=deadline):
            fit["guide"] = guide
    if deadline.passed():
        notes += ("Time ran out, so the costs are those of an unfinished fit.",)
    return replace(model, fit=fit, notes=model.notes + notes)


def _one_size(dataset: Dataset, model: Model) -> tuple[Model, list[Instance]]:
    """The instances that cost tables can share, and the model on those alone, ready for costs."""
    groups: dict[object, list[int]] = {}
    bindings = model.instances if len(model.instances) == len(dataset.instances) else None
    for number, instance in enumerate(dataset.instances):
        problem = Problem(model, bindings[number] if bindings else None)
        # Tables are over cells, and the rules that they are learned under may depend on data.
        data = [value.tobytes() for value in problem.values.values()]
        shapes = [array.shape for array in instance.arrays]
        named = [axis.key for array in instance.arrays for axis in array.axes if not axis.ordered]
        who = [instance.labels.get(key) for key in named]
        groups.setdefault((*shapes, *data, *who), []).append(number)

    def examples(numbers: list[int]) -> int:
        return sum(len(dataset.instances[number].solutions) for number in numbers)

    chosen = max(reversed(groups.values()), key=examples, default=[])
    instances = [i for i in (dataset.instances[k] for k in chosen) if len(i.solutions)]
    if not instances or not instances[0].solutions.values.size:
        raise InputError("there is no solution to learn costs from; give at least one")
    if left := examples(list(range(len(dataset.instances)))) - examples(chosen):
        note = (
            f"Costs hold for one instance: they come from {instances[-1].name} and those like it,"
            f" and leave out {left:,} examples of other sizes or data."
        )
        model = replace(model, notes=(*model.notes, note))
    if bindings:
        model = replace(model, instances=tuple(bindings[number] for number in chosen))
    scale = 10 ** max(PRECISION - model.precision, 0)
    costs = tuple(
        replace(table, costs=np.where(table.costs == FORBIDDEN, FORBIDDEN, table.costs * scale))
        for table in model.costs
    )
    return replace(model, costs=costs, precision=max(PRECISION, model.precision)), instances


def _obeying(problem: Problem, sample: Sample) -> tuple[Sample, tuple[str, ...]]:
    """The examples that the known rules accept. An uncertain one may only be misread, and stays."""
    if sample.beliefs is not None or not problem.model.enforced:
        return sample, ()
    good = Referee(problem, sample.coding).accepts(sample.codes)
    if not good.any():
        raise InputError("every example breaks the known rules; check that they belong together")
    if good.all():
        return sample, ()
    count = int(sample.weights[~good].sum())
    return sample.take(good), (f"The costs leave out the examples that break a rule: {count:,}.",)


def _unpaid(network: Network, meanings: Meanings, tally: Tally) -> Bools:
    """The published hardening: each positive cost that no example pays."""
    columns = network.pairs.columns
    forbidden = np.zeros(tally.seen.shape, bool)
    unseen = tally.seen[columns] <= tally.excused(tally.expected[columns])
    forbidden[columns] = (network.entries(meanings) >= 10.0**-PRECISION) & unseen
    return forbidden


def _record(fitted: Fitted, options: CostOptions, sample: Sample) -> dict[str, Any]:
    return {
        "method": options.method,
        "penalty": fitted.penalty,
        "lambda": float(f"{fitted.lam:.4g}"),
        "examples": int(sample.total),
        "measure": fitted.measure,
        "curve": fitted.curve,
    }
