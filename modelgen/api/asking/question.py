"""A question, and what it takes to answer one."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np

from modelgen.api.outcome import aligned
from modelgen.data.write import solutions_text
from modelgen.ir.model import Ints
from modelgen.report.places import Places

_ROWS = 20
"""Of a longer table, only the header and the changed rows are shown."""


class NoAnswerError(Exception):
    """Nothing more can be asked. The message says why, unless that needs no saying."""


@dataclass(frozen=True, eq=False)
class Question:
    """Whether `values` is valid for an instance. It was made from one of the user's examples."""

    instance: str
    places: Places
    values: Ints
    example: Ints

    @property
    def assignment(self) -> dict[str, Any]:
        """The values, as nested lists of numbers or labels by array name."""
        return self.places.arrays(self.values)

    def lines(self) -> Iterator[str]:
        """The example in its own layout, with the changed cells in brackets, and the changes."""
        before, after = (self._table(values) for values in (self.example, self.values))
        changed = [number for number, row in enumerate(after) if row not in before]
        for number in changed:
            old = before[number] if number < len(before) else []
            cells = enumerate(after[number])
            after[number] = [w if old[k : k + 1] == [w] else f"[{w or ' '}]" for k, w in cells]
        rows = after if len(after) <= _ROWS else [after[k] for k in sorted({0, *changed})]
        width = max(map(len, rows))
        yield from aligned([row + [""] * (width - len(row)) for row in rows])
        places = self.places
        for cell in np.flatnonzero(self.values != self.example).tolist():
            old_value, new = (places.value(cell, int(v[cell])) for v in (self.example, self.values))
            yield f"  {places.cell(cell)}: {new}, and not {old_value}"

    def _table(self, values: Ints) -> list[list[str]]:
        lines = solutions_text(self.places.problem, values).splitlines()
        tabular = all("," in line for line in lines)
        return list(csv.reader(lines)) if tabular else [line.split() for line in lines]


@runtime_checkable
class Person(Protocol):
    """Somebody who is shown small changes, and rules in words. None means "I cannot say"."""

    def is_valid(self, question: Question) -> bool | None:
        """Whether the changed example is valid."""

    def is_rule(self, sentence: str, record: str) -> bool | None:
        """Whether a sentence is a rule. `record` says how it fares on the examples."""


Reply: TypeAlias = Callable[[Question], bool | None]
