"""Put expressions in the form that a person would write.

Afterwards logic has only truth values below it, a comparison has its variables on the left, a
generator with a test has a loop, and there is no `+ 0`, `1 *`, `+ -1` or negated comparison.
No inequality on a count is under a `not` or in a premise, where MiniZinc 2.6 takes it for false.
"""

from __future__ import annotations

from collections.abc import Set
from dataclasses import replace
from typing import Any

from modelgen.ir.build import minus, plus, times
from modelgen.ir.globals import GLOBALS
from modelgen.ir.model import Model, Rule
from modelgen.ir.nodes import (
    COMPARISONS,
    LOGIC,
    ONE,
    ZERO,
    Call,
    Const,
    Each,
    Expr,
    Generator,
    Items,
    Loop,
    Op,
    Operator,
    Table,
    Vector,
    is_boolean,
    names,
    transform,
    transform_generator,
    walk,
)
from modelgen.rewrite.conditions import MIRRORED, negation

_DUAL: dict[str, Any] = {"and": "or", "or": "and", "all": "any", "any": "all"}
_SINGLE = Loop("once only", ZERO, ONE)


def tidy(model: Model) -> Model:
    """The model with only its enforced rules, each of them as one truth value."""
    step = _Tidy({variable.name for variable in model.variables}).step

    def expr(node: Expr) -> Expr:
        return transform(node, step)

    def rule(old: Rule) -> Rule:
        over = _generator(transform_generator(old.over, step))
        return replace(old, expr=_truth(expr(old.condition)), over=over, lb=ONE, ub=None)

    goal = model.objective
    return replace(
        model,
        parameters=tuple(
            replace(p, shape=tuple(map(expr, p.shape)), formula=p.formula and expr(p.formula))
            for p in model.parameters
        ),
        variables=tuple(
            replace(v, shape=tuple(map(expr, v.shape)), lower=expr(v.lower), upper=expr(v.upper))
            for v in model.variables
        ),
        rules=tuple(map(rule, model.enforced)),
        objective=goal and replace(goal, expr=expr(goal.expr)),
    )


def between(expr: Expr) -> tuple[Expr, Expr, Expr] | None:
    """`(low, middle, high)`, if a tidy expression says `low <= middle <= high`."""
    match expr:
        case Op("and", (Op("ge", (middle, low)), Op("le", (same, high)))) if middle == same:
            return low, middle, high
    return None


def _truth(expr: Expr) -> Expr:
    """Unlike `as_truth`, this makes a test of a constant too, as a typed language needs."""
    return expr if is_boolean(expr) else Op("ne", (expr, ZERO))


def _generator(over: Generator) -> Generator:
    loops = over.loops or ((_SINGLE,) if over.where else ())
    return Generator(loops, tuple(map(_truth, over.where)))


def _vector(vector: Vector, *, truths: bool = False) -> Vector:
    if isinstance(vector, Items):
        return Items(tuple(map(_truth, vector.items))) if truths else vector
    body, over = _truth(vector.body) if truths else vector.body, _generator(vector.over)
    return Each(body, over) if over.loops else Items((body,))


def _unsigned(expr: Expr) -> Expr | None:
    """`-expr`, if `expr` would be written with a minus sign in front."""
    match expr:
        case Op("neg", (inner,)):
            return inner
        case Op("mul", (Const(factor), rest)) if factor < 0:
            return times(Const(-factor), rest)
    return None


class _Tidy:
    def __init__(self, variables: Set[str]) -> None:
        self.variables = variables

    def step(self, expr: Expr) -> Expr:
        """Tidy one node whose children are tidy."""
        match expr:
            case Call(function, lists) if function in GLOBALS:
                given = zip(GLOBALS[function].arguments, lists, strict=True)
                return Call(function, tuple(_vector(a, truths=own.truths) for own, a in given))
            case Call(function, (items,)):
                return Call(function, (_vector(items, truths=function in ("any", "all")),))
            case Table(items, relation):
                return Table(_vector(items), relation)
            case Op("not", (arg,)):
                return self.opposite(_truth(arg))
            case Op("implies", (premise, conclusion)) if self.counts(premise):
                return Op("or", (self.opposite(_truth(premise)), _truth(conclusion)))
            case Op(op, args) if op in LOGIC:
                return Op(op, tuple(map(_truth, args)))
            case Op(op, (left, right)) if op in COMPARISONS:
                return self.comparison(op, left, right)
            case Op():
                return _arithmetic(expr)
        return expr

    def comparison(self, op: Operator, left: Expr, right: Expr) -> Expr:
        constant_first = isinstance(left, Const) and not isinstance(right, Const)
        if constant_first or (self.varies(right) and not self.varies(left)):
            op, left, right = MIRRORED[op], right, left
        match op, left, right:
            case ("ge" | "eq", _, Const(1)) | ("gt" | "ne", _, Const(0)) if is_boolean(left):
                return left
            case ("le" | "eq", _, Const(0)) | ("lt" | "ne", _, Const(1)) if is_boolean(left):
                return self.opposite(left)
            case "ge", Op("abs", (Op("sub", (a, b)),)), Const(1):
                return self.comparison("ne", a, b)
            case _, Op("sub", (a, b)), Const(0):
                return self.comparison(op, a, b)
            case ("ge", Op("sub", (a, b)), Const(1)) | ("le", Op("sub", (a, b)), Const(-1)):
                return self.comparison("gt" if op == "ge" else "lt", a, b)
        return Op(op, (left, right))

    def opposite(self, truth: Expr) -> Expr:
        """The negation, pushed down to each inequality on a count."""
        match truth if self.counts(truth) else None:
            case Op("and" | "or" as op, args):
                return Op(_DUAL[op], tuple(map(self.opposite, args)))
            case Op("implies", (premise, conclusion)):
                return Op("and", (premise, self.opposite(conclusion)))
            case Call("all" | "any" as function, (Items(items),)):
                return Call(_DUAL[function], (Items(tuple(map(self.opposite, items))),))
            case Call("all" | "any" as function, (Each(body, over),)):
                return Call(_DUAL[function], (Each(self.opposite(body), over),))
        return negation(truth)

    def counts(self, expr: Expr) -> bool:
        """Whether it holds an inequality whose sides count truth values or distinct values."""
        tests = (n for n in walk(expr) if isinstance(n, Op) and n.op in ("lt", "le", "gt", "ge"))
        parts = (part for test in tests for side in test.args for part in walk(side))
        return any(
            (is_boolean(part) or (isinstance(part, Call) and part.function == "distinct"))
            and self.varies(part)
            for part in parts
            if isinstance(part, Op | Call | Table)
        )

    def varies(self, expr: Expr) -> bool:
        return not isinstance(expr, Const) and not self.variables.isdisjoint(names(expr))


def _arithmetic(expr: Op) -> Expr:
    match expr.op, expr.args:
        case "add", (a, b):
            return minus(a, positive) if (positive := _unsigned(b)) else plus(a, b)
        case "sub", (a, b):
            return plus(a, positive) if (positive := _unsigned(b)) else minus(a, b)
        case ("mul", (Const(-1), a)) | ("mul", (a, Const(-1))) | ("neg", (a,)):
            return Const(-a.value) if isinstance(a, Const) else _unsigned(a) or Op("neg", (a,))
        case "mul", (a, b):
            return times(a, b)
        case "div", (a, Const(1)):
            return a
    return expr
