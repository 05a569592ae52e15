"""Set the parameters of a model: from an instance, from a file, or by name."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from modelgen import limits
from modelgen.data import sizes
from modelgen.data.batch import Batch
from modelgen.data.examples import Array, Examples, Instance
from modelgen.data.formats.arrays import as_array, is_whole
from modelgen.data.formats.inputdata import Flattener
from modelgen.data.load import Opened, batches_of, open_inputs
from modelgen.data.match import Match, match
from modelgen.data.names import listed_names
from modelgen.data.options import ReadOptions
from modelgen.data.read import challenges
from modelgen.data.sources import value_of
from modelgen.data.words import fold
from modelgen.errors import InputError, LimitError
from modelgen.ir.model import Binding, Ints, Model, Parameter
from modelgen.ir.nodes import Ref
from modelgen.ir.problem import Problem
from modelgen.ir.text import text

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
    donor = base or _donor(model, instance, shapes)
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


def _donor(model: Model, instance: Instance, shapes: sizes.Shapes) -> Binding | None:
    """The training instance of this size: the one with these names, or else the last."""
    fitting = [
        b for b in model.instances if shapes.items() <= sizes.shapes_of(model, b.values).items()
    ]
    same = [b for b in fitting if instance.labels and b.labels == instance.labels]
    return next(reversed(same or fitting), None)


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
    for parameter in (p for p in missing if p.name not in free and p.source is not None):
        seen = [binding.values[parameter.name] for binding in model.instances]
        if not all(np.array_equal(value, seen[0]) for value in seen):
            raise InputError(
                f"{instance.name}: the model needs {parameter.name!r} for this size;"
                " give it with --instance or --set"
            )
    return _with_domains_spread(model, values)


def _with_domains_spread(model: Model, values: dict[str, Ints]) -> dict[str, Ints]:
    """A domain limit that is the same in every cell serves any shape."""
    shapes = sizes.shapes_of(model, values)
    spread = dict(values)
    for variable in model.variables:
        shape = shapes[variable.name]
        for limit in (variable.lower, variable.upper):
            old = values.get(limit.name) if isinstance(limit, Ref) and not limit.indices else None
            if (
                isinstance(limit, Ref)
                and old is not None
                and old.ndim
                and old.size
                and not np.ptp(old)
            ):
                limits.require(int(np.prod(shape, dtype=float)), limits.CELLS, "variables")
                spread[limit.name] = np.full(np.maximum(shape, 0), old.flat[0])
    return spread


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
                    f"{array.upper.flat[k]}, but the model makes it {lower.flat[k]}..{upper.flat[k]};"
                    " mend the file, or learn from such an instance too"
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
    problem = fit(model, _outline(batch.place, shapes, found.labels), base)
    problem.binding = replace(problem.binding, name=batch.name)
    return problem, found


def _outline(name: str, shapes: sizes.Shapes, labels: sizes.Labels) -> Instance:
    """An instance that states nothing but its shapes and labels."""
    zero = np.zeros((), np.int64)
    arrays = tuple(Array(key, shape, zero, zero, declared=False) for key, shape in shapes.items())
    return Instance(name, arrays, _NO_EXAMPLES, _NO_EXAMPLES, _NO_EXAMPLES, labels=labels)


def resize(model: Model, values: Mapping[str, Any], base: Binding | None = None) -> Binding:
    """`base`, or the model's default instance, with these parameters changed."""
    base = base or (model.instances[-1] if model.instances else Binding())
    if not values:
        return base
    changed = {name: _setting(model, name, value) for name, value in values.items()}
    scalars = {name: int(value) for name, value in changed.items() if not value.ndim}
    try:
        settings = _with_domains_spread(
            model, _with_roots(model, {**base.values, **changed}, scalars)
        )
        shapes = Problem(model, Binding(base.name, settings)).shapes
    except InputError as error:
        what = ", ".join(f"{name}={value}" for name, value in scalars.items()) or base.name
        reason = str(error).removeprefix(f"{base.name}: ")
        kind = LimitError if isinstance(error, LimitError) else InputError
        raise kind(f"with {what}: {reason}") from error
    name = "_".join(f"{name}{value}" for name, value in list(scalars.items())[:3]) or base.name
    return Binding(name, settings, sizes.fitted_labels(model, shapes, base.labels))


def _setting(model: Model, name: str, value: Any) -> Ints:
    parameter = next((p for p in model.parameters if p.name == name), None)
    if parameter is None:
        free = ", ".join(p.name for p in model.parameters if p.formula is None and not p.shape)
        advice = f"choose from {free}" if free else "this model has none that can be set"
        raise InputError(f"no parameter {name!r}; {advice}")
    if parameter.formula is not None:
        raise InputError(f"{name!r} is computed as {text(parameter.formula)}; set its parts")
    array = as_array(value, name)
    if not is_whole(array):
        raise InputError(f"{name!r} takes whole numbers up to {limits.MAGNITUDE:,}; correct it")
    if array.size and array.ndim != len(parameter.shape):
        kind = "an array; give it with --instance" if parameter.shape else "one number; give one"
        raise InputError(f"{name!r} is {kind}")
    return array.astype(np.int64)


