"""Decide how each table is laid out, and read it that way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from modelgen.data.batch import Batch
from modelgen.data.layouts import margins
from modelgen.data.layouts.body import find_body
from modelgen.data.layouts.expected import column_names, expected_layout
from modelgen.data.layouts.grid import grid_batches
from modelgen.data.layouts.keys import Keys, Roles, long_roles, may_have_keys, pairing_roles
from modelgen.data.layouts.long import long_batches
from modelgen.data.layouts.positions import counts_up, is_date, kind_of
from modelgen.data.layouts.roles import found_roles, named_roles, people_first
from modelgen.data.layouts.rows import rows_batch
from modelgen.data.layouts.stacks import block_height, by_column
from modelgen.data.layouts.strings import strings_batch, strings_body
from modelgen.data.options import ReadOptions
from modelgen.data.table import Body, Table
from modelgen.data.words import ASKED, flags, fold
from modelgen.errors import InputError
from modelgen.ir.model import Model

Layout = str | Roles
"""`rows`, `grid`, or the roles of the columns in a long table or a list of tuples."""


def table_batches(
    tables: Sequence[Table], options: ReadOptions, model: Model | None = None, partial: bool = False
) -> list[Batch]:
    """The examples of some tables. A `model` says what to expect."""
    if options.layout in (None, "rows") and not (options.axes or options.value or options.label):
        strings = [strings_body(table, options.range) for table in tables]
        if all(strings):
            shaped = model is None and options.layout is None
            return [strings_batch(b, shaped=shaped, partial=partial) for b in strings if b]
    remarks = [table for table in tables if _is_remark(table, tables)]
    bodies = [_body(t, options, model, partial) for t in tables if t not in remarks]
    if options.layout in (None, "grid") and not (options.axes or options.value or options.label):
        remarks += _legends(bodies)
        bodies = [body for body in bodies if body.table not in remarks]
    bodies[0] = replace(
        bodies[0], left_out=(*bodies[0].left_out, *(f"sheet {t.sheet}" for t in remarks))
    )
    layouts = [_layout(body, bodies, options, model) for body in bodies]
    if model is None:
        _require_one_layout(bodies, layouts)
    headings = model.reading.get("headings", ()) if model else None
    if set(layouts) == {"grid"}:
        return grid_batches(bodies, headings)
    batches = []
    for body, layout in zip(bodies, layouts, strict=True):
        if isinstance(layout, Roles):
            batches += long_batches(body, layout, partial)
        elif layout == "grid":
            batches += grid_batches([body], headings)
        else:
            batches.append(rows_batch(body, column_names(model) if model else None))
    return batches


def _is_remark(table: Table, tables: Sequence[Table]) -> bool:
    """Whether this is a sheet of notes, a word to a row, beside sheets of examples."""

    def is_list(other: Table) -> bool:
        return bool(np.count_nonzero(other.codes, axis=1).max(initial=0) <= 1)

    return bool(table.sheet) and is_list(table) and not all(map(is_list, tables))


def _legends(bodies: Sequence[Body]) -> list[Table]:
    """The sheets of a few named columns, such as the staff, beside far wider sheets of days."""
    sheets = [body for body in bodies if body.table.sheet]
    days = {body: len(margins.position_columns(body)) for body in sheets}
    shortest = min(filter(None, days.values()), default=0)
    return [body.table for body in sheets if not days[body] and 2 * len(body.columns) <= shortest]


def _body(table: Table, options: ReadOptions, model: Model | None, partial: bool) -> Body:
    if table.headed:
        return find_body(table, options.range, header=True, partial=partial)
    cell_range, header = options.range, None
    if options.axes or options.value or options.label:
        named = (*options.axes, options.value or "", options.label or "")
        header = True if flags(table.words, map(fold, filter(None, named))).any() else None
    if model is not None:
        # The same cells again only in a sheet of the same build: next month has other days.
        if cell_range is None and model.reading.get("extent") == [table.sheet, *table.codes.shape]:
            cell_range = model.reading.get("range")
        wanted = column_names(model)
        top = table.codes[table.codes[:40].any(axis=1).argmax()]
        if {fold(word) for word in table.text(top) if word} == wanted:
            header = True
        elif partial and (table.numeric | flags(table.words, ("", ASKED, "."))).all():
            header = None if model.reading.get("header") and model.variables[0].axes else False
    return find_body(table, cell_range, header=header, partial=partial)


def _layout(
    body: Body, bodies: Sequence[Body], options: ReadOptions, model: Model | None
) -> Layout:
    if options.layout in ("rows", "grid"):
        return options.layout
    if options.axes:
        return named_roles(body, bodies, options)
    if options.layout or options.value:
        return found_roles(body, options)
    if options.label:
        return "rows"
    return _guess(body, bodies) if model is None else expected_layout(body, model)


def _guess(body: Body, bodies: Sequence[Body]) -> Layout:
    height, width = body.cells.shape
    several = len(bodies) > 1
    if body.header is None:
        return _with_no_header(body, several)
    if marked := margins.position_columns(body):
        # A frame with no names of its own is saved with numbers from 0 on both sides.
        first = body.table.text(body.cells[:9, 0])
        unnamed = body.names[marked[0]] == "0" and (marked[0] == 0 or counts_up(first))
        # With no names beside them, weekdays or numbers may just as well name variables.
        variables = len(marked) == width and (
            height > 2 * width or kind_of(body.names) == "weekday"
        )
        return "rows" if (unnamed or variables) and not several else "grid"
    if by_column(body):
        return "grid"
    if may_have_keys(body) and (roles := _keyed(body)):
        return roles
    if height and margins.holds_names(body, 0):
        return _with_row_names(body, bodies)
    for column in range(width if height > 2 else 0):
        dates = body.table.text(body.cells[:20, column])
        if all(map(is_date, dates)) and not margins.holds_names(body, column):
            raise InputError(
                f"{body.table.place}: the dates under {body.names[column]!r} repeat, so a row may"
                " be one cell or one tuple; name the positions with --axes, or use --layout rows"
            )
    return "grid" if several and height == width > 2 else "rows"


def _with_no_header(body: Body, several: bool) -> str:
    height, width = body.cells.shape
    if block_height(body) or height == width:
        return "grid"
    if several and 1 < height <= max(30, 3 * width):
        return "grid"
    if not several and height > 2 * width:
        return "rows"
    gaps_among_codes = not (body.cells.all() or body.table.numeric[body.cells].any())
    return "grid" if gaps_among_codes or margins.holds_names(body, 0) else "rows"


def _with_row_names(body: Body, bodies: Sequence[Body]) -> str:
    """The first column names the rows of a grid, or it names examples."""
    height, width = body.cells.shape
    initials = max(map(len, body.names[1:]), default=0) < 4 and len(set(body.names)) < width
    if initials or (len(bodies) > 1 and _same_row_names(bodies)):
        return "grid"
    counted = height <= 2 * width and margins.numbered_columns(body)
    dated = all(map(is_date, body.table.text(body.cells[:20, 0])))
    if not (counted or dated) or body.table.numeric[body.cells[:, 1:]].any():
        return "rows"
    if len(bodies) > 1:
        return "grid"
    raise InputError(
        f"{body.table.place}: this may be one grid with named rows, or {height} named"
        " examples; say which with --layout grid or --layout rows"
    )


def _keyed(body: Body) -> Roles | None:
    keys = Keys(body)
    pairing = pairing_roles(keys)
    if pairing and len(body.columns) > 3:
        axes = ",".join(body.names[column] for column in pairing.axes)
        raise InputError(
            f"{body.table.place}: this looks like one pairing a row, with further columns;"
            f' name the columns that count, as in --axes "{axes}", or use --layout rows'
        )
    return pairing or people_first(keys, long_roles(keys))


def _same_row_names(bodies: Sequence[Body]) -> bool:
    first, second = (set(map(fold, b.table.text(b.cells[:, 0]))) for b in bodies[:2])
    return 2 * len(first & second) > len(first) or all(map(is_date, first))


def _require_one_layout(bodies: Sequence[Body], layouts: Sequence[Layout]) -> None:
    first = _described(bodies[0], layouts[0])
    for body, layout in zip(bodies, layouts, strict=True):
        if (described := _described(body, layout)) != first:
            advice = "choose one with --sheet" if body.table.sheet else "leave one of them out"
            raise InputError(
                f"{body.table.place} reads as {described}, but {bodies[0].table.place} as"
                f" {first}; {advice}"
            )


def _described(body: Body, layout: Layout) -> str:
    if isinstance(layout, Roles):
        return "a list of tuples" if layout.value is None else "a long table"
    if layout == "rows":
        return "one example a row"
    counted = margins.position_columns(body) or margins.numbered_columns(body)
    return "a grid" if counted or body.header is None else "a table with named columns"
