"""Which columns of a long table or a list of tuples hold the example, the axes and the value."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from modelgen.data.layouts.positions import is_date, kind_of
from modelgen.data.table import Body
from modelgen.data.words import fold
from modelgen.ir.model import Ints

_WIDEST = 8
_EXAMPLE_WORDS = ("example", "solution", "sample", "id")
_PLAN_WORDS = {"example", "solution", "sample", "roster", "rota", "plan", "schedule", "timetable"}
_POSITION_WORDS = {"day", "weekday", "hour", "time", "slot", "row", "column", "col"}


class Roles(NamedTuple):
    """Columns of a body. A list of tuples has no `value`."""

    axes: tuple[int, ...]
    value: int | None = None
    example: int | None = None


def ranked(keys: Ints) -> tuple[Ints, Ints]:
    """Small non-negative keys as 0, 1, ... in their own order, and the key of each rank."""
    present = np.bincount(keys) > 0
    return (np.cumsum(present) - 1)[keys], np.flatnonzero(present)


class Keys:
    """Counts of the different combinations in the columns of a body."""

    def __init__(self, body: Body) -> None:
        self.body, self.rows = body, len(body.rows)
        self.ranks = [ranked(body.keys(k))[0] for k in range(len(body.columns))]
        self.sizes = [int(ranks.max(initial=0)) + 1 for ranks in self.ranks]

    def joined(self, columns: Sequence[int]) -> Ints:
        """A small number for each row, equal where these columns are."""
        key: Ints = np.zeros(self.rows, np.int64)
        for column in columns:
            key = key * self.sizes[column] + self.ranks[column]
            if key.max(initial=0) > 8 * self.rows:
                key = np.unique(key, return_inverse=True)[1]
        return key

    def count(self, columns: Sequence[int]) -> int:
        """How many different combinations these columns hold."""
        return int(np.count_nonzero(np.bincount(self.joined(columns))))

    def are_key(self, columns: Sequence[int]) -> bool:
        """Whether these columns tell the rows apart. A few repeats are mistakes, reported later."""
        enough = self.rows - max(self.rows // 50, self.rows >= 12)
        return math.prod(self.sizes[k] for k in columns) >= enough and self.count(columns) >= enough

    def spread(self, example: int, axis: int) -> Ints:
        """For each example, how many positions it has on an axis."""
        key = self.joined([example, axis])
        owner = np.full(int(key.max()) + 1, -1)
        owner[key] = self.ranks[example]
        return np.bincount(owner[owner >= 0])

    def density(self, roles: Roles) -> float:
        """The share of the examples' cells that have a row."""
        if roles.example is None or len(roles.axes) == 1:
            columns = [*roles.axes, *([] if roles.example is None else [roles.example])]
            return self.rows / math.prod(self.sizes[k] for k in columns)
        spreads = np.array([self.spread(roles.example, axis) for axis in roles.axes], float)
        return (
            self.rows / float(spreads.prod(axis=0).sum()) if spreads.mean(axis=1).min() >= 2 else 0
        )

    def dated(self, column: int) -> bool:
        """Whether a column holds dates."""
        return all(map(is_date, self.body.table.text(self.body.cells[:20, column])))

    def numeric(self, column: int) -> bool:
        """Whether a column holds nothing but numbers and blanks."""
        cells = self.body.cells[:, column]
        return bool((self.body.table.numeric[cells] | (cells == 0)).all())


def may_have_keys(body: Body) -> bool:
    """Whether a body has the build of a long table at all."""
    return 3 <= len(body.columns) <= _WIDEST and len(body.rows) >= 4


def long_roles(keys: Keys, value: int | None = None, *, sure: bool = False) -> Roles | None:
    """The roles under which a body is a long table. If it is `sure` to be one, any fit will do."""
    body = keys.body
    fits = []
    for roles in _candidates(keys, value):
        density = keys.density(roles)
        if density >= 1 - 1.5 / keys.rows or density >= 0.98:
            return roles if sure or not _reads_as_rows(keys, roles) else None
        fits.append((density, roles))
    density, roles = max(fits, key=lambda fit: fit[0], default=(0, Roles(())))
    # A long table may leave out the cells that are off, but so may any table of few columns.
    timed = any(keys.dated(k) for k in roles.axes) or fold(body.names[roles.value or 0]) == "value"
    named = (
        keys.rows >= 50
        and sum(
            not keys.numeric(k) and keys.sizes[k] > 4
            for k in (*roles.axes, roles.example)
            if k is not None
        )
        > 1
    )
    return (
        roles
        if fits and (sure or (density >= 0.25 and timed) or (density >= 0.5 and named))
        else None
    )


