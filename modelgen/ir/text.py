"""Expressions as readable text, in a subset of Python's syntax. `parse` reads it back."""

from __future__ import annotations

import keyword
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from modelgen.ir.globals import GLOBALS
from modelgen.ir.model import Rule
from modelgen.ir.nodes import (
    ZERO,
    Call,
    Cell,
    Const,
    Each,
    Element,
    Expr,
    Generator,
    Index,
    Items,
    Op,
    Ref,
    Table,
    Vector,
)

Labels = Mapping[str, tuple[str, ...]]

_ONCE = "for _ in once "  # Python's syntax has no comprehension without a loop.
_COMPARE, _ATOM = 4, 8
_INFIX = {
    "or": ("or", 1), "and": ("and", 2),
    "eq": ("==", 4), "ne": ("!=", 4), "lt": ("<", 4), "le": ("<=", 4), "gt": (">", 4),
    "ge": (">=", 4), "add": ("+", 5), "sub": ("-", 5), "mul": ("*", 6),
}  # fmt: skip


def label_of(test: Op, labels: Labels) -> str | None:
    """The label in a test such as `shift[n, d] == 3`, if that array has labels."""
    match test:
        case Op("eq" | "ne", (Ref(name), Const(value))) if 0 <= value < len(labels.get(name, ())):
            return labels[name][value]
    return None


def text(expr: Expr, labels: Labels | None = None, over: Generator | None = None) -> str:
    """`expr` as text. `over` is the generator around it, if any."""
    return _Printer(labels or {}).within(over or Generator()).show(expr)


def generator_text(over: Generator, labels: Labels | None = None) -> str:
    """A generator as text: `for i in range(n) for j in range(i) if edge[i, j]`."""
    return _Printer(labels or {}).generator(over)


def rule_text(rule: Rule, labels: Labels | None = None) -> str:
    """A rule on one line: `2 <= sum(x[i, j] for j in range(n)) <= 5 for i in range(m)`."""
    printer = _Printer(labels or {}).within(rule.over)
    if rule.is_amount:
        body = f"minimize {printer.show(rule.expr)}"
    elif rule.lb is not None and rule.ub is not None and rule.lb != rule.ub:
        body = " <= ".join(printer.show(e, _COMPARE + 1) for e in (rule.lb, rule.expr, rule.ub))
    else:
        body = printer.show(rule.condition)
    loops = _ONCE if rule.over.where and not rule.over.loops else ""
    return f"{body} {loops}{generator_text(rule.over, labels)}".rstrip()


@dataclass(frozen=True)
class _Printer:
    labels: Labels
    bound: frozenset[str] = field(default_factory=frozenset)

    def within(self, over: Generator) -> _Printer:
        return replace(self, bound=self.bound | {loop.name for loop in over.loops})

    def name(self, name: str) -> str:
        parts = name.split(".")
        plain = all(p.isascii() and p.isidentifier() and not keyword.iskeyword(p) for p in parts)
        return name if plain and parts[0] not in self.bound else f"name({name!r})"

    def generator(self, over: Generator) -> str:
        inner, parts = self.within(over), []
        for loop in over.loops:
            limits = (loop.stop,) if loop.start == ZERO else (loop.start, loop.stop)
            parts.append(f"for {loop.name} in range({', '.join(map(inner.show, limits))})")
        return " ".join(parts + [f"if {inner.show(test)}" for test in over.where])

    def vector(self, vector: Vector, *, alone: bool = False) -> str:
        if isinstance(vector, Items):
            return f"[{', '.join(map(self.show, vector.items))}]"
        loops = "" if vector.over.loops else _ONCE
        body = f"{self.within(vector.over).show(vector.body)} {loops}{self.generator(vector.over)}"
        return body.rstrip() if alone else f"[{body.rstrip()}]"

    def show(self, expr: Expr, outer: int = 0) -> str:
        words, level = self._show(expr)
        return f"({words})" if level < outer else words

    def _show(self, expr: Expr) -> tuple[str, int]:
        match expr:
            case Const(value):
                return str(value), _ATOM
            case Index(name):
                return name, _ATOM
            case Cell(position):
                return f"cell({position})", _ATOM
            case Ref(name, indices):
                place = f"[{', '.join(map(self.show, indices))}]" if indices else ""
                return self.name(name) + place, _ATOM
            case Element(items, index):
                return f"{self.vector(items)}[{self.show(index)}]", _ATOM
            case Table(listed, relation):
                return f"table({self.vector(listed)}, {self.name(relation)})", _ATOM
            case Call(function, (Each() as only,)):
                return f"{function}({self.vector(only, alone=True)})", _ATOM
            case Call(function, lists):
                args = GLOBALS[function].unpack(expr) if function in GLOBALS else lists
                shown = (self.vector(a) if isinstance(a, Vector) else self.show(a) for a in args)
                return f"{function}({', '.join(shown)})", _ATOM
            case Op("not", (arg,)):
                return f"not {self.show(arg, _COMPARE + 1)}", 3
            case Op("neg", (arg,)) if not isinstance(arg, Const):
                return f"-{self.show(arg, _ATOM)}", 7
            case Op(op, (left, right)) if op in _INFIX:
                sign, level = _INFIX[op]
                label = label_of(expr, self.labels)
                second = self.show(right, level + 1) if label is None else repr(label)
                return f"{self.show(left, level + (level == _COMPARE))} {sign} {second}", level
        return f"{expr.op}({', '.join(map(self.show, expr.args))})", _ATOM
