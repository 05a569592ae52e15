"""Quotas that no input data states: counts that differ between lines but not between examples.

A ward may need three early shifts on weekdays and two at weekends. Such a list of counts joins
the model as a parameter, and the grammar then finds it as it would find the user's own data.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

import numpy as np

from modelgen.data.examples import Dataset
from modelgen.ir.model import Ints, Model, Parameter, Rule, Source, Variable
from modelgen.ir.nodes import Const, Expr, Generator, Op, Ref
from modelgen.ir.problem import Problem
from modelgen.ir.schema import WEEKDAYS, Axis, Set
from modelgen.learn.evidence import SLIPS
from modelgen.learn.features.feature import FEW_VALUES
from modelgen.learn.features.vocabulary import BY_WEEKDAY
from modelgen.learn.statistics import distinct_rows

_PARTS_OF_WEEK = [[0, 1, 2, 3, 4], [5, 6]]
_FEWEST, _MOST = 6, 200
"""Examples to go by. With fewer, a list of counts would only repeat them."""


def with_quotas(frame: Model, dataset: Dataset) -> Model:
    """The frame with the quotas that the examples meet, but for some slips."""
    problems = [Problem(frame, binding) for binding in frame.instances]
    solutions = [instance.solutions.values[:_MOST] for instance in dataset.instances]
    solutions = [
        values[distinct_rows(values)[0]] if len(values) else values for values in solutions
    ]
    stated = [values for b in frame.instances[:1] for values in b.values.values()]
    for variable in frame.variables if sum(map(len, solutions)) >= _FEWEST else ():
        grids = [
            rows[:, p.positions(variable.name)] for p, rows in zip(problems, solutions, strict=True)
        ]
        for word, axis, counts in _counts(variable, grids):
            own = variable.axes[axis] if variable.axes else Axis("")
            weekdays = _weekdays(frame, own.key)
            if weekdays and (quota := _met(counts, weekdays, len(WEEKDAYS))) is not None:
                frame = (
                    _with_weekly(frame, f"{word}_per_weekday", quota) if np.ptp(quota) else frame
                )
                continue
            lines = {len(each.T) for each in counts}
            members = {b.labels.get(own.key) for b in frame.instances if not own.ordered}
            if (
                len(lines) > 1
                or len(members) > 1
                or (weekdays and len({w.tobytes() for w in weekdays}) > 1)
            ):
                continue
            size = lines.pop()
            quota = _met(counts, [np.arange(size)] * len(counts), size)
            if quota is not None and np.ptp(quota) and not any(_holds(d, quota) for d in stated):
                name = f"{word}_per_{own.name or f'line{axis}'}"
                frame = _with(
                    frame,
                    Parameter(name, (variable.shape[axis],), axes=(own,) * bool(own.key)),
                    quota,
                )
    return frame


def by_weekday(model: Model, rule: Rule) -> list[Rule]:
    """A rule whose bound is a quota for each weekday, as a rule for each number in that quota."""
    tables = {p.name for p in model.parameters if p.axes == (Axis(BY_WEEKDAY),)}
    ends = [end for end in (rule.lb, rule.ub) if end is not None]
    quota = next((end for end in ends if isinstance(end, Ref) and end.name in tables), None)
    if quota is None or not isinstance(day := quota.indices[0], Ref):
        return [rule]
    sources = {p.source: p.name for p in model.parameters}
    calendar = next(source.name for source, name in sources.items() if source and name == day.name)
    weekend = sources.get(Source("calendar", calendar, keys=("weekend",)))
    numbers, rules = model.instances[0].values[quota.name], []
    seen = np.unique(np.concatenate([binding.values[day.name] for binding in model.instances]))
    for number in dict.fromkeys(numbers[seen].tolist()):
        days = [k for k in seen.tolist() if numbers[k] == number]
        test: Expr = reduce(
            lambda a, b: Op("or", (a, b)), (Op("eq", (day, Const(k))) for k in days)
        )
        if weekend and days in _PARTS_OF_WEEK:
            test = Op("eq", (Ref(weekend, day.indices), Const(_PARTS_OF_WEEK.index(days))))
        lb, ub = (Const(number) if end == quota else end for end in (rule.lb, rule.ub))
        rules.append(
            replace(rule, over=Generator(rule.over.loops, (*rule.over.where, test)), lb=lb, ub=ub)
        )
    return rules


def _weekdays(frame: Model, key: str) -> list[Ints]:
    """The weekday of each day of each instance, if the set is a calendar."""
    source = Source("calendar", key, keys=("weekday",))
    names = [parameter.name for parameter in frame.parameters if parameter.source == source]
    return [binding.values[name] for name in names for binding in frame.instances]


def _met(counts: list[Ints], classes: list[Ints], size: int) -> Ints | None:
    """The usual count in each class of line, if nearly all lines have it."""
    pairs = list(zip(counts, classes, strict=True))
    each = [np.concatenate([c[:, own == k].ravel() for c, own in pairs]) for k in range(size)]
    overall = np.median(np.concatenate(each))
    quota = np.array([np.median(seen) if len(seen) else overall for seen in each], np.int64)
    met = np.concatenate([(c == quota[own]).ravel() for c, own in pairs])
    return quota if met.mean() >= 1 - SLIPS else None


def _with_weekly(frame: Model, name: str, quota: Ints) -> Model:
    size = Const(len(WEEKDAYS))
    if frame.set_named(BY_WEEKDAY) is None:
        frame = replace(
            frame, sets=(*frame.sets, Set(BY_WEEKDAY, size, "weekday", members=WEEKDAYS))
        )
    return _with(frame, Parameter(name, (size,), axes=(Axis(BY_WEEKDAY),)), quota)


def _with(frame: Model, parameter: Parameter, quota: Ints) -> Model:
    if parameter.name in frame.names:
        return frame
    bindings = (replace(b, values={**b.values, parameter.name: quota}) for b in frame.instances)
    return replace(frame, parameters=(*frame.parameters, parameter), instances=tuple(bindings))


def _counts(variable: Variable, grids: list[Ints]) -> Iterator[tuple[str, int, list[Ints]]]:
    """For each axis, the total of each line and the count of each value: [examples, lines]."""
    rank, filled = len(variable.shape), [grid for grid in grids if grid.size]
    if rank < 2 or not filled or variable.type.kind == "member":
        return
    low, high = min(int(grid.min()) for grid in filled), max(int(grid.max()) for grid in filled)
    few = 2 < high - low + 1 <= FEW_VALUES or bool(variable.labels)
    for axis in range(rank):
        across = tuple(k + 1 for k in range(rank) if k != axis)
        if not variable.labels:
            yield "total", axis, [grid.sum(axis=across) for grid in grids]
        for value in range(low, high + 1) if few else ():
            label = variable.labels[value] if variable.labels else f"count{value}"
            yield label, axis, [(grid == value).sum(axis=across) for grid in grids]


def _holds(data: Ints, quota: Ints) -> bool:
    """Whether input data has the quota already, as a list or as a row or column."""
    lines = [data] if data.ndim == 1 else [*data, *data.T] if data.ndim == 2 else []
    return any(np.array_equal(line, quota) for line in lines)
