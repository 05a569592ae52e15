"""Fit a model to an instance: the parameters that it states, and those that it inherits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from modelgen.data import sizes
from modelgen.data.batch import Batch
from modelgen.data.examples import Array, Examples, Instance
from modelgen.data.match import Match, match
from modelgen.data.sources import value_of
from modelgen.errors import InputError
from modelgen.ir.model import Binding, Ints, Model, Parameter
from modelgen.ir.problem import Problem

SAVED = "parameters"
"""The member of `inputData` under which a file of solutions keeps the model's own parameters."""

_NO_EXAMPLES = Examples(np.zeros((0, 0), np.int64))


def bind(model: Model, instance: Instance, base: Binding | None = None) -> Binding:
    """The parameters that `instance` states. `base`, or else a training instance, has the rest."""
    shapes = {array.name: array.shape for array in instance.arrays}
    values: dict[str, Ints] = {}
    missing: list[Parameter] = []
    for parameter in (p for p in model.parameters if p.formula is None):
        if f"{SAVED}.{parameter.name}" in instance.data:
            values[parameter.name] = instance.data[f"{SAVED}.{parameter.name}"]
        elif _is_stated(parameter, instance) or not (base or model.instances):
            if parameter.source is not None:
                values[parameter.name] = value_of(parameter, instance)
        else:
            missing.append(parameter)
    donor = base or _donor(model, instance, shapes, missing)
    if missing:
        values = _inherited(model, instance, values, missing, donor)
    labels = {**(donor.labels if donor else {}), **instance.labels}
    if labels:
        labels = sizes.fitted_labels(model, sizes.shapes_of(model, values), labels)
    return Binding(instance.name, values, labels)


def _is_stated(parameter: Parameter, instance: Instance) -> bool:
    source = parameter.source
    if source is None:
        return False
    array = next((a for a in instance.arrays if a.name == source.name), None)
    if source.kind in ("extent", "root"):
        return array is not None
    if source.kind in ("lower", "upper"):
        # The values under test are no evidence of their own domain.
        return array is not None and array.declared
    return bool(instance.data)


def _donor(
    model: Model, instance: Instance, shapes: sizes.Shapes, missing: list[Parameter]
) -> Binding | None:
    """The training instance of this size: the one with these names, or else the last."""
    fitting = [
        b for b in model.instances if shapes.items() <= sizes.shapes_of(model, b.values).items()
    ]
    fitting = [b for b in fitting if instance.labels and b.labels == instance.labels] or fitting
    if fitting and fitting[-1] is not model.instances[-1]:
        _require_alike(instance, missing, fitting)
    return fitting[-1] if fitting else None


def _require_alike(instance: Instance, missing: list[Parameter], known: Sequence[Binding]) -> None:
    """Data that a file lacks carries over only from instances that agree on it."""
    for name in (parameter.name for parameter in missing if parameter.source is not None):
        if not all(np.array_equal(b.values[name], known[0].values[name]) for b in known):
            raise InputError(
                f"{instance.name}: the model needs {name!r}, which differs between instances;"
                " give it with --instance or --set"
            )


def _inherited(
    model: Model,
    instance: Instance,
    stated: dict[str, Ints],
    missing: list[Parameter],
    donor: Binding | None,
) -> dict[str, Ints]:
    if donor is not None:
        return {p.name: donor.values[p.name] for p in missing if p.name in donor.values} | stated
    # A new size. The shapes tell the sizes; other data carries over only if it never varied.
    default = model.instances[-1]
    values = {**default.values, **stated}
    free = [p.name for p in missing if p.name in sizes.size_parameters(model)]
    shapes = {array.name: array.shape for array in instance.arrays}
    values = sizes.solve_sizes(model, values, free, shapes) or values
    _require_alike(instance, [p for p in missing if p.name not in free], model.instances)
    return sizes.with_domains_spread(model, values)


def fit(model: Model, instance: Instance, base: Binding | None = None) -> Problem:
    """The problem for an instance, which must have the model's shapes and declared domains."""
    problem = Problem(model, bind(model, instance, base))
    for array in instance.arrays:
        if array.name not in problem.shapes:
            raise InputError(f"{instance.name}: the model has no array {array.name!r}; remove it")
        if array.shape != problem.shapes[array.name]:
            raise InputError(
                f"{instance.name}: {array.name!r} is {_by(array.shape)}, but the model makes it"
                f" {_by(problem.shapes[array.name])}; mend the file, or learn from this size too"
            )
        cells = problem.positions(array.name)
        lower, upper = problem.lower[cells], problem.upper[cells]
        if array.declared:
            for k in np.flatnonzero((lower != array.lower) | (upper != array.upper))[:1]:
                raise InputError(
                    f"{instance.name}: {array.name!r} is declared {array.lower.flat[k]}.."
                    f"{array.upper.flat[k]}, but the model makes it {lower.flat[k]}.."
                    f"{upper.flat[k]}; mend the file, or learn from such an instance too"
                )
    return problem


def _by(shape: tuple[int, ...]) -> str:
    return " by ".join(map(str, shape)) or "a single value"


def fit_batch(
    model: Model, batch: Batch, base: Binding | None, partial: bool
) -> tuple[Problem, Match]:
    """The problem that the examples of a batch belong to, and where the batch has its cells."""
    found = match(model, batch, base, partial)
    shapes = {name: cells.shape for name, cells in found.cells.items()}
    problem = fit(model, outline(batch.place, shapes, found.labels), base)
    problem.binding = replace(problem.binding, name=batch.name)
    return problem, found


def outline(name: str, shapes: sizes.Shapes, labels: sizes.Labels) -> Instance:
    """An instance that states nothing but its shapes and labels."""
    zero = np.zeros((), np.int64)
    arrays = tuple(Array(key, shape, zero, zero, declared=False) for key, shape in shapes.items())
    return Instance(name, arrays, _NO_EXAMPLES, _NO_EXAMPLES, _NO_EXAMPLES, labels=labels)
