"""Examples in memory, whatever file they came from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modelgen.ir.model import Bools, Ints, Model, Parameter
from modelgen.ir.schema import QUANTITY, Axis, Set, Type


@dataclass(frozen=True, eq=False)
class Array:
    """A variable array as an instance has it. Each column of flat rows is a scalar array."""

    name: str
    shape: tuple[int, ...]
    lower: Ints
    upper: Ints
    """Domain limits, in the array's shape."""
    declared: bool = True
    """False where the limits are only the extremes that the examples reach."""
    labels: tuple[str, ...] = ()
    """For codes: value k stands for `labels[k]`. Instances share them, unless they are members."""
    axes: tuple[Axis, ...] = ()
    columns: tuple[str, ...] = ()
    """For a grid found in flat rows: the column that holds each cell, in row-major order."""
    type: Type = QUANTITY


@dataclass(frozen=True, eq=False)
class Examples:
    """Flat assignments [examples, cells]: the arrays in order, each in row-major order."""

    values: Ints
    objective: NDArray[Any] | None = None
    """The objective value that each example states. Decimals are floats."""
    names: tuple[str, ...] = ()
    """What the user calls each example (a file, a sheet). If empty, they go by number."""
    known: Bools | None = None
    """For partial examples: the cells that hold a value."""
    asked: Bools | None = None
    """The cells marked `?`."""
    probabilities: NDArray[np.floating[Any]] | None = None
    """[examples, cells, values] in domain order; `values` then holds the likeliest reading."""

    def __len__(self) -> int:
        return len(self.values)

    def name(self, number: int) -> str:
        """What to call one example."""
        return self.names[number] if self.names else f"example {number + 1}"


@dataclass(frozen=True, eq=False)
class Instance:
    """Variable arrays of one size, their input data, and examples of them.

    `data` is flat: a scalar, list or matrix is one array, and the field `weight` of the records
    `items` is the column `items.weight`. Lists of unequal lengths `sets` are records with the
    fields `sets.list` and `sets.item`. Decimals are floats, which a parameter scales.
    """

    name: str
    arrays: tuple[Array, ...]
    solutions: Examples
    non_solutions: Examples
    tests: Examples
    data: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The members of each set, by its name."""
    shifting: frozenset[str] = frozenset()
    """The sets, such as the days, in which each example has members of its own."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Instances of one problem. They have the same arrays, in the same order."""

    instances: tuple[Instance, ...]
    summary: str = ""
    """One line on how the input was read."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The layout, as `Model.reading` keeps it."""
    sets: tuple[Set, ...] = ()
    """Their sizes are still to be found."""
    inputs: tuple[Parameter, ...] = ()
    """The data whose type or axes are known, as parameters with no shape yet."""
    declared: Model | None = None
    """The user's own declarations, with a binding for each instance. Then nothing is inferred."""
    left_out: tuple[str, ...] = ()
    """What was not read, in a few words each."""
