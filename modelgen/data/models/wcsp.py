"""toulbar2's .wcsp: tables, shared tables, `alldiff`, a hard `salldiff`, and `knapsackv`."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate

from modelgen import limits
from modelgen.data.models.catalogue import integer, integers
from modelgen.data.models.network import CostCatalogue, Function
from modelgen.data.models.source import ModelFile
from modelgen.errors import InputError
from modelgen.ir.model import Model
from modelgen.ir.nodes import Ref

UNNAMED = "A .wcsp file has no names: its variables are x0, x1, ... and its values count from 0."

_MEASURES = ("var", "dec", "decbi")
"""Those of `salldiff`. All mean all-different once a violation costs the bound."""
_DENSE_ARITY = 3
"""toulbar2 shares a table of up to this many variables whole, with its first default cost."""


def read_wcsp(file: ModelFile) -> Model:
    """The model in the text of a .wcsp file."""
    reader = _Reader(file.text)
    try:
        bound = reader.read()
    except InputError as error:
        raise type(error)(f"line {reader.line()}: {error}") from None
    return replace(reader.network(bound), notes=(UNNAMED,))


class _Reader(CostCatalogue):
    def __init__(self, text: str) -> None:
        super().__init__()
        lines = [line.split() for line in text.splitlines()]
        self._words = [word for line in lines for word in line]
        self._ends = list(accumulate(map(len, lines)))
        self._read = 0
        self._shared: list[Function] = []

    def line(self) -> int:
        """The line of the last word that was read."""
        return bisect_right(self._ends, self._read - 1) + 1

    def _take(self, count: int) -> list[str]:
        if not 0 <= count <= len(self._words) - self._read:
            raise InputError("the file ends too soon for its counts; mend them, or add the rest")
        self._read += count
        return self._words[self._read - count : self._read]

    def _number(self, what: str) -> int:
        return integer(self._take(1)[0], what)

    def _cost(self) -> int:
        if (cost := self._number("a cost")) < 0:
            raise InputError(f"the cost {cost} is negative; use a .cfn file for such costs")
        return cost

    def _cell(self) -> Ref:
        return self.scalar(f"x{self._number('a variable number')}")

    def read(self) -> int:
        """Read all the words, and return the bound."""
        self._take(1)
        variables, _, functions = (self._number("a count in the header") for _ in range(3))
        limits.require(variables, limits.CELLS, "variables")
        bound = self._cost()
        for number in range(variables):
            self.variable(f"x{number}", self._number("a domain size"))
        for _ in range(functions):
            self._function(bound)
        if self._read < len(self._words):
            self._take(1)
            raise InputError(f"the header counts {functions} functions, but more follow; mend it")
        return bound

    def _function(self, bound: int) -> None:
        arity = self._number("an arity")
        name, scope = f"line {self.line()}", [self._cell() for _ in range(abs(arity))]
        if self._words[self._read : self._read + 1] == ["-1"]:
            self._global(name, self._take(2)[1], scope, bound)
            return
        default, count = self._cost(), self._number("a number of tuples")
        if count >= 0:
            width = len(scope) + 1
            rows = integers(self._take(count * width), "a value or cost").reshape(count, width)
            if (rows[:, -1] < 0).any():
                raise InputError("a cost is negative; use a .cfn file for such costs")
            function = Function(name, scope, default, rows[:, :-1], rows[:, -1])
        elif -count > len(self._shared) or len(self._shared[-count - 1].scope) != len(scope):
            raise InputError(f"there is no shared table {-count} of this arity; mend the number")
        else:
            function = self._shared[-count - 1]._replace(name=name, scope=scope)
            if len(scope) > _DENSE_ARITY:
                function = function._replace(default=default)
        if arity < 0:
            self._shared.append(function)
        self.function(function)

    def _global(self, name: str, kind: str, scope: list[Ref], bound: int) -> None:
        if kind == "knapsackv":
            capacity, count = self._number("a capacity"), self._number("a number of weights")
            weights = [
                (self._cell(), self._number("a value"), self._number("a weight"))
                for _ in range(count)
            ]
            self.knapsack(name, capacity, weights)
        elif kind == "alldiff" or (
            kind == "salldiff" and self._take(1)[0] in _MEASURES and self._cost() >= bound
        ):
            self.different_indices(name, scope)
        else:
            raise InputError(f"modelgen cannot read this {kind[:40]!r}; write it as a table")
