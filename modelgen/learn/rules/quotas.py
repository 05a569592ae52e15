"""Quotas that no input data states: counts that differ between lines but not between examples.

A ward may need three early shifts on weekdays and two at weekends. Such a list of counts joins
the model as a parameter, and the grammar then finds it as it would find the user's own data.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from modelgen.data.examples import Dataset
from modelgen.ir.model import Ints, Model, Parameter, Variable
from modelgen.ir.problem import Problem
from modelgen.learn.rules.views import FEW_VALUES
from modelgen.learn.statistics import distinct_rows

_FEWEST, _MOST = 6, 200
"""Examples to go by. With fewer, a list of counts would only repeat them."""


def with_quotas(frame: Model, dataset: Dataset, share: float) -> Model:
    """The frame with the quotas that all but a `share` of the examples meet."""
    problems = [Problem(frame, binding) for binding in frame.instances]
    if any(problem.shapes != problems[0].shapes for problem in problems):
        return frame
    examples = np.concatenate([instance.solutions.values[:_MOST] for instance in dataset.instances])
    examples = examples[distinct_rows(examples)[0][:_MOST]]
    taken = frame.names
    stated = [values for b in frame.instances[:1] for values in b.values.values()]
    for variable in frame.variables if len(examples) >= _FEWEST else ():
        grids = examples[:, problems[0].positions(variable.name)]
        for name, axis, counts in _counts(variable, grids):
            quota = np.median(counts, axis=0).astype(np.int64)
            met = (counts == quota).all(axis=1).mean() >= 1 - share
            if (
                met
                and np.ptp(quota)
                and name not in taken
                and not any(_holds(d, quota) for d in stated)
            ):
                taken.add(name)
                frame = replace(
                    frame,
                    parameters=(*frame.parameters, Parameter(name, (variable.shape[axis],))),
                    instances=tuple(
                        replace(b, values={**b.values, name: quota}) for b in frame.instances
                    ),
                )
    return frame


def _counts(variable: Variable, grids: Ints) -> Iterator[tuple[str, int, Ints]]:
    """For each axis, the total of each line and the count of each value: [examples, lines]."""
    if grids.ndim < 3 or not grids.size:
        return
    low, high = int(grids.min()), int(grids.max())
    few = 2 < high - low + 1 <= FEW_VALUES or bool(variable.labels)
    for axis in range(grids.ndim - 1):
        line = variable.axes[axis].name if variable.axes else f"line{axis}"
        across = tuple(k for k in range(1, grids.ndim) if k != axis + 1)
        if not variable.labels:
            yield f"total_per_{line}", axis, grids.sum(axis=across)
        for value in range(low, high + 1) if few else ():
            label = variable.labels[value] if variable.labels else f"count{value}"
            yield f"{label}_per_{line}", axis, (grids == value).sum(axis=across)


def _holds(data: Ints, quota: Ints) -> bool:
    """Whether input data has the quota already, as a list or as a row or column."""
    lines = [data] if data.ndim == 1 else [*data, *data.T] if data.ndim == 2 else []
    return any(np.array_equal(line, quota) for line in lines)
