"""Labels as enums, and the loops and data that run over them.

An enum's first member equals 1 and our first code is 0, so an expression of an enum type always
stands for one more than our value. This module only chooses which things get such a type.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from modelgen.backend.listing import Listing
from modelgen.backend.names import Names
from modelgen.ir.model import Variable
from modelgen.ir.nodes import ZERO, Const, Expr, Index, Items, Loop, Node, Op, Ref, Table, walk

_QUOTABLE = re.compile(r"(?!.* where )([0-9]|[A-Za-z]\w*[ ./+-])[\w ./+-]*", re.ASCII)
"""Labels that keep their spelling inside quotes. A long line may break before `where`."""


@dataclass(frozen=True)
class Enum:
    name: str
    members: tuple[str, ...]


Enums = tuple[Enum | None, ...]


class EnumTypes:
    def __init__(self, listing: Listing, names: Names) -> None:
        coded = [v for v in listing.model.variables if _is_coded(v)]
        first = {v.labels: v for v in reversed(coded)}
        uses = Counter(label for labels in first for label in labels)
        shared = {
            labels: _enum(first[labels], uses, names)
            for labels in dict.fromkeys(v.labels for v in coded)
        }
        self.declared = list(shared.values())
        self.variables = {v.name: shared[v.labels] for v in coded}
        self.loops: dict[Loop, Enum] = {}
        self.axes: dict[tuple[str, int], Enum] = {}
        """By parameter and axis: data that labels index."""
        self.columns: dict[str, Enums] = {}
        """By parameter: the columns of the relations that only `table` reads."""
        self._listing = listing
        model = listing.model
        parts = [[*walk(rule.over), *walk(rule.expr)] for rule in model.rules]
        parts += [list(walk(model.objective.expr))] if model.objective else []
        self._limits = {
            limit.name
            for v in model.variables
            for limit in (v.lower, v.upper)
            if isinstance(limit, Ref)
        }
        for nodes in parts if coded else ():
            self._infer(nodes)
        sizes = [e for p in model.parameters for e in (*p.shape, p.formula) if e]
        sizes += [e for v in model.variables for e in (*v.shape, v.lower, v.upper)]
        self._relations([*(n for e in sizes for n in walk(e)), *(n for p in parts for n in p)])

    def of_variable(self, expr: Expr) -> Enum | None:
        return self.variables.get(expr.name) if isinstance(expr, Ref) else None

    def _infer(self, nodes: list[Node]) -> None:
        compared: dict[Expr, Enum] = {}
        for node in nodes:
            match node:
                case Op("eq" | "ne", (cell, Index() as index)) if enum := self.of_variable(cell):
                    compared[index] = enum
        for node in nodes:
            match node:
                case Loop(name, Const(start), Const(stop)) if enum := compared.get(Index(name)):
                    if 0 <= start < stop <= len(enum.members):
                        self.loops.setdefault(node, enum)
                case Ref(name, indices) if name not in self._listing.variables:
                    for axis, place in enumerate(indices):
                        if enum := self.of_variable(place) or compared.get(place):
                            self._index_by(name, axis, enum)

    def _index_by(self, name: str, axis: int, enum: Enum) -> None:
        sizes = {problem.values[name].shape[axis] for problem in self._listing.problems}
        if sizes == {len(enum.members)} and name not in self._limits:
            self.axes.setdefault((name, axis), enum)

    def _relations(self, nodes: list[Node]) -> None:
        indexed = {node.name for node in nodes if isinstance(node, Ref)}
        seen: dict[str, set[Enums]] = {}
        for node in nodes:
            if isinstance(node, Table) and node.relation not in indexed:
                items = node.items.items if isinstance(node.items, Items) else ()
                seen.setdefault(node.relation, set()).add(tuple(map(self.of_variable, items)))
        for name, kinds in seen.items():
            columns = next(iter(kinds))
            self.columns[name] = columns if len(kinds) == 1 and self._fits(name, columns) else ()

    def _fits(self, name: str, columns: Enums) -> bool:
        return any(columns) and all(
            rows.shape[1] == len(columns)
            and all(
                enum is None or ((codes >= 0) & (codes < len(enum.members))).all()
                for enum, codes in zip(columns, rows.T, strict=True)
            )
            for rows in (problem.values[name] for problem in self._listing.problems)
        )


def _is_coded(variable: Variable) -> bool:
    last = Const(len(variable.labels) - 1)
    return bool(variable.labels) and (variable.lower, variable.upper) == (ZERO, last)


def _enum(variable: Variable, uses: Counter[str], names: Names) -> Enum:
    title = variable.name[:1].upper() + variable.name[1:]
    name = names.fresh(title if title not in names.taken else f"{title}Value", "Values")
    members = []
    for label in variable.labels:
        if uses[label] > 1:
            members.append(names.fresh(f"{variable.name}_{label}"))
        elif _QUOTABLE.fullmatch(label) and label not in names.taken:
            names.taken.add(label)
            members.append(f"'{label}'")
        else:
            members.append(names.fresh(label or "blank", "label"))
    return Enum(name, tuple(members))
