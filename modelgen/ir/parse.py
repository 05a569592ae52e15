"""Read expressions from text. Python's parser splits the text; nothing is ever run."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, cast

from modelgen import limits
from modelgen.errors import InputError
from modelgen.ir.globals import GLOBALS
from modelgen.ir.model import Rule
from modelgen.ir.nodes import (
    AGGREGATES,
    ZERO,
    Call,
    Const,
    Each,
    Expr,
    Function,
    Generator,
    Index,
    Items,
    Loop,
    Op,
    Operator,
    Ref,
    Table,
    Vector,
    is_boolean,
)
from modelgen.ir.text import Labels

_OPERATORS: dict[type[ast.AST], Operator] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.USub: "neg",
    ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
    ast.And: "and", ast.Or: "or", ast.Not: "not",
}  # fmt: skip
_ARITY = {"abs": 1, "neg": 1, "div": 2, "mod": 2, "hypot": 2, "implies": 2}


def parse(source: str, labels: Labels | None = None, over: Generator | None = None) -> Expr:
    """An expression. `over` is the generator around it, if any."""
    return _Reader(labels or {}).within(over or Generator()).expr(_tree(source, source))


def parse_generator(source: str, labels: Labels | None = None) -> Generator:
    """A generator such as `for i in range(n) if used[i]`, or the empty text."""
    loops = "" if source.lstrip().startswith("for") else "for _ in once"
    return _each(f"0 {loops} {source}", source, labels).over


def parse_rule(source: str, labels: Labels | None = None, **fields: Any) -> Rule:
    """A rule on one line, as in `x[i] < x[i + 1] for i in range(n - 1)`."""
    tree = _tree(f"[{source}\n]", source)
    if isinstance(tree, ast.ListComp):
        each = _each(source, source, labels)
    else:
        each = Each(parse(source, labels), Generator())
    if is_boolean(each.body):
        return Rule(each.body, each.over, **fields)
    raise InputError(f"{source[:80]!r} is a number, not a rule; compare it with something")


def _each(wrapped: str, source: str, labels: Labels | None) -> Each:
    vector = _Reader(labels or {}).vector(_tree(f"[{wrapped}\n]", source))
    if not isinstance(vector, Each):
        raise InputError(f"cannot read {source[:80]!r}: write loops as 'for i in range(n)'")
    return vector


def _tree(wrapped: str, source: str) -> ast.expr:
    try:
        return ast.parse(wrapped.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = getattr(error, "msg", "it is too long or too deeply nested")
        raise InputError(f"cannot read {source[:80]!r}: {reason}") from None


def _refuse(node: ast.AST, expected: str) -> InputError:
    return InputError(f"expected {expected} at character {getattr(node, 'col_offset', 0) + 1}")


@dataclass(frozen=True)
class _Reader:
    labels: Labels
    bound: frozenset[str] = frozenset()
    depth: int = 0

    def within(self, over: Generator) -> _Reader:
        return replace(self, bound=self.bound | {loop.name for loop in over.loops})

    def deeper(self, levels: int = 1) -> _Reader:
        limits.require(self.depth + levels, limits.NESTING, "nesting of an expression")
        return _Reader(self.labels, self.bound, self.depth + levels)

    def expr(self, node: ast.expr) -> Expr:
        read = self.deeper().expr
        match node:
            case ast.Constant(int(value)):
                return Const(int(value))
            case ast.UnaryOp(ast.USub(), ast.Constant(int(value))):
                return Const(-value)
            case ast.Name(name) if name in self.bound:
                return Index(name)
            case ast.Subscript(array, place):
                indices = place.elts if isinstance(place, ast.Tuple) else [place]
                return Ref(self.name(array), tuple(map(read, indices)))
            case ast.UnaryOp(sign, arg) if type(sign) in _OPERATORS:
                return Op(_OPERATORS[type(sign)], (read(arg),))
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return Op(_OPERATORS[type(op)], (read(left), read(right)))
            case ast.BinOp():
                raise _refuse(node, "+, -, *, div(a, b) or mod(a, b)")
            case ast.BoolOp(joint, args):
                parts = list(map(self.deeper(len(args) - 1).expr, args))
                return reduce(lambda a, b: Op(_OPERATORS[type(joint)], (a, b)), parts)
            case ast.Compare(left, signs, rights):
                links = zip([left, *rights], signs, rights, strict=False)
                tests = [self.deeper(len(signs)).test(*link) for link in links]
                return reduce(lambda a, b: Op("and", (a, b)), tests)
            case ast.Call(ast.Name(name), args, []) if len(args) == _ARITY.get(name):
                return Op(cast(Operator, name), tuple(map(read, args)))
            case ast.Call(ast.Name("table"), [items, relation], []):
                return Table(self.deeper().vector(items), self.name(relation))
            case ast.Call(ast.Name(name), args, []) if name in AGGREGATES:
                if len(args) != 1:
                    raise _refuse(node, f"one list in {name}")
                return Call(cast(Function, name), (self.deeper().vector(args[0]),))
            case ast.Call(ast.Name(name), args, []) if name in GLOBALS:
                constraint, vector = GLOBALS[name], self.deeper().vector
                if len(args) != len(constraint.arguments):
                    raise _refuse(node, constraint.signature)
                given = zip(constraint.arguments, args, strict=True)
                return constraint(*(vector(arg) if own.per else read(arg) for own, arg in given))
        return Ref(self.name(node))

    def test(self, left: ast.expr, sign: ast.cmpop, right: ast.expr) -> Expr:
        if type(sign) not in _OPERATORS:
            raise _refuse(left, "a comparison with ==, !=, <, <=, > or >=")
        first = self.expr(left)
        if isinstance(right, ast.Constant) and isinstance(right.value, str):
            known = self.labels.get(first.name, ()) if isinstance(first, Ref) else ()
            if right.value not in known:
                raise _refuse(right, f"one of the labels {list(known)}")
            return Op(_OPERATORS[type(sign)], (first, Const(known.index(right.value))))
        return Op(_OPERATORS[type(sign)], (first, self.expr(right)))

    def name(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name) | ast.Call(ast.Name("name"), [ast.Constant(str(name))], []):
                return name
            case ast.Attribute(table, field):
                return f"{self.deeper().name(table)}.{field}"
        raise _refuse(node, "a number, a name or a known function")

    def vector(self, node: ast.expr) -> Vector:
        if isinstance(node, ast.List):
            return Items(tuple(map(self.expr, node.elts)))
        if not isinstance(node, ast.ListComp | ast.GeneratorExp):
            raise _refuse(node, "a list, as in [a, b] or [x[i] for i in range(n)]")
        reader, loops = self, []
        tests: list[Expr] = []
        for clause in node.generators:
            match clause.target, clause.iter:
                case ast.Name("_"), ast.Name("once"):
                    pass
                case ast.Name(name), ast.Call(ast.Name("range"), [_] | [_, _] as ends, []):
                    if name in reader.bound or not name.isascii():
                        raise _refuse(clause.target, "a new, plain name for this loop")
                    loops.append(Loop(name, *[ZERO, *map(reader.expr, ends)][-2:]))
                    reader = reader.within(Generator(tuple(loops)))
                case _:
                    raise _refuse(clause.target, "'for i in range(stop)' or 'range(start, stop)'")
            tests += map(reader.expr, clause.ifs)
        return Each(reader.expr(node.elt), Generator(tuple(loops), tuple(tests)))
