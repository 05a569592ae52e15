"""Collect the variables and constraints of a solver's file into a model."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, product
from typing import TypeAlias

import numpy as np

from modelgen import limits
from modelgen.data.models.ground.draft import PACKED
from modelgen.data.models.ground.loops import Store
from modelgen.data.models.ground.rolling import MANY, Roller
from modelgen.data.models.stacking import stacked
from modelgen.errors import InputError
from modelgen.ir.model import (
    Binding,
    CostTable,
    Ints,
    Model,
    Objective,
    Parameter,
    Role,
    Rule,
    Variable,
)
from modelgen.ir.nodes import (
    ONCE,
    ONE,
    ZERO,
    Call,
    Const,
    Expr,
    Items,
    Node,
    Op,
    Ref,
    Table,
    is_boolean,
    names,
)
from modelgen.ir.space import Space, Tuples

Domain: TypeAlias = range | Ints
"""The values of a cell, in the file's order."""

ENTRIES = 20_000_000
"""Values in all the domains, lists and tables of one file, once its shorthands are spelt out."""
TERM = 4
"""What a variable or an operator in an expression counts for. It takes that many times the
memory of a value in a table, or more."""
NEVER = Op("ne", (ZERO, ZERO))
"""The condition that nothing meets."""

_UNROLLED = 2 * MANY
"""The most separate rules that are kept for the sake of their variables' names."""
_TABLES_A_RULE = 5
"""So many cost tables take an export as long as one separate rule."""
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


def ends(domain: Domain) -> tuple[int, int]:
    """The least and the largest value."""
    if isinstance(domain, range):
        return domain[0], domain[-1]
    return int(domain.min()), int(domain.max())


