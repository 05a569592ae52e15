"""Several grids in one sheet: under headers, between empty rows, or told apart by a column."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise, permutations

import numpy as np

from modelgen.data.layouts import margins
from modelgen.data.layouts.positions import kind_of
from modelgen.data.table import Body

_MOST_MARGINS = 6
"""The most columns beside a grid's values among which an example's name is looked for."""


def stacked(body: Body) -> list[Body]:
    """The grids of a body, each with its own header, row names or name."""
    if not len(body.rows):
        return [body]
    parts = _between_gaps(body) if body.header is None else _under_headers(body)
    name = body.table.name
    named = [replace(part, part=f"{name} {number}") for number, part in enumerate(parts, 1)]
    return named if len(named) > 1 else by_column(body) or [body]


def _between_gaps(body: Body) -> list[Body]:
    height = block_height(body)
    if not height or not margins.holds_names(replace(body, rows=body.rows[:height]), 0):
        return []
    return [replace(body, rows=rows) for rows in body.rows.reshape(-1, height)]


def _under_headers(body: Body) -> list[Body]:
    assert body.header is not None
    table = body.table
    below = np.arange(body.header, body.rows[-1])
    top, cells = table.codes[body.header, body.columns], table.codes[below][:, body.columns]
    alike = (cells[:, 0] == top[0]) & ((cells > 0) == (top > 0)).all(axis=1)
    heads = [row for row in below[alike].tolist() if _is_header_again(body, row)]
    return [
        replace(body, header=head, rows=body.rows[(body.rows > head) & (body.rows < end)])
        for head, end in pairwise([*heads, body.rows[-1] + 1])
    ]


def by_column(body: Body) -> list[Body]:
    """The grids, if one column names the example and another the same rows in each."""
    timed = margins.position_columns(body)
    marked = set(timed or margins.numbered_columns(body))
    spare = [k for k in range(len(body.columns)) if k not in marked]
    if not (marked and len(body.rows) and 2 <= len(spare) <= _MOST_MARGINS):
        return []
    # Where either could be the other, the names are the rows, or else the first is the example.
    pairs = sorted(permutations(spare, 2), key=lambda pair: not _are_names(body, pair[1]))
    for example, title in pairs:
        # Beside x1, x2, ..., two columns of numbers may as well number flat rows.
        if not timed and body.table.numeric[body.cells[:, title]].any():
            continue
        examples, names = body.keys(example), body.keys(title)
        groups, first, sizes = np.unique(examples, return_index=True, return_counts=True)
        if len(groups) < 2 or sizes.min() < 2 or not (examples.all() and names.all()):
            continue
        once = len(np.unique(examples.astype(np.int64) << 32 | names)) == len(names)
        if once and 2 * sizes.mean() > len(np.unique(names)):
            columns = np.delete(body.columns, example)
            return [
                replace(
                    body,
                    rows=body.rows[examples == examples[row]],
                    columns=columns,
                    part=_title(body, row, example),
                )
                for row in np.sort(first)
            ]
    return []


def _are_names(body: Body, column: int) -> bool:
    return kind_of(body.distinct(column)) == "name"


def _title(body: Body, row: int, column: int) -> str:
    code = body.cells[row, column]
    word = body.table.words[code]
    return f"{body.names[column]} {word}".strip() if body.table.numeric[code] else word


def _is_header_again(body: Body, row: int) -> bool:
    words = body.table.text(body.table.codes[row, body.columns])
    if words[1:] == body.names[1:]:
        return (
            row not in body.rows or not body.table.numeric[body.table.codes[row, body.columns[0]]]
        )
    return kind_of(words[1:]) == kind_of(body.names[1:]) == "date"


def block_height(body: Body) -> int:
    """The height of the grids, if empty rows cut a body into several of one size; or else 0."""
    cuts = [0, *(np.flatnonzero(np.diff(body.rows) > 1) + 1).tolist(), len(body.rows)]
    heights = {b - a for a, b in pairwise(cuts)}
    height = heights.pop()
    # The bands of one square grid are not grids.
    bands = len(body.rows) == len(body.columns) and not margins.holds_names(
        replace(body, rows=body.rows[:height]), 0
    )
    several = len(cuts) > 2 and not bands
    return height if several and not heights and height > 1 else 0
