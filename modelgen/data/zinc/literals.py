"""Write values and arrays as a data file has them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from modelgen.data.zinc.spelling import Array, Enum, Spelling
from modelgen.ir.model import Bools, Ints
from modelgen.ir.problem import Problem

OPEN = "_"

_WIDTH = 100
_INDENT = "  "


@dataclass(frozen=True)
class Keys:
    """The indices along one axis: numbers, or the members of the enum `name`."""

    members: range | tuple[str, ...]
    name: str = ""

    @property
    def plain(self) -> bool:
        """Whether a list with no keys has these indices."""
        return isinstance(self.members, range) and self.members.start == 1

    @property
    def span(self) -> str:
        """The index set. An enum's ends name it also in a model that calls it otherwise."""
        if isinstance(self.members, range):
            return f"{self.members.start}..{self.members.stop - 1}"
        return f"{self.members[0]}..{self.members[-1]}" if self.members else self.name


def set_of_axis(array: Array, axis: int, rank: int) -> str:
    """The name of the set that an axis runs over, or the empty text."""
    if array.type.kind == "set" and array.type.of and axis == rank - 1:
        return array.type.of
    return array.axes[axis].key if array.axes else ""


class Literals:
    """Writes the arrays of one instance."""

    def __init__(self, spelling: Spelling, problem: Problem) -> None:
        self.spelling, self.problem = spelling, problem

    def members(self, enum: Enum) -> Keys:
        """The axis over an enum."""
        return Keys(self.spelling.members(enum, self.problem), enum.name)

    def axes(self, array: Array, shape: Sequence[int]) -> list[Keys]:
        """The indices of an array. An axis with no set starts at 1."""
        axes = []
        for axis, size in enumerate(shape):
            name = set_of_axis(array, axis, len(shape))
            enum = self.spelling.enum(name)
            if enum and len(self.members(enum).members) == size:
                axes.append(self.members(enum))
                continue
            found = self.problem.model.set_named(name)
            first = self.problem.constant(found.first) if found and found.kind == "number" else 1
            axes.append(Keys(range(first, first + size)))
        return axes

    def text(
        self,
        array: Array,
        values: Ints,
        axes: Sequence[Keys],
        enum: Enum | None,
        known: Bools | None = None,
    ) -> str:
        """The value of an array. A set is open unless all its members are `known`."""
        if array.type.kind == "set":
            *axes, universe = axes
            rows = values.reshape(math.prod(values.shape[:-1]), values.shape[-1]).tolist()
            cells = [_set(universe, row) for row in rows]
            known = None if known is None else np.asarray(known.all(axis=-1))
        else:
            cells = self._scalars(array, values.ravel().tolist(), enum)
        if known is not None:
            cells = [cell if sure else OPEN for cell, sure in zip(cells, known.flat, strict=True)]
        return array_text(cells, axes)

    def _scalars(self, array: Array, values: list[int], enum: Enum | None) -> list[str]:
        if enum:
            members = self.members(enum).members
            return [str(members[v]) if 0 <= v < len(members) else OPEN for v in values]
        if array.type.kind == "truth":
            return ["true" if value else "false" for value in values]
        if (places := array.type.places) > 0:
            return [f"{Decimal(value).scaleb(-places):f}" for value in values]
        return list(map(str, values))


def _set(universe: Keys, marks: Sequence[int]) -> str:
    members = (member for member, mark in zip(universe.members, marks, strict=True) if mark)
    return f"{{{', '.join(map(str, members))}}}"


def array_text(cells: Sequence[str], axes: Sequence[Keys]) -> str:
    """The cells, in row-major order, as a scalar or an array with these indices."""
    if not axes:
        return cells[0]
    if len(axes) == 1 and (axes[0].plain or not cells):
        return _list(cells)
    if len(axes) == 1:
        return _list([f"{key}: {cell}" for key, cell in zip(axes[0].members, cells, strict=True)])
    if len(axes) == 2 and cells:
        return _matrix(cells, *axes)
    return f"array{len(axes)}d({', '.join(axis.span for axis in axes)}, {_list(cells)})"


def _list(items: Sequence[str]) -> str:
    if len(line := ", ".join(items)) <= _WIDTH * 3 // 4:
        return f"[{line}]"
    lines: list[list[str]] = []
    used = _WIDTH
    for item in items:
        used += len(item) + len(", ")
        if used > _WIDTH:
            lines.append([])
            used = len(_INDENT) + len(item) + len(", ")
        lines[-1].append(item)
    return "[\n" + ",\n".join(_INDENT + ", ".join(line) for line in lines) + "\n]"


def _matrix(cells: Sequence[str], rows: Keys, columns: Keys) -> str:
    width = len(columns.members)
    lines = [] if columns.plain else [" ".join(f"{key}:" for key in columns.members)]
    for number, key in enumerate(rows.members):
        row = ", ".join(cells[number * width : (number + 1) * width])
        lines.append(row if rows.plain else f"{key}: {row}")
    return "[|\n" + " |\n".join(_INDENT + line for line in lines) + " |]"