class Catalogue:
    """A model in the making. A domain with holes is its hull, and a table of its values."""

    def __init__(self) -> None:
        self.variables: dict[str, Variable] = {}
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.domains: dict[Ref, Domain] = {}
        self.rules: list[Rule] = []
        self.sentence = ""
        """What the file says of the rules that come next."""
        self.role: Role = ""
        """The same, for their role."""
        self._ends: dict[Ref, tuple[int, int]] = {}
        self._values: dict[str, Ints] = {}
        self._names: dict[tuple[tuple[int, ...], bytes], str] = {}
        self._named: Counter[str] = Counter()
        self._space: Space | None = None
        self._entries = 0

    def spend(self, entries: int) -> None:
        """Count entries against the limit, before they are made."""
        self._entries += entries
        if self._entries > ENTRIES:
            limits.require(self._entries, ENTRIES, "values in the domains and tables")

    def values(self, text: str) -> Domain:
        """The values of a domain such as `-1 1..9 12`, in rising order."""
        spans = []
        for word in text.split():
            first, dots, last = word.partition("..")
            low, high = integer(first, "a value"), integer(last if dots else first, "a value")
            limits.require(high - low + 1, limits.DOMAIN, f"the values of {word}")
            spans.append(range(low, high + 1))
        if len(spans) == 1:
            return spans[0]
        self.spend(sum(map(len, spans)))
        return np.unique(np.fromiter((value for span in spans for value in span), np.int64))

    def listed(self, domain: Domain) -> Ints:
        """A domain's values, spelt out."""
        if not isinstance(domain, range):
            return domain
        self.spend(len(domain))
        return np.arange(domain.start, domain.stop)

    def declare(
        self,
        name: str,
        domains: Sequence[Domain],
        shape: tuple[int, ...] = (),
        labels: tuple[str, ...] = (),
    ) -> None:
        """Add a variable or an array, with the values of each cell in row-major order."""
        if not name or name in self.variables or name in self._values:
            raise InputError(f"the variable name {name!r} is empty or taken; give each its own")
        limits.require(len(self.domains) + len(domains), limits.CELLS, "variables")
        different = {id(domain): domain for domain in domains}
        if not domains or not all(map(len, different.values())):
            raise InputError(f"{name!r} has no values; give it a domain")
        hulls = {key: ends(domain) for key, domain in different.items()}
        hulls = {key: (0, high) for key, (_, high) in hulls.items()} if labels else hulls
        widest = max(high - low + 1 for low, high in hulls.values())
        limits.require(widest, limits.DOMAIN, f"the span of the values of {name!r}")
        cells = [Ref(name, place) for place in product(*(map(Const, range(n)) for n in shape))]
        self.shapes[name], self._space = shape, None
        for cell, domain in zip(cells, domains, strict=True):
            self.domains[cell], self._ends[cell] = domain, hulls[id(domain)]
        self.variables[name] = self._variable(name, cells, shape, labels)
        holes = {
            key: self.data(np.sort(self.listed(domain))[:, None], f"{name} values")
            for key, domain in different.items()
            if len(domain) <= hulls[key][1] - hulls[key][0]
        }
        for cell, domain in zip(cells, domains, strict=True) if holes else ():
            if id(domain) in holes:
                self.require(f"domain of {name}", Table(Items((cell,)), holes[id(domain)]))

    def _variable(
        self, name: str, cells: Sequence[Ref], shape: tuple[int, ...], labels: tuple[str, ...]
    ) -> Variable:
        def limit(values: tuple[int, ...], what: str) -> Expr:
            if len(set(values)) == 1:
                return Const(values[0])
            return Ref(self.data(np.reshape(values, shape), f"{name} {what}"))

        lows, highs = zip(*map(self._ends.__getitem__, cells), strict=True)
        extents = tuple(map(Const, shape))
        return Variable(name, extents, limit(lows, "least"), limit(highs, "most"), labels)

    def scalar(self, name: str) -> Ref:
        """The variable of that name."""
        if Ref(name) not in self.domains:
            raise InputError(f"{name[:40]!r} is not a variable; declare it, or mend its name")
        return Ref(name)

    def bounds(self, expr: Expr) -> tuple[int, int]:
        """Limits on the value of an expression with no loop around it."""
        if isinstance(expr, Const):
            return expr.value, expr.value
        if isinstance(expr, Ref) and expr in self._ends:
            return self._ends[expr]
        if self._space is None:
            lower, upper = np.array(list(self._ends.values()), np.int64).reshape(-1, 2).T
            self._space = Space(self._values, self.shapes, lower, upper)
        term = self._space.term(expr, Tuples())
        return int(term.lower[0]), int(term.upper[0])

    def data(self, values: Ints, what: str = "table") -> str:
        """The name of a parameter that holds `values`. A new one is called after `what`."""
        if (key := (values.shape, values.tobytes())) not in self._names:
            name = what
            while name in self._values or name in self.shapes:
                self._named[what] += 1
                name = f"{what} {self._named[what] + 1}"
            self._names[key], self._values[name] = name, values
        return self._names[key]

    def require(self, name: str, condition: Expr) -> None:
        """Add a rule."""
        if not is_boolean(condition):
            if condition == ONE:
                return
            condition = Op("ne", (condition, ZERO))
        self.rules.append(Rule(condition, name=name, sentence=self.sentence, role=self.role))

    def among(self, scope: Sequence[Expr], rows: Ints, *, allowed: bool = True) -> Expr:
        """The test that the cells are one of the rows or, if not `allowed`, none of them."""
        if not scope:
            raise InputError("the table has no variables; give it a scope")
        listed = Table(Items(tuple(scope)), self.data(rows, "allowed" if allowed else "forbidden"))
        return listed if allowed else Op("not", (listed,))

    def table(self, name: str, scope: Sequence[Expr], rows: Ints, *, allowed: bool = True) -> None:
        """Require that the cells are one of the rows or, if not `allowed`, none of them."""
        if not allowed and rows.shape == (1, 2) == (1, len(scope)):
            (x, y), (a, b) = scope, map(Const, rows[0].tolist())
            self.require(name, Op("implies", (Op("eq", (x, a)), Op("ne", (y, b)))))
        else:
            self.require(name, self.among(scope, rows, allowed=allowed))

    def different(self, name: str, items: Sequence[Expr]) -> None:
        """Require that no two items are equal."""
        self.require(name, Call("all_different", (Items(tuple(items)),)))

    def product(self, options: Sequence[Domain]) -> Ints:
        """Every row that takes one value from each of `options`."""
        self.spend(math.prod(map(len, options)) * len(options))
        rows = np.zeros((1, 0), np.int64)
        for values in map(self.listed, options):
            rows = np.column_stack([rows.repeat(len(values), axis=0), np.tile(values, len(rows))])
        return rows

    def model(self, objective: Objective | None = None, costs: Sequence[CostTable] = ()) -> Model:
        """The model, with loops for rules that are alike and a different name for each rule."""
        if not self.variables:
            raise InputError("no variables; give a file that declares some")
        looped = [rule for rule in self.rules if not _is_plain(rule)]
        plain = list(filter(_is_plain, self.rules))
        if len(self._values) > _UNROLLED:
            plain = stacked(plain, self._values, self._ends, self.data)
        variables, places = tuple(self.variables.values()), dict[Ref, Ref]()
        store = Store(lambda what, values: self.data(values, what), self.shapes)
        families = _families(plain, roller := Roller(store))
        if len(families) + len(costs) // _TABLES_A_RULE > _UNROLLED and not looped:
            variables, places = self._packed()
            families = _families(plain, roller := Roller(store, places))
        rules = [
            replace(first, expr=rule.expr, over=rule.over)
            for first, conditions in families
            for rule in roller.rules(conditions)
        ]
        objective = objective and replace(objective, expr=roller.expression(objective.expr))
        if places:
            costs = [CostTable(tuple(places.get(c, c) for c in t.scope), t.costs) for t in costs]
        rules += looped
        parts: list[Node] = [limit for v in variables for limit in (v.lower, v.upper)]
        parts += (part for r in rules for part in (r.expr, r.over, r.lb, r.ub) if part is not None)
        used = names(*parts, *([objective.expr] if objective else []))
        values = {name: value for name, value in self._values.items() if name in used}
        return Model(
            variables=variables,
            rules=_named(rules),
            parameters=tuple(Parameter(k, tuple(map(Const, v.shape))) for k, v in values.items()),
            objective=objective,
            costs=tuple(costs),
            instances=(Binding("instance", values),),
            notes=(PACKED,) if places else (),
        )

    def _packed(self) -> tuple[tuple[Variable, ...], dict[Ref, Ref]]:
        """The variables with an array for each run of scalars, and the cell of each scalar."""
        variables, places = list[Variable](), dict[Ref, Ref]()
        for (shape, labels), alike in groupby(
            self.variables.values(), lambda variable: (variable.shape, variable.labels)
        ):
            run = list(alike)
            if shape or len(run) == 1:
                variables += run
                continue
            name, columns = "x", tuple(variable.name for variable in run)
            while name in self.shapes or name in self._values:
                name += f"_{len(variables)}"
            self.shapes[name], cells = (len(run),), list(map(Ref, columns))
            array = self._variable(name, cells, (len(run),), labels)
            variables.append(replace(array, columns=columns))
            places |= {cell: Ref(name, (Const(k),)) for k, cell in enumerate(cells)}
        return tuple(variables), places


