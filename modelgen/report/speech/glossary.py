"""What the parts of a rule stand for in its model."""

from __future__ import annotations

from functools import cached_property

from modelgen.english import plural
from modelgen.errors import InputError
from modelgen.ir.build import minus, plus
from modelgen.ir.model import Model, Variable
from modelgen.ir.nodes import (
    ONCE,
    ZERO,
    Each,
    Expr,
    Generator,
    Index,
    Loop,
    Node,
    Op,
    Operator,
    Ref,
    Vector,
    names,
    walk,
)
from modelgen.ir.problem import Problem
from modelgen.report.places import axis_nouns, counted_by

_OPPOSITE: dict[Operator, Operator] = {
    "eq": "ne",
    "ne": "eq",
    "lt": "ge",
    "ge": "lt",
    "gt": "le",
    "le": "gt",
}


def joined(expr: Expr, op: str) -> list[Expr]:
    """The operands of a chain such as `a and b and c`."""
    if isinstance(expr, Op) and expr.op == op:
        return [part for arg in expr.args for part in joined(arg, op)]
    return [expr]


def negated(test: Expr) -> Expr:
    """The opposite of a truth value."""
    match test:
        case Op("not", (inner,)):
            return inner
        case Op(op, args) if op in _OPPOSITE:
            return Op(_OPPOSITE[op], args)
    return Op("not", (test,))


def nouns_of(variable: Variable) -> tuple[str, ...]:
    """What a position on each axis is called, with plain words where the user gave none."""
    return axis_nouns(variable) or tuple(counted_by(n) or "position" for n in variable.shape)


class Glossary:
    """Questions on the expressions of one model."""

    def __init__(self, model: Model) -> None:
        members = Problem(model).labels if model.instances and model.sets else {}
        self.model, self.labels = model, model.codes | members
        self.parameters = {parameter.name: parameter for parameter in model.parameters}
        self.variables = {variable.name: variable for variable in model.variables}

    @cached_property
    def problems(self) -> list[Problem]:
        """The model's instances."""
        return [Problem(self.model, binding) for binding in self.model.instances]

    def is_fixed(self, expr: Expr) -> bool:
        """Whether an expression uses no index and no variable."""
        indexed = any(isinstance(part, Index) for part in walk(expr))
        return not indexed and names(expr).isdisjoint(self.variables)

    def same(self, a: Expr, b: Expr) -> bool:
        """Whether two sizes are equal in every instance."""
        if a == b or not (self.problems and self.is_fixed(a) and self.is_fixed(b)):
            return a == b
        return all(problem.constant(a) == problem.constant(b) for problem in self.problems)

    def constants(self, items: Vector) -> list[int] | None:
        """The values of a list, if they are the same in every instance and at every index tuple."""
        lists = [items] if isinstance(items, Each) else [Each(item, ONCE) for item in items.items]
        try:
            found = {
                tuple(v for e in lists for v in p.static(e.body, p.expand(e.over)[0]).tolist())
                for p in self.problems
            }
        except InputError:  # It uses a variable, or an index of the rule.
            return None
        return list(found.pop()) if len(found) == 1 else None

    def swapped(self, a: Ref, b: Ref) -> tuple[int, ...]:
        """The two axes whose indices change places between two cells, if that is all."""
        if a.name != b.name:
            return ()
        axes = tuple(k for k, index in enumerate(a.indices) if index != b.indices[k])
        crossed = [a.indices[k] for k in axes] == [b.indices[k] for k in reversed(axes)]
        return axes if len(axes) == 2 and crossed else ()

    def paired(self, expr: Expr) -> tuple[Expr, ...]:
        """`a` and `b`, if `expr` is `a * count + b` and so gives each pair a number of its own."""
        match expr:
            case Op("add", (Op("mul", (a, count)), Ref(name) as b)) if name in self.variables:
                variable = self.variables[name]
                if count == minus(plus(variable.upper, 1), variable.lower):
                    return a, b
        return ()

    def is_whole(self, name: str, at: tuple[Expr, ...], over: Generator) -> bool:
        """Whether these loops and indices go through all of a variable array, in order."""
        shape = self.variables[name].shape if name in self.variables else None
        every = [(Index(loop.name), loop.start, loop.stop) for loop in over.loops]
        cells = shape and [(index, ZERO, n) for index, n in zip(at, shape, strict=True)]
        return not over.where and every == cells

    def role(self, loop: Loop, body: Node) -> tuple[str, Expr, Expr]:
        """What a loop's index stands for, and the range of all such things."""
        index, values = Index(loop.name), None
        for node in walk(body):
            match node:
                case Ref(name, indices) if name in self.variables and index in indices:
                    variable, axis = self.variables[name], indices.index(index)
                    return nouns_of(variable)[axis], ZERO, variable.shape[axis]
                case Op("eq" | "ne", (Ref(name), other)) if other == index:
                    values = values or self.variables.get(name)
        if values is not None:
            return (
                (values.type.of.lower() if values.type.kind == "member" else "value"),
                values.lower,
                plus(values.upper, 1),
            )
        noun = counted_by(loop.stop)
        # `n_links` counts links, but `n_leave` counts the entries of a list called leave.
        things = isinstance(loop.stop, Ref) and loop.stop.name.lower().endswith(plural(noun)[-2:])
        named = any(
            each.size == loop.stop and each.name.lower() == noun for each in self.model.sets
        )
        if noun and not named and (not things or noun.endswith("ss") or noun in self.variables):
            noun += " entry"
        return noun, ZERO, loop.stop
