"""The globals and tables in simpler ground nodes, exact under negation too.

No definition is more than quadratic. Chains share their links, so whoever reads one must go
through its items in order and remember what it has seen.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations, pairwise

from modelgen import limits
from modelgen.ir.nodes import (
    ONE,
    ZERO,
    Call,
    Const,
    Element,
    Expr,
    Function,
    Items,
    Op,
    Operator,
    Table,
)
from modelgen.ir.space import Space
from modelgen.rewrite.conditions import items_of


def decompose(expr: Call | Table, space: Space) -> Expr:
    """`expr` with only operators, `Element`, `sum`, `min`, `max`, `any` and `all` at its top."""
    if isinstance(expr, Table):
        items = items_of(expr.items)
        rows = dict.fromkeys(map(tuple, space.values[expr.relation].tolist()))
        tests = ([_op("eq", x, Const(v)) for x, v in zip(items, row, strict=True)] for row in rows)
        return _of("any", (_of("all", row) for row in tests))
    xs, ys = items_of(expr.lists[0]), items_of(expr.lists[-1])
    if expr.function in ("all_different", "distinct", "no_overlap"):
        limits.require(len(xs) ** 2, limits.GROUND, f"pairs in one {expr.function}")
    match expr.function:
        case "all_different":
            return _of("all", (Op("ne", pair) for pair in combinations(xs, 2)))
        case "all_equal":
            return _of("all", (Op("eq", pair) for pair in pairwise(xs)))
        case "distinct":
            firsts = (_of("all", (_op("ne", x, y) for y in xs[:k])) for k, x in enumerate(xs))
            return _of("sum", firsts)
        case "no_overlap":
            tasks = combinations(zip(xs, ys, strict=True), 2)
            return _of("all", (_op("or", _before(a, b), _before(b, a)) for a, b in tasks))
        case "lex_less" | "lex_lesseq":
            return _lex(xs, ys, strict=expr.function == "lex_less")
    assert expr.function == "circuit"
    return _circuit(xs)


def _op(op: Operator, *args: Expr) -> Op:
    return Op(op, args)


def _of(function: Function, items: Iterable[Expr]) -> Expr:
    listed = tuple(items)
    if len(listed) < 2:
        return listed[0] if listed else Const(int(function == "all"))
    return Call(function, (Items(listed),))


def _before(first: tuple[Expr, Expr], second: tuple[Expr, Expr]) -> Expr:
    return _op("le", Op("add", first), second[0])


def _lex(xs: tuple[Expr, ...], ys: tuple[Expr, ...], *, strict: bool) -> Expr:
    tests: list[Expr] = []
    tied: Expr = ONE
    for place, pair in enumerate(zip(xs, ys, strict=True), 1):
        test = Op("lt" if strict and place == len(xs) else "le", pair)
        # `le` is an implication that nothing unrolls into one long disjunction.
        tests.append(_op("le", tied, test) if tests else test)
        tied = _op("and", tied, Op("eq", pair)) if place > 1 else Op("eq", pair)
    return _of("all", tests) if tests else Const(int(not strict))


def _circuit(successors: tuple[Expr, ...]) -> Expr:
    last = Const(len(successors) - 1)
    inside = tuple(_of("min", (_of("max", (x, ZERO)), last)) for x in successors)
    tests = [_op("eq", x, y) for x, y in zip(successors, inside, strict=True)]
    cities = Items(inside)
    at: Expr = ZERO
    for step in range(1, len(successors) + 1):
        at = Element(cities, at) if step > 1 else inside[0]
        tests.append(_op("eq" if step == len(successors) else "ne", at, ZERO))
    return _of("all", tests)
