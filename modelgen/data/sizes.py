"""The shapes that parameters give, the parameters that give some shapes, and labels to fit."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from itertools import count, islice, product

import numpy as np

from modelgen import limits
from modelgen.errors import InputError
from modelgen.ir.model import Ints, Model
from modelgen.ir.nodes import Ref, names
from modelgen.ir.space import Space

Shapes = Mapping[str, tuple[int, ...]]
Labels = Mapping[str, tuple[str, ...]]

_NONE = np.zeros(0, np.int64)


def data_space(model: Model, values: Mapping[str, Ints]) -> Space:
    """These parameters, and those that formulas give."""
    complete = dict(values)
    space = Space(complete, {}, _NONE, _NONE)
    for parameter in model.parameters:
        if parameter.formula is not None:
            complete[parameter.name] = np.asarray(space.constant(parameter.formula))
    return space


def shapes_of(model: Model, values: Mapping[str, Ints]) -> dict[str, tuple[int, ...]]:
    """The shape of each variable array under these parameters."""
    space = data_space(model, values)
    return {v.name: tuple(map(space.constant, v.shape)) for v in model.variables}


def size_parameters(model: Model) -> list[str]:
    """The scalars, other than formulas, on which the shapes of the variables depend."""
    used = names(*(extent for variable in model.variables for extent in variable.shape))
    for parameter in reversed(model.parameters):
        if parameter.name in used and parameter.formula is not None:
            used |= names(parameter.formula)
    free = (p for p in model.parameters if p.formula is None and not p.shape)
    return [p.name for p in free if p.name in used]


def solve_sizes(
    model: Model, values: Mapping[str, Ints], free: list[str], shapes: Shapes
) -> dict[str, Ints] | None:
    """Values of the `free` scalars under which the arrays have these shapes, if there are any."""
    extents = {extent for shape in shapes.values() for extent in shape}
    guesses = sorted({guess for extent in extents for guess in _guesses(extent)})
    for guess in islice(product(guesses, repeat=len(free)), 20_000):
        trial = {**values, **{name: np.asarray(g) for name, g in zip(free, guess, strict=True)}}
        try:
            if shapes.items() <= shapes_of(model, trial).items():
                return trial
        except InputError:
            continue
    return None


def part_for(model: Model, values: Mapping[str, Ints], name: str, value: int) -> dict[str, int]:
    """A setting of the one scalar in the formula of `name` that gives it this value, if any."""
    parameters = {p.name: p for p in model.parameters}
    formula = parameters[name].formula
    assert formula is not None
    parts = [parameters[part] for part in names(formula)]
    if len(parts) != 1 or parts[0].shape or parts[0].formula is not None or value < 0:
        return {}
    for guess in _guesses(value):
        with suppress(InputError):
            trial = {**values, parts[0].name: np.asarray(guess)}
            if data_space(model, trial).constant(formula) == value:
                return {parts[0].name: guess}
    return {}


def _guesses(size: int) -> tuple[int, ...]:
    return size, math.isqrt(size), size - 1, size + 1, size // 2, 2 * size


def fitted_labels(model: Model, shapes: Shapes, labels: Labels) -> dict[str, tuple[str, ...]]:
    """The labels that still fit their axes, and made-up ones for the axes whose size changed."""
    fitted = dict(labels)
    for variable in model.variables:
        for axis, extent in zip(variable.axes, shapes[variable.name], strict=False):
            old = labels.get(axis.key)
            if old is None or len(old) == extent:
                continue
            if axis.ordered:
                fitted[axis.key] = tuple(map(str, range(1, extent + 1)))
            else:
                taken = set(map(str.casefold, old))
                made_up = (f"{axis.key.capitalize()} {number}" for number in count(len(old) + 1))
                fresh = (label for label in made_up if label.casefold() not in taken)
                fitted[axis.key] = (*old[:extent], *islice(fresh, max(extent - len(old), 0)))
    return fitted


def with_domains_spread(model: Model, values: dict[str, Ints]) -> dict[str, Ints]:
    """A domain limit that is the same in every cell serves any shape."""
    shapes = shapes_of(model, values)
    spread = dict(values)
    for variable in model.variables:
        shape = [max(extent, 0) for extent in shapes[variable.name]]
        ends = (variable.lower, variable.upper)
        for name in (end.name for end in ends if isinstance(end, Ref) and not end.indices):
            old = np.asarray(values.get(name, 0))
            if old.ndim and old.size and not np.ptp(old):
                limits.require(math.prod(shape), limits.CELLS, "variables")
                spread[name] = np.full(shape, old.flat[0])
    return spread