def _families(rules: Sequence[Rule], roller: Roller) -> list[tuple[Rule, list[Expr]]]:
    """The first rule of each form, and the conditions of all. Past `MANY`, rules give up first
    their names and then their sentences to share a loop."""
    forms = [roller.form(rule.expr) for rule in rules]
    for kept in (2, 1, 0):
        found: dict[object, tuple[Rule, list[Expr]]] = {}
        for rule, form in zip(rules, forms, strict=True):
            key = form, rule.role, (rule.sentence, rule.name)[:kept]
            if key not in found:
                found[key] = rule if kept else replace(rule, sentence=""), []
            found[key][1].append(rule.expr)
            if kept and len(found) > MANY:
                break
        else:
            break
    return list(found.values())


def _is_plain(rule: Rule) -> bool:
    """Whether the rule is one truth value, as `Catalogue.require` makes them."""
    return rule.over is ONCE and rule.lb is ONE and rule.ub is None and rule.status == "enforced"


def _named(rules: Sequence[Rule]) -> tuple[Rule, ...]:
    taken: set[str] = set()
    named = []
    for number, rule in enumerate(rules, 1):
        name = rule.name or f"c{number}"
        while name in taken:
            name += f"_{number}"
        taken.add(name)
        named.append(replace(rule, name=name))
    return tuple(named)
