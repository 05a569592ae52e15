"""Set the parameters of a model from a file: an instance, plain data, a sheet or names."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from modelgen.data import sizes
from modelgen.data.fit import bind, fit, fit_batch, outline
from modelgen.data.formats.inputdata import Flattener
from modelgen.data.load import Opened, batches_of, open_inputs
from modelgen.data.namelist import listed_names
from modelgen.data.options import ReadOptions
from modelgen.data.read import challenges
from modelgen.data.resize import resize
from modelgen.data.sources import value_of
from modelgen.data.words import fold
from modelgen.errors import InputError
from modelgen.ir.model import Binding, Model
from modelgen.ir.problem import Problem

__all__ = ["bind", "bind_source", "resize"]


def bind_source(model: Model, source: Any, options: ReadOptions | None = None) -> Binding:
    """The instance in a challenge file, a file of parameters, a sheet or a list of names."""
    options = options or ReadOptions()
    if names := listed_names(model, source):
        return _renamed(model, *names)
    opened = open_inputs(source, options, model)
    if dataset := challenges(opened, model, partial=True):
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
    values = bind(model, outline(place, shapes, {})).values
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
    data = Flattener.like(model).flatten([(item.place, plain)])[0]
    instance = replace(outline(item.place, {}, {}), data=data)
    values: dict[str, Any] = {}
    for parameter in (p for p in model.parameters if p.formula is None):
        source = parameter.source
        if (
            source
            and source.name in data
            and source.kind in ("data", "length", "highest")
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
