"""Find the header and the examples of a table, among titles, notes and empty rows."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from modelgen.data.layouts.positions import counts_up, kind_of
from modelgen.data.table import Body, Table, column_letters, column_number
from modelgen.data.words import ASKED, fold, is_numeric, whole
from modelgen.errors import InputError
from modelgen.ir.model import Ints

_HEAD = 40
"""Rows among which the header is looked for."""
_RANGE = re.compile(r"([A-Z]{1,3})?([1-9][0-9]{0,8})?:([A-Z]{1,3})?([1-9][0-9]{0,8})?")


def find_body(
    table: Table, cell_range: str | None, *, header: bool | None = None, partial: bool = False
) -> Body:
    """The part of a table that holds examples. `header` says if it has one, where that is known.

    In a `partial` table with no row names, a row of blank cells is one still to be filled.
    """
    rows, columns = _window(table, cell_range)
    window = Body(table, rows, columns)
    filled = np.count_nonzero(window.cells, axis=1)
    used = np.flatnonzero(filled)
    notes = _comments(window, used[filled[used] == 1])
    used = used[~np.isin(used, notes)]
    if not len(used):
        if partial and header is False and window.cells.size:
            return window
        raise InputError(f"{table.place}: nothing to read; add examples, or check --range")
    top = _first_full(window, used[:_HEAD], filled)
    if header is None:
        header = _is_header(Body(table, rows[used[top:][:200]], columns), len(used) - top)
    if header:
        head, used = int(used[top]), used[top + 1 :]
    else:
        head, used = -1, used[_titles(window, used[:top]) :]
    kept = used[: len(used) - _footer(window, used, filled, partial)]
    left_out = tuple(table.row_name(rows[row]) for row in used[len(kept) :])
    if partial:
        kept = np.union1d(kept, _open_rows(window, filled, head))
    _spread_merged(table, rows[kept])
    body = Body(table, rows[kept], columns, int(rows[head]) if header else None, left_out)
    return _checked(body, cell_range is not None, partial)


def _window(table: Table, cell_range: str | None) -> tuple[Ints, Ints]:
    rows, columns = np.arange(table.codes.shape[0]), np.arange(table.codes.shape[1])
    if cell_range is None:
        return rows, columns
    match = _RANGE.fullmatch(re.sub(r"[$\s]", "", cell_range).upper())
    if not match:
        raise InputError(f"--range {cell_range}: write the first and last cell, as in A2:AF29")
    left, top, right, bottom = match.groups()
    last = column_number(right) + 1 if right else None
    return rows[int(top or 1) - 1 : int(bottom) if bottom else None], columns[
        column_number(left or "A") : last
    ]


def _comments(window: Body, lone: Ints) -> Ints:
    """Those of the rows with one word that are comments, such as `# made by hand`."""
    if not len(lone) or len(window.columns) < 2:
        return lone[:0]
    marked = np.array(
        [word.startswith(("# ", "//", "---", "```", "sep=")) for word in window.table.words]
    )
    return np.compress(marked[window.cells[lone, 0]], lone)


def _first_full(window: Body, rows: Ints, filled: Ints) -> int:
    """The first of `rows` that has too many words for a title."""
    most = filled[rows].max()
    for number, row in enumerate(rows):
        cornered = filled[row] == most - 1 and not window.cells[row, 0]
        spanning = filled[row] > 1 and window.cells[row, -1] and 2 * filled[row] > most
        if filled[row] == most or cornered or spanning or filled[row] > max(2, most // 2):
            return number
    return 0


def _is_header(sample: Body, height: int) -> bool:
    """Whether the first row of `sample` names the columns, or is like the rows below it."""
    table = sample.table
    cells = table.same[sample.cells[:, sample.cells.any(axis=0)]]
    top, below = cells[0], cells[1:]
    words = table.text(top)
    values = [word for word in words[1:] if word not in ("", ASKED, ".")]
    numbers_below = table.numeric[below[:, 1:][below[:, 1:] > 0]]
    if (
        len(values) > 1
        and kind_of(values) in ("date", "weekday")
        and not np.isin(top[1:], below).all()
    ):
        return True
    numbers = [word for word in values if is_numeric(word)]
    if len(words) > 1 and 2 * len(numbers) >= len(values):
        if numbers and len(numbers_below) and numbers_below.mean() < 0.5 and len(set(numbers)) > 2:
            return not np.isin(top[1:], below).mean() > 0.9
        if not is_numeric(words[0]):
            return counts_up(numbers) or (
                len(numbers) < len(values) and not np.isin(top, below).any()
            )
        # Columns with no names are saved under 0, 1, 2, ..., or under numbers past all values.
        highest = max((whole(word) or 0 for word in table.text(np.unique(below))), default=0)
        past = len(words) > max(2 * highest, 3) and height > 2
        return counts_up(words) and (past or (words[0] == "0" and height > len(words) + 1))
    if len(words) == 1:
        return not is_numeric(words[0])
    repeated = np.isin(top[1:][top[1:] > 0], below[:, 1:])
    distinct = len(set(top.tolist())) == len(top)
    # Variables may be named like their values, but only a Latin square has no repeat in a column.
    latin = len(cells) == len(top) and (np.diff(np.sort(cells, axis=0), axis=0) != 0).all()
    return not repeated.mean() > 0.6 or (distinct and not latin)


def _titles(window: Body, sparse: Ints) -> int:
    """How many sparse rows above a table with no header are titles, not rows of few values."""
    table = window.table
    for number, row in enumerate(sparse):
        cells = window.cells[row][window.cells[row] > 0]
        names_below = not table.numeric[window.cells[sparse[-1] + 1 :, 0]].any()
        is_value = table.numeric[cells[0]] or table.words[cells[0]] in (ASKED, ".")
        short = (
            table.widths is not None
            and table.widths[window.rows[row]] < table.widths[window.rows[sparse[-1] + 1 :]].max()
        )
        if not short and (
            is_value or names_below or np.count_nonzero(window.cells == cells[0]) > 1
        ):
            return number
    return len(sparse)


def _footer(window: Body, used: Ints, filled: Ints, partial: bool) -> int:
    """How many last rows are notes: one text each, set off by the table's only empty rows."""
    gaps = np.flatnonzero(np.diff(used) > 1)
    if len(gaps) != 1:
        return 0
    notes = used[gaps[0] + 1 :]
    table = window.table
    short = table.widths is not None and (table.widths[window.rows[notes]] == 1).all()
    # A name with no values is a row like any other in a sheet that is still to be filled.
    if (filled[notes] > 1).any() or len(window.columns) < 3 or (partial and not short):
        return 0
    return 0 if table.numeric[window.cells[notes]].any() else len(notes)