def _with_roots(model: Model, values: dict[str, Ints], given: Mapping[str, int]) -> dict[str, Ints]:
    """Keep each parameter that is the length of an axis, or its root, true to that axis."""
    by_source = {
        (p.source.kind, p.source.name, p.source.axis): p.name
        for p in model.parameters
        if p.source and p.formula is None
    }
    free = sizes.size_parameters(model)
    for (kind, array, axis), root in by_source.items():
        extent = by_source.get(("extent", array, axis))
        if kind == "root" and root in given and extent and extent not in given:
            values[extent] = np.asarray(min(given[root] ** 2, limits.MAGNITUDE))
    shapes = sizes.shapes_of(model, values)
    for (kind, array, axis), name in by_source.items():
        if kind in ("extent", "root") and name not in free and axis < len(shapes.get(array, ())):
            length = max(shapes[array][axis], 0)
            value = length if kind == "extent" else round(length**0.5)
            if kind == "root" and (value**2 != length or given.get(name, value) != value):
                raise InputError(
                    f"{array!r} has {length} along an axis, not {name} squared; choose a square"
                )
            values[name] = np.asarray(given.get(name, value))
    return values


def bind_source(model: Model, source: Any, options: ReadOptions | None = None) -> Binding:
    """The instance in a challenge file, a file of parameters, a sheet or a list of names."""
    options = options or ReadOptions()
    if names := listed_names(model, source):
        return _renamed(model, *names)
    opened = open_inputs(source, options, model)
    if dataset := challenges(opened, model.reading, partial=True):
        bindings = [fit(model, instance).binding for instance in dataset.instances]
    elif (data := _parameters_in(model, opened[0])) is not None:
        bindings = [_from_data(model, opened[0], data)] * len(opened)
    else:
        batches = batches_of(opened, options, model, partial=True)
        bindings = [fit_batch(model, batch, None, True)[0].binding for batch in batches]
    if len(bindings) > 1:
        raise InputError(
            f"{opened[0].place}: {len(bindings)} instances; give one file, or use --sheet"
        )
    return bindings[0]


def _renamed(model: Model, place: str, name: str, names: tuple[str, ...]) -> Binding:
    """The default instance with other names on its one axis of names."""
    base = Problem(model)
    keys = {axis.key for v in model.variables for axis in v.axes if not axis.ordered}
    if len(keys) != 1:
        raise InputError(
            f"{place}: a list of names fits a model with one axis of names; give a sheet"
        )
    key = keys.pop()
    shapes = {
        v.name: tuple(
            len(names) if a.key == key else n
            for a, n in zip(v.axes, base.shapes[v.name], strict=True)
        )
        for v in model.variables
        if v.axes
    }
    values = bind(model, _outline(place, shapes, {})).values
    # The other axes may follow from this one, as the rounds of a league do.
    shapes = sizes.shapes_of(model, values)
    labels = sizes.fitted_labels(model, shapes, {**base.binding.labels, key: names})
    if labels[key] != names:
        raise InputError(
            f"{place}: {len(names)} names, but the model needs {len(labels[key])}; mend the list"
        )
    return Problem(model, Binding(name, values, labels)).binding


def _parameters_in(model: Model, item: Opened) -> Mapping[str, Any] | None:
    """The content, if it is a mapping of input data and not of examples."""
    content = item.content
    if isinstance(content, list) and len(content) == 1:
        content = content[0]
    if not isinstance(content, Mapping):
        return None
    variables = {fold(name) for v in model.variables for name in (v.name, *v.columns)}
    return None if any(fold(str(key)) in variables for key in content) else content


def _from_data(model: Model, item: Opened, content: Mapping[str, Any]) -> Binding:
    """Parameters by their names in the model, or laid out as the training input data was."""
    nested = content.get("inputData")
    content = {**content, **nested} if isinstance(nested, Mapping) else content
    plain = {
        k: v.tolist() if isinstance(v, np.ndarray | np.generic) else v for k, v in content.items()
    }
    flattener = Flattener(model.reading.get("ragged", ()), model.reading.get("words", ()))
    data = flattener.flatten([(item.place, plain)])[0]
    instance = replace(_outline(item.place, {}, {}), data=data)
    values: dict[str, Any] = {}
    for parameter in (p for p in model.parameters if p.formula is None):
        source = parameter.source
        if (
            source
            and source.name in data
            and source.kind in ("data", "length", "lowest", "highest")
            and all(key in data for key in source.keys)
        ):
            values[parameter.name] = value_of(parameter, instance)
        elif parameter.name in data:
            values[parameter.name] = data[parameter.name]
    if not values:
        wanted = ", ".join(p.name for p in model.parameters if p.formula is None) or "none"
        raise InputError(
            f"{item.place}: none of the model's parameters ({wanted}); use those names"
        )
    return replace(resize(model, values), name=item.name)
