"""One cell a row: a long table of values, or a list of the tuples that are true."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from modelgen import limits
from modelgen.data.batch import Batch, Spots
from modelgen.data.layouts.grid import axis_name, is_sequence
from modelgen.data.layouts.keys import Roles, ranked, share_names
from modelgen.data.layouts.positions import Positions, positions, stray
from modelgen.data.table import Body
from modelgen.data.words import OFF, flags, identity
from modelgen.errors import InputError
from modelgen.ir.model import Ints
from modelgen.ir.schema import Axis

SOLUTION_COLUMN = "solution"
"""The column that tells several solutions apart where the user's layout has none."""
TUPLES = "chosen"
"""The name of the 0/1 array that a list of tuples stands for."""


def long_batches(body: Body, roles: Roles, partial: bool = False) -> list[Batch]:
    """The examples of a long table, or with no `roles.value` of a list of tuples."""
    keyed = [*roles.axes, *([] if roles.example is None else [roles.example])]
    blank = np.argwhere(body.cells[:, keyed] == 0)
    if partial:  # A row that is still to be filled in says nothing yet.
        body = replace(body, rows=np.delete(body.rows, blank[:, 0]))
    elif len(blank):
        place = body.at(blank[0, 0], keyed[blank[0, 1]])
        raise InputError(f"{place}: a position is blank; fill it in, or remove the row")
    if not len(body.rows) and not partial:
        raise InputError(f"{body.table.place}: a header and no rows; add examples")
    entities = _entities(body, roles)
    return [_batch(part, roles, entities, partial) for part in _parts(body, roles)]


def _entities(body: Body, roles: Roles) -> list[tuple[int, ...]]:
    """For each axis, the columns that run over the same things as its own."""
    groups: dict[int, tuple[int, ...]] = {column: (column,) for column in roles.axes}
    for a in roles.axes if len(body.rows) else ():
        for b in roles.axes:
            if a < b and b not in groups[a] and share_names(body, a, b):
                joined = tuple(sorted(groups[a] + groups[b]))
                groups |= dict.fromkeys(joined, joined)
    return [groups[column] for column in roles.axes]


def _examples(body: Body, roles: Roles) -> tuple[Ints, list[str]]:
    """The example of each row, numbered as they first appear, and their names."""
    if roles.example is None or not len(body.rows):
        return np.zeros(len(body.rows), np.int64), [body.table.name]
    ranks, keys = ranked(body.keys(roles.example))
    first = np.full(len(keys), len(ranks))
    np.minimum.at(first, ranks, np.arange(len(ranks)))
    names = body.table.text(body.cells[np.sort(first), roles.example])
    return np.argsort(np.argsort(first))[ranks], names


def _parts(body: Body, roles: Roles) -> Iterator[Body]:
    """The whole body if all its examples have the same positions, or else each example."""
    example, names = _examples(body, roles)
    for column in roles.axes if len(names) > 1 else ():
        ranks, keys = ranked(body.keys(column))
        pairs = len(names) * len(keys)
        if (
            pairs > len(ranks)
            or not np.bincount(example * len(keys) + ranks, minlength=pairs).all()
        ):
            order = np.argsort(example, kind="stable")
            for rows in np.split(body.rows[order], np.cumsum(np.bincount(example))[:-1]):
                yield replace(body, rows=rows)
            return
    yield body


