"""One example a sheet: a grid, with or without names for its rows and columns."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from modelgen.data.batch import Batch, Spots
from modelgen.data.layouts import margins
from modelgen.data.layouts.positions import Positions, counts_up, kind_of, positions, prefix
from modelgen.data.layouts.stacks import block_height, stacked
from modelgen.data.table import Body
from modelgen.data.words import flags, fold, identity, whole
from modelgen.errors import InputError
from modelgen.ir.model import Ints
from modelgen.ir.schema import Axis

ARRAY = "grid"
FIELDS = "fields"
"""The layout with a row for each thing and a column for each array."""


def grid_batches(bodies: Sequence[Body], headings: Collection[str] | None = None) -> list[Batch]:
    """The grids of these bodies. A model has its own `headings`, so that no draft loses a row."""
    headers = {tuple(map(fold, body.names)) for body in bodies}
    # Headers that come in several orders are names. In one order, they may be times.
    shuffled = len({tuple(sorted(header)) for header in headers}) < len(headers)
    parts = (part for body in bodies for part in stacked(body))
    return [_grid(*_without_other_rows(part, headings), shuffled) for part in parts]


def title_column(body: Body) -> int | None:
    """The column that names the rows, if there is one."""
    marked = margins.position_columns(body) or margins.numbered_columns(body)
    spare = [column for column in range(len(body.columns)) if column not in marked]
    for column in spare if marked else spare[:1]:
        if margins.holds_names(body, column):
            return column
    if marked:
        return 0 if 0 in spare else None
    if body.header is None or len(body.columns) < 2:
        return None
    first = body.table.text(body.cells[:, 0])
    labelled = not body.names[0] or set(map(fold, first)) == set(map(fold, body.names[1:]))
    counted = counts_up(first) and not body.table.numeric[body.cells[:, 1:]].any()
    return 0 if labelled or counted else None


def _without_other_rows(body: Body, headings: Collection[str] | None) -> tuple[Body, list[str]]:
    """Without a subheader, a total, gaps and headings such as "Team A"; and those headings."""
    body = margins.without_total_row(_without_subheader(body))
    if not len(body.rows):
        place = body.table.place
        raise InputError(f"{place}: a header and no rows; add the grid, or check --range")
    marked, used = margins.position_columns(body), body.cells.any(axis=1)
    named = replace(body, rows=body.rows[used])
    if not (marked and used.any()) or (title := title_column(named)) is None:
        return body, []
    names, filled = named.table.text(named.cells[:, title]), named.cells[:, marked] > 0
    bare = ~filled.any(axis=1)
    if headings is None:
        # Where all other rows spell out each day, a row of blanks is nobody's.
        bare &= bool(filled[~bare].all()) and 2 * bare.sum() < len(names)
    else:
        bare &= flags(names, map(fold, headings))
    rows = np.flatnonzero(bare)
    return margins.leave_out(named, rows=rows), [names[row] for row in rows]


def _grid(body: Body, headings: list[str], shuffled: bool) -> Batch:
    table = body.table
    title = title_column(body)
    corner = "" if title is None else body.names[title]
    title_at = None if title is None else int(body.columns[title])
    body = _values_only(body, title)
    if title_at is not None and _has_fields(body):
        return _fields(body, corner, title_at)
    body = margins.without_figures(body)
    if not body.cells.size:
        raise InputError(f"{table.place}: no cells beside the names; check the separator")
    reading = {
        "layout": "grid",
        "header": body.header is not None,
        "corner": None if title is None else corner,
        **({"headings": headings} if headings else {}),
    }
    height = len(body.rows)
    rows = columns = None
    if title_at is None:
        height = (body.header is None and block_height(body)) or height
    else:
        rows = _positions(body, body.rows, np.full(height, title_at), False)
    if body.header is not None:
        header = np.full(len(body.columns), body.header)
        columns = _positions(body, header, body.columns, not shuffled)
    axes = _axes(corner, rows, columns)
    if axes and axes[0].entity and columns:
        columns = positions(body.names)
    down = (body.rows[rows.order] if rows else body.rows).reshape(-1, height)
    across = body.columns[columns.order] if columns else body.columns
    if axes and shuffled and columns and columns.kind == "name":
        axes = (axes[0], Axis(axes[1].name, False, axes[1].entity))
    spots = Spots(body, np.repeat(down, len(across), axis=1), np.tile(across, height)[None, :])
    name = body.part or table.name
    return Batch(
        table.place,
        name,
        {ARRAY: (height, len(across))},
        table.codes[spots.rows, spots.columns],
        table.words,
        reading,
        names=(name,) if len(down) == 1 else (),
        named=False,
        axes=axes,
        labels={a.key: p.labels for a, p in zip(axes, (rows, columns), strict=False) if p},
        spots=spots,
    )


def _has_fields(body: Body) -> bool:
    """Whether the columns are a few things said of each row, such as its start and its machine."""
    if body.header is None or not all(body.names) or kind_of(body.names) != "name":
        return False
    coded = int(((body.cells > 0) & ~body.table.numeric[body.cells]).any(axis=0).sum())
    different = len(set(body.names)) == len(body.names) > 0
    return different and (len(body.columns) < 3 or 0 < coded < 3)


def _fields(body: Body, corner: str, title_at: int) -> Batch:
    """A list for each column."""
    table, height = body.table, len(body.rows)
    rows = _positions(body, body.rows, np.full(height, title_at), False)
    axis, name = _axes(corner, rows, None)[0], body.part or table.name
    down = np.tile(body.rows[rows.order], len(body.columns))[None, :]
    spots = Spots(body, down, np.repeat(body.columns, height)[None, :])
    return Batch(
        table.place,
        name,
        dict.fromkeys(body.names, (height,)),
        table.codes[spots.rows, spots.columns],
        table.words,
        {"layout": FIELDS, "header": True, "corner": corner},
        names=(name,),
        axes=(axis,),
        labels={axis.key: rows.labels},
        spots=spots,
    )


def _without_subheader(body: Body) -> Body:
    """Without a second header row, such as the weekdays under the dates."""
    if body.header is not None and len(body.rows) > 1 and len(body.columns) > 3:
        words = [word for word in body.table.text(body.cells[0, 1:]) if word]
        unnamed = not body.cells[0, 0] or not np.isin(body.cells[0, 1:], body.cells[1:, 1:]).any()
        if unnamed and len(words) > 2 and (kind_of(words) in ("date", "weekday")):
            return replace(body, rows=body.rows[1:])
    return body


def _values_only(body: Body, title: int | None) -> Body:
    """Without the column of names, and without columns of totals or remarks."""
    marked = margins.position_columns(body) or margins.numbered_columns(body)
    others = [k for k in range(len(body.columns)) if k != title]
    extra = [k for k in others if (k not in marked if marked else margins.is_total(body.names[k]))]
    if marked and body.header is not None:
        same = body.table.same
        for column in extra:
            cells = same[body.cells[:, column]][body.cells[:, column] > 0]
            coded = len(cells) and not body.table.numeric[cells].any()
            like_values = np.isin(cells, same[body.cells[:, marked]]).all() and len(cells)
            if like_values and (coded or marked[0] < column < marked[-1]):
                raise InputError(
                    f"{body.table.at(body.header, body.columns[column])}: {body.names[column]!r}"
                    f" is not like {body.names[marked[0]]!r}, yet values stand below it; correct it"
                )
    title_at = [] if title is None else [body.columns[title]]
    body = margins.leave_out(body, columns=np.array(extra, int))
    return replace(body, columns=np.setdiff1d(body.columns, title_at).astype(int))


def _positions(body: Body, rows: Ints, columns: Ints, as_written: bool) -> Positions:
    """The positions that these cells of the table name. Each needs a name of its own."""
    table = body.table
    words = table.text(table.codes[rows, columns])
    if "" in words:
        k = words.index("")
        raise InputError(
            f"{table.at(rows[k], columns[k])}: a name is missing; add it, or use --range"
        )
    found = positions(words, as_written=as_written or kind_of(words) == "weekday")
    # Weekdays, their initials and the days of several months come round again.
    cyclic = found.kind in ("weekday", "name") or (found.kind == "number" and counts_up(words))
    if found.kind == "weekday" or (cyclic and rows[0] == body.header and max(map(len, words)) < 4):
        return found
    seen: dict[str, int] = {}
    for k, label in zip(found.order, found.labels, strict=True):
        first = seen.setdefault(identity(label), k)
        if first != k:
            earlier = table.at(rows[first], columns[first]).removeprefix(f"{table.place}, ")
            raise InputError(
                f"{table.at(rows[k], columns[k])}: {words[k]!r} is also at {earlier};"
                " remove or rename one of them"
            )
    return found


def _axes(corner: str, rows: Positions | None, columns: Positions | None) -> tuple[Axis, ...]:
    if rows is None and columns is None:
        return ()
    # A corner of several words may describe the columns; `Nurse 1` says what the rows are.
    told = rows is not None and " " in corner and len(prefix(rows.labels)) > 3
    down = Axis(axis_name("" if told else corner, rows, "row"), rows is None or is_sequence(rows))
    both = rows and columns and set(map(fold, rows.labels)) == set(map(fold, columns.labels))
    if both and rows and not rows.ordered:
        entity = down.name if corner else "item"
        return Axis("row", False, entity), Axis("column", False, entity)
    # Beside rows of dates, the columns are the people.
    named = bool(rows and columns and rows.kind in ("date", "weekday") and not columns.ordered)
    name = axis_name("", columns, "column")
    return down, Axis(name if name != down.name else f"{name} 2", not named)


def axis_name(header: str, found: Positions | None, otherwise: str) -> str:
    """What one position is called: by its column's header, or by what the positions are."""
    if not header and found is not None:
        month = found.kind == "number" and 28 <= len(found.labels) <= 31 and "28" in found.labels
        header = "day" if month or found.kind in ("date", "weekday") else prefix(found.labels)
        # An initial, as in D1 and D2, makes no word for a sentence.
        header = "time" if found.kind == "time" else header * (len(header) > 1)
    return header.lower().strip(" _#-") or otherwise


def is_sequence(found: Positions) -> bool:
    """Whether positions follow one another. Numbers at uneven steps are names."""
    if found.kind != "number":
        return found.ordered
    return len(set(np.diff([whole(label) or 0 for label in found.labels]).tolist())) <= 1
