"""Collect the variables and constraints of a solver's file into a model."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np

from modelgen import limits
from modelgen.errors import InputError
from modelgen.ir.model import Binding, Ints, Model, Parameter, Rule, Variable
from modelgen.ir.nodes import Call, Const, Expr, Items, Op, Ref, Table

ENTRIES = 20_000_000
"""Values in all the domains, lists and tables of one file, once its shorthands are spelt out."""

_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")


def integer(word: object, what: str) -> int:
    """A whole number that fits 64-bit arithmetic."""
    if not _INTEGER.fullmatch(str(word).strip()):
        raise InputError(f"{what} is {str(word)[:40]!r}; give a whole number of up to 18 digits")
    return int(str(word))


def integers(words: Sequence[str], what: str) -> Ints:
    """`integer` for many words."""
    numbers = {word: integer(word, what) for word in dict.fromkeys(words)}
    return np.fromiter(map(numbers.__getitem__, words), np.int64, len(words))


class Catalogue:
    """A model in the making. A domain with holes is its hull, and a table of its values."""

    def __init__(self) -> None:
        self.variables: dict[str, Variable] = {}
        self.domains: dict[Ref, Ints] = {}
        """The values of each cell, in the file's order."""
        self.rules: list[Rule] = []
        self._data: dict[tuple[tuple[int, ...], bytes], tuple[str, Ints]] = {}
        self._entries = 0

    def spend(self, entries: int) -> None:
        """Count entries against the limit, before they are made."""
        self._entries += entries
        limits.require(self._entries, ENTRIES, "values in the domains and tables")

    def values(self, text: str) -> Ints:
        """The values of a domain such as `-1 1..9 12`."""
        parts = [np.zeros(0, np.int64)]
        for word in text.split():
            first, dots, last = word.partition("..")
            low, high = integer(first, "a value"), integer(last if dots else first, "a value")
            self.spend(max(high - low + 1, 1))
            parts.append(np.arange(low, high + 1))
        return np.unique(np.concatenate(parts))

    def declare(
        self,
        name: str,
        domains: Sequence[Ints],
        shape: tuple[int, ...] = (),
        labels: tuple[str, ...] = (),
    ) -> None:
        """Add a variable or an array, with the values of each cell in row-major order."""
        if not name or name in self.variables:
            raise InputError(f"the variable name {name!r} is empty or taken; give each its own")
        self.spend(sum(map(len, domains)))
        limits.require(len(self.domains) + len(domains), limits.CELLS, "variables")
        if not domains or not all(map(len, domains)):
            raise InputError(f"{name!r} has no values; give it a domain")
        low, high = min(int(d.min()) for d in domains), max(int(d.max()) for d in domains)
        limits.require(high - low + 1, limits.DOMAIN, f"the span of the values of {name!r}")
        extents = tuple(map(Const, shape))
        self.variables[name] = Variable(name, extents, Const(low), Const(high), labels)
        for place, domain in zip(np.ndindex(shape), domains, strict=True):
            self.domains[cell := Ref(name, tuple(map(Const, place)))] = domain
            if len(domain) <= high - low:
                self.table(f"domain of {name}", [cell], np.sort(domain)[:, None])

    def scalar(self, name: str) -> Ref:
        """The variable of that name."""
        if Ref(name) not in self.domains:
            raise InputError(f"{name[:40]!r} is not a variable; declare it, or mend its name")
        return Ref(name)

    def data(self, values: Ints) -> str:
        """The name of a parameter that holds `values`."""
        if (key := (values.shape, values.tobytes())) not in self._data:
            self._data[key] = f"table {len(self._data) + 1}", values
        return self._data[key][0]

    def require(self, name: str, condition: Expr) -> None:
        """Add a rule."""
        self.rules.append(Rule(condition, name=name))

    def table(self, name: str, scope: Sequence[Expr], rows: Ints, *, allowed: bool = True) -> None:
        """Require that the cells are one of the rows or, if not `allowed`, none of them."""
        if not scope:
            raise InputError("the table has no variables; give it a scope")
        listed = Table(Items(tuple(scope)), self.data(rows))
        self.require(name, listed if allowed else Op("not", (listed,)))

    def different(self, name: str, items: Sequence[Expr]) -> None:
        """Require that no two items are equal."""
        self.require(name, Call("all_different", (Items(tuple(items)),)))

    def product(self, options: Sequence[Ints]) -> Ints:
        """Every row that takes one value from each of `options`."""
        self.spend(math.prod(map(len, options)) * len(options))
        rows = np.zeros((1, 0), np.int64)
        for values in options:
            rows = np.column_stack([rows.repeat(len(values), axis=0), np.tile(values, len(rows))])
        return rows

    def model(self) -> Model:
        """The model, with a different name for each rule."""
        if not self.variables:
            raise InputError("no variables; give a file that declares some")
        values = dict(self._data.values())
        if taken := values.keys() & self.variables.keys():
            raise InputError(f"the variable name {min(taken)!r} is reserved; rename it")
        names: set[str] = set()
        rules = []
        for number, rule in enumerate(self.rules, 1):
            name = rule.name or f"c{number}"
            while name in names:
                name += f"_{number}"
            names.add(name)
            rules.append(Rule(rule.expr, name=name))
        return Model(
            variables=tuple(self.variables.values()),
            rules=tuple(rules),
            parameters=tuple(Parameter(k, tuple(map(Const, v.shape))) for k, v in values.items()),
            instances=(Binding("instance", values),),
        )