def _batch(body: Body, roles: Roles, entities: list[tuple[int, ...]], partial: bool) -> Batch:
    table = body.table
    example, names = _examples(body, roles)
    found = {columns: _axis(body, columns, roles.value is None) for columns in set(entities)}
    shape = tuple(len(found[columns][0].labels) for columns in entities)
    size = math.prod(shape)
    limits.require(size, limits.CELLS, f"{table.place}: variables")
    limits.require(size * len(names), limits.TABLE, f"{table.place}: cells")
    cell = example
    for column, columns, extent in zip(roles.axes, entities, shape, strict=True):
        cell = cell * extent + found[columns][1][body.keys(column)]
    rows: Ints = np.full(len(names) * size, -1, np.int32)
    rows[cell[::-1]] = body.rows[::-1]
    for again in np.flatnonzero(rows[cell] != body.rows)[:1]:
        key = ", ".join(table.text(body.cells[again, list(roles.axes)]))
        raise InputError(
            f"{body.at(again)}: {key} is also at {table.row_name(rows[cell[again]])};"
            " remove one of them, or name the columns with --axes"
        )
    rows = rows.reshape(len(names), size)
    axes = _axes(body, roles, entities, [found[columns][0] for columns in entities])
    value_at = -1 if roles.value is None else int(body.columns[roles.value])
    spots = Spots(
        body,
        rows,
        np.array([[value_at]]),
        tuple(body.columns[list(roles.axes)].tolist()),
        None if roles.example is None else int(body.columns[roles.example]),
    )
    tuples = roles.value is None
    codes, words = (rows >= 0).astype(np.int8), None
    if not tuples:  # Only the values' words: the table's hold every date of every example.
        ranks, used = ranked(table.codes[rows, value_at].ravel() * codes.ravel())
        codes, words = ranks.reshape(rows.shape).astype(table.codes.dtype), table.text(used)
    batch = Batch(
        table.place,
        names[0] if len(names) == 1 and tuples else table.name,
        {TUPLES if roles.value is None else body.names[roles.value].lower() or "value": shape},
        codes,
        words,
        {
            "layout": "tuples" if tuples else "long",
            "header": body.header is not None,
            "columns": body.names,
            "axes": [body.names[column] for column in roles.axes],
            "value": None if roles.value is None else body.names[roles.value],
            "example": None if roles.example is None else body.names[roles.example],
        },
        names=tuple(names),
        named=False,
        axes=axes,
        labels={a.key: found[columns][0].labels for a, columns in zip(axes, entities, strict=True)},
        spots=spots,
    )
    if not tuples and not partial:
        _require_complete(batch, rows)
    return batch


def _axis(body: Body, columns: tuple[int, ...], fill: bool) -> tuple[Positions, Ints]:
    """The positions of an axis, and the position of each word of the table."""
    table = body.table
    keys = np.concatenate([body.keys(column) for column in columns])
    used = np.flatnonzero(np.bincount(keys))
    spelled = np.zeros(len(table.words), np.int64)
    spelled[keys[::-1]] = np.concatenate([body.cells[:, column] for column in columns])[::-1]
    words = table.text(spelled[used])
    if (odd := stray(words)) is not None:
        which, row = divmod(int(np.argmax(keys == used[odd])), len(body.rows))
        raise InputError(
            f"{body.at(row, columns[which])}: {words[odd]!r} is not like the other positions,"
            f" such as {words[odd - 1]!r}; correct it"
        )
    found = positions(words)
    # One date may be spelled in several ways.
    labels = list(dict.fromkeys(found.labels))
    if fill and found.kind == "number" and int(labels[-1]) - int(labels[0]) < 2 * len(labels):
        labels = list(map(str, range(int(labels[0]), int(labels[-1]) + 1)))
    number = {label: k for k, label in enumerate(labels)}
    place = np.zeros(len(table.words), np.int64)
    place[used[found.order]] = [number[label] for label in found.labels]
    return found._replace(labels=tuple(labels)), place


def _axes(
    body: Body, roles: Roles, entities: list[tuple[int, ...]], found: list[Positions]
) -> tuple[Axis, ...]:
    timed = any(axis.ordered for axis in found)
    axes: list[Axis] = []
    for number, (column, columns, axis) in enumerate(zip(roles.axes, entities, found, strict=True)):
        name = axis_name(body.names[column], axis, f"axis {number + 1}")
        if name in (other.name for other in axes):
            name = f"{name} {number + 1}"
        if len(columns) > 1:
            words = [re.findall(r"[^\W\d_]+", body.names[k].lower()) for k in columns]
            entity = (
                " ".join(w for w in words[0] if all(w in others for others in words))
                or "participant"
            )
            axes.append(Axis(name, False, entity))
        else:
            # With no dates or numbers, `Day 1` is the time and `Nurse 1` is not.
            is_time = number == (0 if roles.value is None else len(found) - 1)
            counted = is_time and (axis.ordered or (axis.kind == "numbered" and not timed))
            axes.append(Axis(name, counted or is_sequence(axis)))
    return tuple(axes)


def _require_complete(batch: Batch, rows: Ints) -> None:
    """A cell with no row is off, unless the table has a way of saying so: then it was lost."""
    assert batch.words is not None
    if (rows >= 0).all():
        return
    spelled = flags([identity(word) for word in batch.words], ("", OFF, "0"))
    if spelled[batch.codes[rows >= 0]].any():
        example, cell = np.argwhere(rows < 0)[0]
        index = np.unravel_index(cell, next(iter(batch.shapes.values())))
        key = [batch.labels[axis.key][k] for axis, k in zip(batch.axes, index, strict=True)]
        raise InputError(
            f"{batch.place}: no row for {', '.join([batch.names[example], *key])}; add it"
        )
