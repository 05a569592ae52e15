"""A CP-SAT model, and where it has the cells of a problem."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from modelgen.ir.model import Ints


@dataclass(frozen=True, eq=False)
class Posted:
    """An index counts from the cell's lower limit."""

    model: Any
    cells: Mapping[int, int | list[int]]
    """For each cell that is not a constant: its variable, or a literal for each index."""
    lower: Ints
    constants: Ints
    """The index of each other cell."""

    def settings(self, indices: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        """The value of each variable of these cells, at these indices."""
        for cell, index in indices:
            own = self.cells.get(cell, [])
            if isinstance(own, int):
                yield own, index + int(self.lower[cell])
            else:
                yield from ((v, int(k == index)) for k, v in enumerate(own) if v >= 0)

    def indices(self, solution: Sequence[int]) -> list[int]:
        """The index of each cell, from the values of the variables."""
        row: list[int] = self.constants.tolist()
        for cell, own in self.cells.items():
            if isinstance(own, int):
                row[cell] = solution[own] - int(self.lower[cell])
            else:
                row[cell] = next((k for k, v in enumerate(own) if v >= 0 and solution[v]), 0)
        return row
