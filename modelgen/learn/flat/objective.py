"""The objective of flat columns, where it is a weighted sum of them."""

from __future__ import annotations

import numpy as np

from modelgen.ir.build import plus, times
from modelgen.ir.model import Ints, Objective
from modelgen.ir.nodes import Const
from modelgen.learn.expressions import total
from modelgen.learn.flat.sample import Sample

_CHECKS = 3
"""Solutions beyond those that any weights could be fitted to."""


def weighted_sum(sample: Sample, stated: Ints) -> Objective | None:
    """The sum with whole weights that gives each row's stated value, if there is one."""
    terms = np.column_stack([sample.rows[:, sample.numbers], np.ones(len(sample), np.int64)])
    solution, _, rank, _ = np.linalg.lstsq(terms.astype(float), stated.astype(float))
    weights = solution.round().astype(np.int64)
    if len(np.unique(terms, axis=0)) < rank + _CHECKS or (terms @ weights != stated).any():
        return None
    pairs = zip(sample.numbers.tolist(), weights.tolist(), strict=False)
    parts = [times(Const(weight), sample.cells[cell]) for cell, weight in pairs if weight]
    return Objective(plus(total(parts or [Const(0)]), int(weights[-1])), open=True)
