"""Rules are learned on a sample of the rows. Here they meet all of them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from msgspec.structs import replace as replace_fields

from modelgen.data.examples import Examples
from modelgen.ir.evaluate import satisfied
from modelgen.ir.model import Evidence, Ints, Model, Rule
from modelgen.ir.problem import Problem
from modelgen.learn.flat.search import MISTAKES
from modelgen.learn.statistics import chunks
from modelgen.parallel import Executor


def confirmed(
    model: Model, solutions: Examples, distinct: Ints, tolerate: float, executor: Executor
) -> Model:
    """The model with each rule's support and exceptions counted on all the solutions.

    A rule that a few break holds `nearly`, unless they can be set aside within `tolerate`.
    A rule that many break was an accident of the sample. `distinct` numbers the different rows.
    """
    values = solutions.values
    parts = list(chunks(len(values), max(values.shape[1], len(model.rules))))
    results = executor.map(_exceptions, [(model, values[part], part.start) for part in parts])
    exceptions = [np.concatenate(each) for each in zip(*results, strict=True)]
    set_aside = np.zeros(len(values), bool)
    rules: dict[int, Rule] = {}
    for k in sorted(range(len(exceptions)), key=lambda k: len(exceptions[k])):
        rule, rows = model.rules[k], exceptions[k]
        if len(rows):
            many = len(rows) > max(2 * max(MISTAKES, tolerate) * len(values), 2)
            if many or rule.status not in ("enforced", "nearly"):
                continue
            fits = set_aside.sum() + (~set_aside[rows]).sum() <= tolerate * len(values) + 1e-9
            set_aside[rows] |= fits
            rule = replace(rule, status="enforced" if fits else "nearly")
        support = len(distinct) - int(np.isin(rows, distinct).sum())
        names = tuple(map(solutions.name, rows.tolist()))
        evidence = replace_fields(rule.evidence or Evidence(0), support=support, exceptions=names)
        rules[k] = replace(rule, evidence=evidence)
    return replace(model, rules=tuple(rules[k] for k in sorted(rules)))


def _exceptions(job: tuple[Model, Ints, int]) -> list[Ints]:
    model, rows, start = job
    return [np.flatnonzero(~c) + start for c in satisfied(Problem(model), model.rules, rows).T]
