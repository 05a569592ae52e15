"""Solutions as the rows of sheets: laid out afresh, or filled into the user's own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modelgen.data.batch import Batch
from modelgen.data.layouts.grid import FIELDS
from modelgen.data.layouts.long import SOLUTION_COLUMN
from modelgen.data.layouts.rows import cell_names
from modelgen.data.match import Match, axis_order, column_order
from modelgen.data.table import Sheet, Table
from modelgen.data.words import OFF, identity
from modelgen.ir.model import Bools, Ints
from modelgen.ir.problem import Problem


@dataclass(frozen=True, eq=False)
class Answer:
    """Assignments [examples, cells] of one problem."""

    problem: Problem
    assignments: Ints
    known: Bools | None = None
    """The examples, or the cells, to write. The others stay as they were given."""

    @property
    def mask(self) -> Bools:
        """`known` for each cell."""
        known = np.asarray(True if self.known is None else self.known)
        return np.broadcast_to(known[:, None] if known.ndim == 1 else known, self.assignments.shape)

    def cells(self) -> NDArray[np.object_]:
        """Each value as its label or its number, and `None` where there is none."""
        cells = self.assignments.astype(object)
        for name, labels in self.problem.model.labels.items():
            places = self.problem.positions(name).ravel()
            cells[:, places] = np.array(labels, object).take(
                self.assignments[:, places], mode="clip"
            )
        cells[~self.mask] = None
        return cells

    def words(self) -> NDArray[np.object_]:
        """Each value as a sheet shows it."""
        cells = self.cells()
        blank = (None, OFF) if self.problem.model.reading.get("blank") else (None,)
        words = ["" if cell in blank else str(cell) for cell in cells.ravel().tolist()]
        return np.array(words, object).reshape(cells.shape)


def fresh_sheets(answer: Answer, reading: Mapping[str, Any]) -> list[Sheet]:
    """The solutions in the layout that `reading` describes."""
    problem, layout = answer.problem, reading.get("layout")
    shapes = list(problem.shapes.values())
    if len(shapes) == 1 and layout == "grid" and len(shapes[0]) == 2:
        grids = answer.words().reshape(-1, *shapes[0])
        return [
            Sheet(f"solution {number}", _grid(problem, grid.tolist(), reading))
            for number, grid in enumerate(grids, 1)
        ]
    if layout == FIELDS and len(set(shapes)) == 1:
        head, (names, *_) = [reading["corner"], *problem.shapes], _axis_words(problem)
        tables = answer.words().reshape(-1, len(shapes), len(names)).tolist()
        return [
            Sheet(f"solution {number}", [head, *map(list, zip(names, *lists, strict=True))])
            for number, lists in enumerate(tables, 1)
        ]
    if len(shapes) == 1 and layout in ("long", "tuples") and len(reading["axes"]) == len(shapes[0]):
        return [Sheet("solutions", _list(answer, reading))]
    return [_rows(answer, reading)]


def _rows(answer: Answer, reading: Mapping[str, Any]) -> Sheet:
    problem, layout = answer.problem, reading.get("layout")
    names = [cell for name, shape in problem.shapes.items() for cell in cell_names(name, shape)]
    names, order = column_order(problem) or (names, np.arange(problem.cells))
    rows = answer.words()[:, order].tolist()
    if layout == "strings" and problem.lower.min() >= 0 and problem.upper.max() <= 9:
        names, rows = [reading["value"]], [["".join(w or "." for w in row)] for row in rows]
    bare = layout in ("rows", "strings") and not reading.get("header", True)
    return Sheet("solutions", rows if bare else [names, *rows])


def _axis_words(problem: Problem) -> list[tuple[str, ...]]:
    variable = problem.model.variables[0]
    keys = [axis.key for axis in variable.axes] or [""] * len(variable.shape)
    return [
        problem.binding.labels.get(key) or tuple(map(str, range(1, extent + 1)))
        for key, extent in zip(keys, problem.shapes[variable.name], strict=True)
    ]


def _grid(problem: Problem, rows: list[list[str]], reading: Mapping[str, Any]) -> list[list[str]]:
    down, across = _axis_words(problem)
    header = list(across)
    if reading.get("corner") is not None:
        header = [reading["corner"], *header]
        rows = [[name, *row] for name, row in zip(down, rows, strict=True)]
    return [header, *rows] if reading.get("header") else rows


def _list(answer: Answer, reading: Mapping[str, Any]) -> list[list[str]]:
    """A long table, or with no value column the tuples that are true."""
    labels = _axis_words(answer.problem)
    shape = tuple(map(len, labels))
    tuples = reading.get("value") is None
    example = reading.get("example") or (SOLUTION_COLUMN if len(answer.assignments) > 1 else None)
    header: list[Any] = (
        [example] * bool(example) + [*reading["axes"]] + [reading.get("value")] * (not tuples)
    )
    words = answer.words()
    rows = []
    for number, cell in np.argwhere(words == "1" if tuples else answer.mask).tolist():
        key = [axis[k] for axis, k in zip(labels, np.unravel_index(cell, shape), strict=True)]
        rows.append(
            [f"solution {number + 1}"] * bool(example) + key + [words[number, cell]] * (not tuples)
        )
    return [header, *rows] if reading.get("header", True) else rows


def copy_of(table: Table) -> Sheet:
    """The user's sheet, with all that it holds."""
    rows = np.array(table.words, object)[table.codes].tolist()
    if table.widths is not None:
        rows = [row[:width] for row, width in zip(rows, table.widths.tolist(), strict=True)]
    return Sheet(table.sheet or table.name, rows, changed=[])


