"""The arrays of numbers that a model reads, each named after what it holds."""

from __future__ import annotations

from collections.abc import Iterable

from modelgen import limits
from modelgen.ir.model import Ints, Parameter
from modelgen.ir.nodes import Const

ENTRIES = 50_000_000
"""Numbers in all the tables of one model: 400 MB."""


class Tables:
    """Equal tables that want one name are one table."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self.values: dict[str, Ints] = {}
        self._taken = set(reserved)
        self._numbers: dict[str, int] = {}
        self._named: dict[tuple[str, tuple[int, ...], bytes], str] = {}
        self._entries = 0

    def fresh(self, wanted: str) -> str:
        """A name that nothing has: `wanted`, or else that with a number."""
        name = wanted
        while name in self._taken:
            self._numbers[wanted] = self._numbers.get(wanted, 1) + 1
            name = f"{wanted}{self._numbers[wanted]}"
        self._taken.add(name)
        return name

    def add(self, wanted: str, values: Ints) -> str:
        """The name of a parameter that holds `values`."""
        if (key := (wanted, values.shape, values.tobytes())) not in self._named:
            self._entries += values.size
            limits.require(self._entries, ENTRIES, "numbers in the tables")
            self._named[key] = self.fresh(wanted)
            self.values[self._named[key]] = values
        return self._named[key]

    def hull(self, name: str) -> tuple[int, int]:
        """The least and the greatest number in a table."""
        return int(self.values[name].min()), int(self.values[name].max())

    def parameters(self) -> tuple[Parameter, ...]:
        """One for each table."""
        return tuple(Parameter(k, tuple(map(Const, v.shape))) for k, v in self.values.items())
