"""What surrounds the values of a table: names, totals and demand rows."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from modelgen.data.layouts.positions import counts_up, is_date, kind_of, prefix
from modelgen.data.table import Body, column_letters
from modelgen.data.words import fold, whole
from modelgen.ir.model import Bools, Ints

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum)\b\W*")
_SAMPLE = 2000


def holds_names(body: Body, column: int) -> bool:
    """Whether a column names its rows: texts that hardly repeat, and are not values."""
    table, cells = body.table, body.table.same[body.cells[:_SAMPLE]]
    keys = cells[:, column][cells[:, column] > 0]
    # A repeated or missing name is reported later, with its place.
    if not len(keys) or len(np.unique(keys)) < len(cells) - max(len(cells) // 8, len(cells) > 3):
        return False
    words = table.text(keys)
    if table.numeric[keys].any() and not all(map(is_date, words)):
        return False
    others = np.delete(cells, column, axis=1)
    return bool(np.isin(keys, others).mean() < 0.5)


def position_columns(body: Body) -> list[int]:
    """The columns headed by dates, weekdays, times or running numbers, if most columns are."""
    kinds = [kind_of([name]) if name else "" for name in body.names]
    for kind in ("date", "weekday", "time", "number"):
        columns = [column for column, found in enumerate(kinds) if found == kind]
        words = [body.names[column] for column in columns]
        if len(columns) >= 2 and 2 * len(columns) > len(kinds):
            rising = sorted(set(words), key=lambda word: whole(word) or 0)
            if kind != "number" or counts_up(words) or counts_up(rising) or kinds[0] != kind:
                return columns
    return []


def numbered_columns(body: Body) -> list[int]:
    """The columns headed `Day 1`, `Day 2` or the like, if most columns are."""
    stems = [fold(prefix([name])) for name in body.names]
    stem, count = Counter(stems).most_common(1)[0]
    if not stem or count < 2 or 2 * count <= len(stems):
        return []
    return [column for column, found in enumerate(stems) if found == stem]


def is_total(word: str) -> bool:
    """Whether a row or a column of this name sums up the others."""
    return _TOTAL.fullmatch(fold(word)) is not None


def without_total_row(body: Body) -> Body:
    """Without a last row that is called a total."""
    if len(body.rows) > 1 and any(map(is_total, body.table.text(body.cells[-1][:2]))):
        first = body.cells[-1][body.cells[-1] > 0][0]
        if not (body.cells[:-1, :2] == first).any():
            return leave_out(body, rows=np.array([len(body.rows) - 1]))
    return body


def without_figures(body: Body) -> Body:
    """A grid of codes without the rows and columns of figures at its edges."""
    numbers = body.table.numeric[body.cells]
    codes = (body.cells > 0) & ~numbers
    if not numbers.any() or codes.sum() < max(body.cells.shape):
        return body
    rows, columns = _edges(numbers, codes), _edges(numbers.T, codes.T)
    if numbers[np.ix_(~rows, ~columns)].any():
        return body
    # A day on which nobody works has figures only in the rows that go.
    days_off = columns & ~numbers[~rows].any(axis=0)
    idle = rows & ~numbers[:, ~columns].any(axis=1)
    return leave_out(body, np.flatnonzero(rows & ~idle), np.flatnonzero(columns & ~days_off))


def _edges(numbers: Bools, codes: Bools) -> Bools:
    """The rows of nothing but figures before the first code and after the last."""
    coded = np.count_nonzero(codes, axis=1)
    outside = (np.cumsum(coded) == 0) | (np.cumsum(coded[::-1])[::-1] == 0)
    return np.asarray(outside & numbers.any(axis=1))


def leave_out(body: Body, rows: Ints | None = None, columns: Ints | None = None) -> Body:
    """The body without these rows and columns, which the summary will name."""
    notes = list(body.left_out)
    kept_rows, kept_columns = body.rows, body.columns
    if rows is not None:
        notes += [body.table.row_name(row) for row in body.rows[rows]]
        kept_rows = np.delete(body.rows, rows)
    if columns is not None:
        notes += [
            f"column {body.names[k] or column_letters(body.columns[k])}" for k in columns.tolist()
        ]
        kept_columns = np.delete(body.columns, columns)
    return replace(body, rows=kept_rows, columns=kept_columns, left_out=tuple(notes))