def fill(sheet: Sheet, batch: Batch, found: Match, answer: Answer) -> None:
    """Write one assignment for each example of a batch into a copy of the batch's table."""
    assert batch.spots is not None
    spots, order, words, mask = (
        batch.spots,
        found.order(answer.problem),
        answer.words(),
        answer.mask,
    )
    if batch.reading["layout"] == "strings":
        letters = np.array(batch.words, object)[batch.codes]
        held = order[order >= 0]
        letters[:, held] = np.where(mask[:, order >= 0], words[:, order >= 0], letters[:, held])
        for row, string in zip(spots.body.rows.tolist(), letters.tolist(), strict=True):
            sheet.put(row, int(spots.columns[0, 0]), "".join(string))
        return
    shape = (len(words), batch.codes.shape[1])
    given = spots.rows if len(batch.codes) else np.array([[len(sheet.rows)]])
    rows = np.full(words.shape, -1)
    rows[:, order >= 0] = np.broadcast_to(given, shape)[:, order[order >= 0]]
    columns = np.broadcast_to(spots.columns, shape)[0, order].tolist() if shape[1] else []
    tuples = batch.reading["layout"] == "tuples"
    for example, cell in np.argwhere(mask & (rows >= 0)).tolist() if not tuples else ():
        row, word = int(rows[example, cell]), words[example, cell]
        old = sheet.get(row, columns[cell])
        if old != word and (not old or identity(old) != identity(word or OFF)):
            sheet.put(row, columns[cell], word)
    if spots.axes:
        new = mask & (rows < 0) & (words == "1" if tuples else True)
        _extend(sheet, batch, answer.problem, words, new)


def _extend(
    sheet: Sheet, batch: Batch, problem: Problem, words: NDArray[np.object_], new: Bools
) -> None:
    """Add a row to a long table or a list of tuples for each new cell, in its open rows first."""
    assert batch.spots is not None
    spots, labels = batch.spots, _axis_words(problem)
    turn = axis_order(problem.model.variables[0].axes or batch.axes, batch.axes)
    columns = [spots.axes[k] for k in turn]
    first = 0 if spots.body.header is None else spots.body.header + 1
    spare = [
        r
        for r in range(first, len(sheet.rows))
        if 0 < sum(bool(sheet.get(r, c)) for c in columns) < len(columns)
    ]
    for example, cell in np.argwhere(new).tolist():
        index = np.unravel_index(cell, tuple(map(len, labels)))
        entries = {c: axis[k] for c, axis, k in zip(columns, labels, index, strict=True)}
        if spots.example is not None:
            entries[spots.example] = batch.names[example]
        if batch.reading["layout"] == "long":
            entries[int(spots.columns[0, 0])] = words[example, cell]
        fits = (
            r
            for r in spare
            if all(identity(sheet.get(r, c)) in ("", identity(w)) for c, w in entries.items())
        )
        row = next(fits, len(sheet.rows))
        spare = [r for r in spare if r != row]
        sheet.put(row, int(spots.body.columns[-1]), sheet.get(row, int(spots.body.columns[-1])))
        for column, word in entries.items():
            sheet.put(row, column, word)
