"""Lay an instance's cells out as grids, with some of them marked."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from modelgen.ir.model import Ints, Rule
from modelgen.report.places import Places
from modelgen.report.scopes import scope

_ROWS, _COLUMNS = 32, 42
"""The most that is drawn of one array."""
_SCALARS = 14
"""Scalars in one row."""


@dataclass(frozen=True)
class Square:
    """One cell as drawn."""

    text: str
    mark: str
    title: str = ""
    """What a marked cell is called."""


@dataclass(frozen=True)
class Grid:
    """One array, or the part of it around the marks."""

    caption: str
    columns: list[str]
    rows: list[tuple[str, list[Square]]]


def grids(places: Places, marks: Mapping[int, str], values: Ints | None = None) -> list[Grid]:
    """The arrays that hold a marked cell. `marks` gives a style for some flat positions."""

    def square(cell: int) -> Square:
        text = "" if values is None else str(places.value(cell, int(values[cell])))
        return Square(text, marks[cell], places.cell(cell)) if cell in marks else Square(text, "")

    drawn = []
    for name, cells, left, top in _panels(places):
        marked = np.argwhere(np.isin(cells, list(marks)))
        if not cells.size or (marks and not len(marked)):
            continue
        row, column = marked[0].tolist() if len(marked) else (0, 0)
        rows, columns = _window(row, len(left), _ROWS), _window(column, len(top), _COLUMNS)
        part = cells[rows, columns]
        body = [list(map(square, line)) for line in part.tolist()]
        caption = (
            name * (len(places.variables) > 1) if part.size == cells.size else f"{name} (a part)"
        )
        drawn.append(Grid(caption, top[columns], list(zip(left[rows], body, strict=True))))
    return drawn


def scope_marks(places: Places, rule: Rule) -> tuple[int, dict[int, str]]:
    """How often a rule applies, and the cells of up to three of those times that do not overlap."""
    tuples = places.problem.expand(rule.over)[0]
    marks: dict[int, str] = {}
    styles = ["third", "second", "first"]
    for share in (0.5, 0.2, 0.85, 0, 1) if tuples.count else ():
        number = round(share * (min(tuples.count, _ROWS * _COLUMNS) - 1))
        cells = scope(places.problem, rule.expr, tuples, number)
        if styles and cells and marks.keys().isdisjoint(cells):
            marks |= dict.fromkeys(cells, styles.pop())
    return tuples.count, marks


def _window(centre: int, extent: int, most: int) -> slice:
    start = max(0, min(centre - most // 4, extent - most))
    return slice(start, start + most)


def _panels(places: Places) -> Iterator[tuple[str, Ints, list[str], list[str]]]:
    """Each array as a matrix of flat positions, with its row and column heads."""
    problem = places.problem
    scalars = [name for name, shape in problem.shapes.items() if not shape]
    for name, shape in problem.shapes.items():
        if not shape or 0 in shape:
            continue
        start = 1 if len(shape) == 2 or places.variables[name].axes else 0
        heads = [
            list(places.along(name, axis)) or [str(k + start) for k in range(extent)]
            for axis, extent in enumerate(shape)
        ]
        left = heads.pop(0) if len(shape) > 1 else [""]
        top = [", ".join(parts) for parts in itertools.product(*heads)]
        yield name, problem.positions(name).reshape(len(left), -1), left, top
    for start in range(0, len(scalars), _SCALARS):
        names = scalars[start : start + _SCALARS]
        yield "", np.array([[problem.offsets[name] for name in names]]), [""], names
