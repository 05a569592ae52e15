"""Find the value of a parameter in an instance."""

from __future__ import annotations

import math

import numpy as np

from modelgen.data.examples import Instance
from modelgen.errors import InputError
from modelgen.ir.model import Ints, Parameter


def value_of(parameter: Parameter, instance: Instance) -> Ints:
    """What `instance` holds at the parameter's source."""
    source = parameter.source
    assert source is not None
    if source.kind in ("extent", "root", "lower", "upper"):
        array = next((a for a in instance.arrays if a.name == source.name), None)
        if array is None or (source.kind in ("extent", "root") and source.axis >= len(array.shape)):
            raise InputError(f"{instance.name}: the model needs the array {source.name!r}")
        if source.kind == "lower":
            return array.lower if parameter.shape else np.asarray(array.lower.min())
        if source.kind == "upper":
            return array.upper if parameter.shape else np.asarray(array.upper.max())
        extent = array.shape[source.axis]
        return np.asarray(extent if source.kind == "extent" else math.isqrt(extent))

    data = _field(instance, source.name)
    if source.keys and data.size:
        data = _by_keys(instance, source.name, source.keys)
    if source.kind == "length":
        return np.asarray(data.shape[source.axis] if source.axis < data.ndim else 0)
    if source.kind == "highest":
        return np.asarray(data.max() if data.size else -1)
    return data


def _field(instance: Instance, name: str) -> Ints:
    if name in instance.data:
        return instance.data[name]
    # An empty list of records shows no fields.
    table = instance.data.get(name.rpartition(".")[0])
    if table is not None and not table.size:
        return table.ravel()
    raise InputError(f"{instance.name}: the model needs the input data {name!r}; add it")


def _by_keys(instance: Instance, name: str, keys: tuple[str, ...]) -> Ints:
    values = instance.data[name]
    columns = [_field(instance, key) - _field(instance, key).min() for key in keys]
    shape = tuple(int(column.max()) + 1 for column in columns)
    if math.prod(shape) == len(values):
        places = np.ravel_multi_index(columns, shape)
        if len(np.unique(places)) == len(values):
            return values[np.argsort(places)].reshape(shape)
    raise InputError(f"{instance.name}: {name!r} needs one record for each {' and '.join(keys)}")