def _candidates(keys: Keys, value: int | None) -> Iterator[Roles]:
    last = len(keys.sizes) - 1
    varied = [k for k, size in enumerate(keys.sizes) if size > 1 or k == value]
    blank = [k for k in range(last + 1) if not keys.body.cells[:, k].all()]
    # Only values are ever blank, so a second column with blanks holds remarks.
    values = sorted({*varied, *blank}, key=lambda k: (k != last, keys.sizes[k] == 1, keys.sizes[k]))
    for column in values if value is None else [value]:
        others = [k for k in varied if k != column and k not in blank]
        if (
            len(others) < (2 if value is None else 1)
            or keys.dated(column)
            or not keys.are_key(others)
        ):
            continue
        lone = 0 if 0 not in varied and 0 not in blank and column else None
        if len(others) < 3 and (
            len(others) < 2 or fold(keys.body.names[others[0]]) not in _EXAMPLE_WORDS
        ):
            yield Roles(tuple(others), column, lone)
            continue
        for example in sorted(others, key=lambda k: _unlike_examples(keys, k)):
            yield Roles(tuple(k for k in others if k != example), column, example)


def _unlike_examples(keys: Keys, column: int) -> tuple[bool, bool]:
    """Sorts first the columns that are likeliest to name the examples, where any of them could."""
    words = set(re.findall(r"[^\W\d_]+", fold(keys.body.names[column])))
    return keys.dated(column) or bool(words & _POSITION_WORDS), not words & _PLAN_WORDS


def _reads_as_rows(keys: Keys, roles: Roles) -> bool:
    """Whether the keys may as well be variables, of which every combination is listed."""
    body = keys.body
    columns = [*roles.axes, *([] if roles.example is None else [roles.example])]
    if any(map(keys.dated, columns)) or fold(body.names[roles.value or 0]) == "value":
        return False
    if fold(body.names[0]) in _EXAMPLE_WORDS:
        return False
    if len(columns) < 3 and all(kind_of(body.distinct(k)) == "name" for k in columns):
        return True
    alike = len({frozenset(body.keys(k).tolist()) for k in columns}) == 1
    small = keys.rows < 12 or max(keys.sizes[k] for k in columns) < 4
    return (
        alike or small or ((len(columns) < 3 or keys.rows < 64) and all(map(keys.numeric, columns)))
    )


def pairing_roles(keys: Keys) -> Roles | None:
    """A round and two columns of the same names, if no name comes twice in a round."""
    body = keys.body
    named = [k for k, size in enumerate(keys.sizes) if size > 2 and not keys.numeric(k)]
    for a, b in combinations(named, 2):
        if not share_names(body, a, b):
            continue
        both = np.concatenate([body.keys(a), body.keys(b)])
        rounds = [
            k for k, size in enumerate(keys.sizes) if k not in (a, b) and 1 < size <= keys.rows / 2
        ]
        for column in sorted(rounds, key=keys.sizes.__getitem__):
            pairs = np.tile(keys.ranks[column], 2) * len(body.table.words) + both
            if (
                len(np.unique(pairs)) >= 0.98 * len(both)
                and kind_of(body.distinct(column)) != "name"
            ):
                return Roles((column, a, b))
    return None


def share_names(body: Body, a: int, b: int) -> bool:
    """Whether two columns run over the same things, as home and away teams do."""
    left, right = body.keys(a), body.keys(b)
    first, second = np.unique(left), np.unique(right)
    if body.table.numeric[first].all():
        return (
            np.array_equal(first, second) and len(first) < len(left) and not (left == right).any()
        )
    return 2 * len(np.intersect1d(first, second)) > min(len(first), len(second))
