"""Counts of values and of pairs of values, gathered in chunks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from modelgen.ir.model import Ints
from modelgen.ir.terms import dtype_for, magnitude_of
from modelgen.parallel import SERIAL, Executor

Floats: TypeAlias = NDArray[np.floating[Any]]

_CHUNK = 8_000_000
"""Indicators held at a time."""
_SHARD = 250_000
"""Rows in one job. It does not depend on the workers, so neither does the order of the sums."""


def chunks(rows: int, width: int) -> Iterator[slice]:
    """Runs of rows that are small enough to expand to `width` numbers each."""
    step = max(1, _CHUNK // max(width, 1))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def distinct_rows(values: Ints) -> tuple[Ints, Ints]:
    """Where each different row first occurs, in rising order, and how often it occurs."""
    if not values.size:
        return np.arange(min(len(values), 1)), np.full(min(len(values), 1), len(values))
    packed = np.ascontiguousarray(values, dtype_for(magnitude_of(values)))
    keys = packed.view(f"V{packed.shape[1] * packed.itemsize}")[:, 0]
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    order = np.argsort(first)
    return first[order], counts[order]


@dataclass(frozen=True, eq=False)
class Coding:
    """One column for each listed value of each cell. The columns of a cell are adjacent."""

    domains: tuple[Ints, ...]
    """The values of each cell, in rising order. A value's code is its place here."""

    @classmethod
    def of(cls, values: Ints) -> Coding:
        """The coding of the values that occur in [examples, cells]."""
        seen = [np.zeros(0, np.int64)] * values.shape[1]
        for part in chunks(*values.shape):
            block = np.ascontiguousarray(values[part].T, np.int64)
            seen = [np.union1d(old, new) for old, new in zip(seen, block, strict=True)]
        return cls(tuple(seen))

    @cached_property
    def sizes(self) -> Ints:
        """The number of values of each cell."""
        return np.array([len(domain) for domain in self.domains], np.int64)

    @cached_property
    def starts(self) -> Ints:
        """The first column of each cell."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def cell(self) -> Ints:
        """The cell of each column."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def value(self) -> Ints:
        """The value of each column."""
        return np.concatenate([np.zeros(0, np.int64), *self.domains])

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.cell)

    def span(self, cell: int) -> slice:
        """The columns of one cell."""
        return slice(int(self.starts[cell]), int(self.starts[cell] + self.sizes[cell]))

    def strips(self) -> Iterator[tuple[int, Ints, Ints, Ints]]:
        """Each cell, its columns, those of all later cells, and where each begins among those."""
        columns = np.arange(self.width)
        for cell in range(len(self.sizes) - 1):
            span = self.span(cell)
            yield cell, columns[span], columns[span.stop :], self.starts[cell + 1 :] - span.stop

    def encode(self, values: Ints) -> Ints:
        """The codes of [examples, cells], whose values must all be listed."""
        codes = np.empty(values.shape, dtype_for(magnitude_of(self.sizes)))
        for part in chunks(*values.shape):
            block = np.ascontiguousarray(values[part].T)
            found = [np.searchsorted(*pair) for pair in zip(self.domains, block, strict=True)]
            codes[part] = np.array(found, codes.dtype).T
        return codes

    def decode(self, codes: Ints) -> Ints:
        """The values of these codes."""
        values: Ints = self.value[codes + self.starts]
        return values

    def one_hot(self, codes: Ints) -> Floats:
        """Indicators [examples, columns]."""
        result = np.zeros((len(codes), self.width), np.float32)
        np.put_along_axis(result, codes + self.starts, 1, axis=1)
        return result

    def blocks(self, matrix: NDArray[Any]) -> Floats:
        """The sum of each pair's block of a matrix [columns, columns]: [cells, cells]."""
        return np.add.reduceat(np.add.reduceat(matrix, self.starts, axis=1), self.starts, axis=0)


def value_counts(coding: Coding, codes: Ints, weights: Floats | None = None) -> Floats:
    """How many examples have each column's value."""
    counts = np.zeros(coding.width)
    for part in chunks(*codes.shape):
        each = None if weights is None else np.repeat(weights[part], codes.shape[1])
        counts += np.bincount((codes[part] + coding.starts).ravel(), each, coding.width)
    return counts


def pair_counts(
    coding: Coding, codes: Ints, weights: Floats | None = None, executor: Executor = SERIAL
) -> Floats:
    """How many examples have both columns' values: [columns, columns].

    The diagonal holds the value counts. Callers bound `coding.width`, whose square is allocated.
    """
    step = max(_SHARD, -(-len(codes) // 4))
    parts = [slice(start, start + step) for start in range(0, max(len(codes), 1), step)]
    jobs = [(coding, codes[part], None if weights is None else weights[part]) for part in parts]
    total, *others = (executor if len(jobs) > 1 else SERIAL).map(_count_shard, jobs)
    for counts in others:
        total += counts
    return total


def _count_shard(job: tuple[Coding, Ints, Floats | None]) -> Floats:
    coding, codes, weights = job
    total = np.zeros((coding.width, coding.width))
    for part in chunks(len(codes), coding.width):
        block = coding.one_hot(codes[part])
        # A product with its own transpose takes half the time, and single precision counts exactly.
        plain = weights is None or (weights[part] == 1).all()
        scaled = (
            block if weights is None or plain else block * weights[part, None].astype(np.float32)
        )
        total += block.T @ scaled
    return total
