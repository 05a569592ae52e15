"""Decide how each table is laid out, and read it that way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from modelgen.data.batch import Batch
from modelgen.data.layouts import margins
from modelgen.data.layouts.body import find_body, require_column
from modelgen.data.layouts.grid import block_height, grid_batches
from modelgen.data.layouts.keys import Keys, Roles, long_roles, may_have_keys, pairing_roles
from modelgen.data.layouts.long import SOLUTION_COLUMN, long_batches
from modelgen.data.layouts.positions import counts_up, is_date
from modelgen.data.layouts.rows import gathered, rows_batch
from modelgen.data.options import ReadOptions
from modelgen.data.table import Body, Table
from modelgen.data.words import ASKED, flags, fold
from modelgen.errors import InputError
from modelgen.ir.model import Model
from modelgen.ir.problem import Problem

Layout = str | Roles
"""`rows`, `grid`, or the roles of the columns in a long table or a list of tuples."""


def table_batches(
    tables: Sequence[Table], options: ReadOptions, model: Model | None = None, partial: bool = False
) -> list[Batch]:
    """The examples of some tables. A `model` says what to expect."""
    remarks = [table for table in tables if _is_remark(table, tables)]
    bodies = [_body(t, options, model, partial) for t in tables if t not in remarks]
    bodies[0] = replace(
        bodies[0], left_out=(*bodies[0].left_out, *(f"sheet {t.sheet}" for t in remarks))
    )
    layouts = [_layout(body, bodies, options, model) for body in bodies]
    if model is None:
        _require_one_layout(bodies, layouts)
    if set(layouts) == {"grid"}:
        return grid_batches(bodies)
    batches = []
    for body, layout in zip(bodies, layouts, strict=True):
        if isinstance(layout, Roles):
            batches += long_batches(body, layout, partial)
        elif layout == "grid":
            batches += grid_batches([body])
        else:
            batches.append(rows_batch(body, model and _wanted(model)))
    return batches


def _wanted(model: Model) -> set[str]:
    return {fold(name) for v in model.variables for name in v.columns or (v.name,)}


def _is_remark(table: Table, tables: Sequence[Table]) -> bool:
    """Whether this is a sheet of notes, a word to a row, beside sheets of examples."""

    def is_list(other: Table) -> bool:
        return bool(np.count_nonzero(other.codes, axis=1).max(initial=0) <= 1)

    return bool(table.sheet) and is_list(table) and not all(map(is_list, tables))


def _body(table: Table, options: ReadOptions, model: Model | None, partial: bool) -> Body:
    cell_range, header = options.range, None
    if options.axes or options.value or options.label:
        named = (*options.axes, options.value or "", options.label or "")
        header = True if flags(table.words, map(fold, filter(None, named))).any() else None
    if model is not None:
        # The same cells again only in a sheet of the same build: next month has other days.
        if cell_range is None and model.reading.get("extent") == [table.sheet, *table.codes.shape]:
            cell_range = model.reading.get("range")
        wanted = _wanted(model)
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
        return _named_roles(body, bodies, options)
    if options.layout or options.value:
        return _found_roles(body, options)
    if options.label:
        return "rows"
    return _guess(body, bodies) if model is None else _expected(body, model)


def _guess(body: Body, bodies: Sequence[Body]) -> Layout:
    height, width = body.cells.shape
    several = len(bodies) > 1
    if body.header is None:
        if block_height(body) or height == width:
            return "grid"
        if margins.holds_names(body, 0) and (several or height <= 2 * width):
            return "grid"
        return "grid" if several and 1 < height <= max(30, 3 * width) else "rows"
    if marked := margins.position_columns(body):
        # A frame with no names of its own is saved with numbers from 0 on both sides.
        first = body.table.text(body.cells[:9, 0])
        unnamed = body.names[marked[0]] == "0" and (marked[0] == 0 or counts_up(first))
        return "rows" if unnamed and not several else "grid"
    if may_have_keys(body) and (roles := _keyed(body)):
        return roles
    if height and margins.holds_names(body, 0):
        if several and _same_row_names(bodies):
            return "grid"
        coded = not body.table.numeric[body.cells[:, 1:]].any()
        if coded and height <= 2 * width and margins.numbered_columns(body):
            if several:
                return "grid"
            raise InputError(
                f"{body.table.place}: this may be one grid with named rows, or {height} named"
                " examples; say which with --layout grid or --layout rows"
            )
        return "rows"
    for column in range(width if height > 2 else 0):
        dates = body.table.text(body.cells[:20, column])
        if all(map(is_date, dates)) and not margins.holds_names(body, column):
            raise InputError(
                f"{body.table.place}: the dates under {body.names[column]!r} repeat, so a row may be"
                " one cell or one tuple; name the positions with --axes, or use --layout rows"
            )
    return "grid" if several and height == width > 2 else "rows"


def _keyed(body: Body) -> Roles | None:
    keys = Keys(body)
    pairing = pairing_roles(keys)
    if pairing and len(body.columns) > 3:
        axes = ",".join(body.names[column] for column in pairing.axes)
        raise InputError(
            f"{body.table.place}: this looks like one pairing a row, with further columns;"
            f' name the columns that count, as in --axes "{axes}", or use --layout rows'
        )
    return pairing or _people_first(keys, long_roles(keys))


def _people_first(keys: Keys, roles: Roles | None) -> Roles | None:
    """The axes as a wide roster has them, whatever the order of the columns."""
    if roles is None:
        return None
    order = sorted(roles.axes, key=lambda k: (keys.dated(k), keys.numeric(k)))
    return roles._replace(axes=tuple(order))


def _same_row_names(bodies: Sequence[Body]) -> bool:
    first, second = (set(map(fold, b.table.text(b.cells[:, 0]))) for b in bodies[:2])
    return 2 * len(first & second) > len(first) or all(map(is_date, first))


def _expected(body: Body, model: Model) -> Layout:
    """The layout in which a table holds the arrays of a model."""
    reading = model.reading
    names, wanted = set(map(fold, body.names)), _wanted(model)
    flat = all(v.columns or not v.shape for v in model.variables)
    if (names & wanted and flat) or set(map(fold, gathered(body.names))) & wanted:
        return "rows"
    if flat:
        return (
            "grid"
            if body.header is None and body.cells.size == len(wanted) > len(body.columns)
            else "rows"
        )
    if reading.get("axes") and (axes := _like(body, reading["axes"], reading.get("columns", []))):
        value = body.find(reading["value"]) if reading.get("value") else None
        example = body.find(reading.get("example") or SOLUTION_COLUMN)
        if (value is None) == (reading["layout"] == "tuples"):
            return Roles(axes, value, example)
    rank = len(model.variables[0].shape) if len(model.variables) == 1 else 0
    if (
        rank
        and may_have_keys(body)
        and body.header is not None
        and not margins.position_columns(body)
    ):
        keys = Keys(body)
        roles = pairing_roles(keys) if rank == 3 else None
        roles = roles or _people_first(
            keys,
            long_roles(
                keys,
                sure=rank == 2
                and not margins.holds_names(body, 0)
                and not margins.numbered_columns(body),
            ),
        )
        if roles and len(roles.axes) == rank:
            return roles
    if rank != 2:
        return "rows"
    if body.header is None and (block_height(body) or len(body.rows) == len(body.columns)):
        return "grid"
    sizes = {Problem(model, binding).cells for binding in model.instances}
    whole_rows = len(body.columns) in sizes and body.cells.size not in sizes
    return "rows" if whole_rows and not margins.holds_names(body, 0) else "grid"


def _like(body: Body, axes: Sequence[str], header: Sequence[str]) -> tuple[int, ...] | None:
    """The columns of `axes`. One may have been renamed since `header`, if it kept its place."""
    found = [body.find(name) for name in axes]
    folded = list(map(fold, header))
    if found.count(None) == 1 and len(axes) > 1 and len(header) == len(body.names):
        lost = found.index(None)
        if fold(axes[lost]) in folded:
            column = folded.index(fold(axes[lost]))
            found[lost] = column if fold(body.names[column]) not in folded else None
    columns = tuple(column for column in found if column is not None)
    return columns if len(columns) == len(axes) else None


def _named_roles(body: Body, bodies: Sequence[Body], options: ReadOptions) -> Roles:
    likes = (_like(body, options.axes, other.names) for other in bodies)
    axes = next(filter(None, likes), None)
    axes = axes or tuple(require_column(body, name, "--axes") for name in options.axes)
    value = None if options.value is None else require_column(body, options.value, "--value")
    if len({*axes, value}) <= len(axes):
        raise InputError("--axes and --value name one column twice; name each column once")
    if not len(body.rows):
        return Roles(axes, value)
    keys = Keys(body)
    rest = [k for k in range(len(body.columns)) if k not in (*axes, value)]
    example = None
    if not keys.are_key(axes):
        splitting = [k for k in rest if keys.sizes[k] <= keys.rows / 2 and keys.are_key([k, *axes])]
        example = min(splitting, key=keys.sizes.__getitem__, default=None)
    roles = Roles(axes, value, example)
    if (
        len(axes) > 2
        and example is None
        and options.layout != "tuples"
        and (rest or value is not None)
    ):
        # Where each value of the first column has dates of its own, it names the examples.
        nested = Roles(axes[1:], value, axes[0])
        if keys.density(nested) > 0.98 > keys.density(roles):
            roles = nested
    rest = [k for k in rest if k != example]
    if value is None and options.layout != "tuples":
        if rest and (options.layout == "long" or keys.density(roles) > 0.5):
            varied = [k for k in rest if keys.sizes[k] > 1] or rest
            if len(varied) > 1:
                names = " or ".join(body.names[k] for k in varied)
                raise InputError(
                    f"{body.table.place}: the values may be {names}; choose with --value"
                )
            return roles._replace(value=varied[0])
        if options.layout == "long":
            raise InputError(f"{body.table.place}: no column is left for the values; check --axes")
    return roles


def _found_roles(body: Body, options: ReadOptions) -> Roles:
    """The roles where the user gave the layout or the value column, but not the axes."""
    place = body.table.place
    if not len(body.rows):
        raise InputError(f"{place}: a header and no rows; add examples")
    keys = Keys(body)
    if options.layout == "tuples":
        roles = pairing_roles(keys) if len(body.columns) > 3 else None
        return roles or Roles(tuple(range(len(body.columns))))
    value = None if options.value is None else require_column(body, options.value, "--value")
    if roles := _people_first(keys, long_roles(keys, value, sure=True)):
        return roles
    raise InputError(f"{place}: no columns tell its rows apart; name the positions with --axes")


def _require_one_layout(bodies: Sequence[Body], layouts: Sequence[Layout]) -> None:
    def described(body: Body, layout: Layout) -> str:
        if isinstance(layout, Roles):
            return "a list of tuples" if layout.value is None else "a long table"
        if layout != "grid":
            return "one example a row"
        named = body.header is not None and not (
            margins.position_columns(body) or margins.numbered_columns(body)
        )
        return "a grid with named columns" if named else "a grid"

    for body, layout in zip(bodies, layouts, strict=True):
        if described(body, layout) != described(bodies[0], layouts[0]):
            option = (
                "choose one with --sheet" if body.table.sheet else "leave one out, or use --layout"
            )
            raise InputError(
                f"{body.table.place} reads as {described(body, layout)}, but {bodies[0].table.place} as"
                f" {described(bodies[0], layouts[0])}; {option}"
            )