def _open_rows(window: Body, filled: Ints, head: int) -> Ints:
    empty = np.flatnonzero(filled == 0)
    empty = empty[empty > head]
    widths = window.table.widths
    return empty if widths is None else empty[widths[window.rows[empty]] > 1]


def _spread_merged(table: Table, rows: Ints) -> None:
    """Below the header, a merged cell is the value of all that it covers, as in a week of leave."""
    kept = set(rows.tolist()) if table.merged else set()
    for (top, left), (bottom, right) in table.merged:
        if top in kept and left < table.codes.shape[1]:
            table.codes[top : bottom + 1, left : right + 1] = table.codes[top, left]


def _checked(body: Body, cropped: bool, partial: bool) -> Body:
    """Without empty columns and repeated headers, and with no ragged row."""
    table = body.table
    if body.header is not None and len(body.rows):
        head = table.codes[body.header, body.columns]
        again = np.flatnonzero(body.cells[:, 0] == head[0])
        again = again[(body.cells[again] == head).all(axis=1)]
        # Where the header's words are values too, a row that equals it is an example.
        if (
            len(again)
            and np.isin(body.cells, head[head > 0]).sum() == len(again) * (head > 0).sum()
        ):
            body = replace(body, rows=np.delete(body.rows, again))
    used = np.asarray(body.cells.any(axis=0))
    if body.header is None:
        first, last = np.flatnonzero(used)[[0, -1]] if used.any() else (0, 0)
        needed = (np.arange(len(used)) >= first) & (np.arange(len(used)) <= last)
        needed |= partial and (table.widths is not None or cropped)
    else:
        needed = used | (table.codes[body.header, body.columns] > 0)
    if table.widths is not None and len(body.rows):
        _require_rectangle(body, body.columns[needed], table.widths)
    return body if needed.all() else replace(body, columns=body.columns[needed])


def _require_rectangle(body: Body, needed: Ints, widths: Ints) -> None:
    table = body.table
    if body.header is None:
        usual = int(np.bincount(widths[body.rows]).argmax())
        expected, model = min(usual, int(needed[-1]) + 1), "the other rows have"
    else:
        named = body.columns[table.codes[body.header, body.columns] > 0]
        expected, model = int(named[-1]) + 1, "the header has"
        usual = int(widths[body.header])
    beyond = table.codes[:, needed[needed >= usual]][body.rows].any(axis=1)
    for row in body.rows[(widths[body.rows] < expected) | beyond][:1]:
        raise InputError(
            f"{table.at(row)}: {widths[row]} cell{'s' * int(widths[row] > 1)}, but {model}"
            f" {expected}; mend the row,"
            f" or leave it out with --range"
        )


def require_column(body: Body, name: str, option: str) -> int:
    """The column that an option names, by its header or by its letter."""
    column = body.find(name)
    if column is None and body.header is None:
        letters = [fold(column_letters(number)) for number in body.columns]
        column = letters.index(fold(name)) if fold(name) in letters else None
    if column is None:
        names = ", ".join(body.names[:12]) + (", ..." if len(body.names) > 12 else "")
        raise InputError(f"{body.table.place}: no column {name!r}; give {option} one of: {names}")
    return column
