"""Expressions as MiniZinc. Index sets start at 0, as ours do, so no index is ever shifted."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby

from modelgen.backend.listing import Listing
from modelgen.backend.names import Names
from modelgen.backend.printer import ATOM, Phrase, Printer, enclose
from modelgen.ir.build import minus, plus
from modelgen.ir.nodes import (
    COMPARISONS,
    LOGIC,
    ZERO,
    Call,
    Const,
    Each,
    Expr,
    Generator,
    Index,
    Items,
    Loop,
    Node,
    Op,
    Ref,
    Table,
    Vector,
    is_boolean,
)
from modelgen.rewrite.tidy import between

from .enums import Enum, EnumTypes
from .language import DEFINED, NATIVE, RESERVED
from .sets import IndexSets

_AND, _COMPARE, _SUM, _PRODUCT, _NOT = 3, 4, 5, 6, 7
_INFIX = {
    "implies": ("->", 1), "or": ("\\/", 2), "and": ("/\\", _AND),
    "eq": ("=", _COMPARE), "ne": ("!=", _COMPARE), "lt": ("<", _COMPARE), "le": ("<=", _COMPARE),
    "gt": (">", _COMPARE), "ge": (">=", _COMPARE), "add": ("+", _SUM), "sub": ("-", _SUM),
    "mul": ("*", _PRODUCT), "div": ("div", _PRODUCT), "mod": ("mod", _PRODUCT),
}  # fmt: skip
_ORDER_ONLY = ("all_different", "all_equal", "distinct", "lex_less", "lex_lesseq")
_AGGREGATES = ("sum", "min", "max", "any", "all")


class ZincPrinter(Printer):
    def __init__(self, listing: Listing) -> None:
        super().__init__(listing, Names(RESERVED))
        self.enums = EnumTypes(listing, self.names)
        self.sets = IndexSets(listing.model, self.fresh)
        self.includes: set[str] = set()
        """One file a global: `include "globals.mzn"` is a type error with Debian's Gecode."""

    def phrase(self, expr: Expr, *, root: bool = False) -> Phrase:
        match expr:
            case Const(value):
                return str(value), _PRODUCT if value < 0 else ATOM
            case Index() | Ref():
                return (
                    (f"{self._bare(expr)} - 1", _SUM)
                    if self._enum(expr)
                    else (self._bare(expr), ATOM)
                )
            case Op():
                return self._operator(expr, root=root)
        assert isinstance(expr, Call | Table)
        return self._call(expr, root=root), ATOM

    def integer(self, expr: Expr, outer: int = 0) -> str:
        return f"bool2int({self.show(expr)})" if is_boolean(expr) else self.show(expr, outer)

    def span(self, first: Expr, last: Expr) -> str:
        return f"{self.integer(first, _SUM)}..{self.integer(last, _SUM)}"

    def _enum(self, expr: Expr) -> Enum | None:
        if isinstance(expr, Index):
            return self.enums.loops.get(self.scope[expr.name][1])
        return self.enums.of_variable(expr)

    def _bare(self, expr: Expr) -> str:
        """An index or a cell in its own type, which may be an enum."""
        if isinstance(expr, Index):
            return self.scope[expr.name][0]
        assert isinstance(expr, Ref)
        axes = self.enums.axes
        place = [self._as(index, axes.get((expr.name, k))) for k, index in enumerate(expr.indices)]
        return self.ids[expr.name] + (f"[{', '.join(place)}]" if place else "")

    def _as(self, expr: Expr, enum: Enum | None) -> str:
        """An integer or, given an enum in whose range it lies, that member."""
        if enum is None:
            return self.integer(expr)
        return self._member(expr, enum) or f"to_enum({enum.name}, {self.show(plus(expr, 1))})"

    def _member(self, expr: Expr, enum: Enum) -> str | None:
        if isinstance(expr, Const) and 0 <= expr.value < len(enum.members):
            return enum.members[expr.value]
        return self._bare(expr) if self._enum(expr) == enum else None

    def _operator(self, expr: Op, *, root: bool) -> Phrase:
        op, left, right = expr.op, expr.args[0], expr.args[-1]
        match expr:
            case Op("not", (Op("and", (cause, Op("eq", effect))),)) if root:
                return self._operator(Op("implies", (cause, Op("ne", effect))), root=root)
        if op == "not":
            return f"not {self.show(left, ATOM)}", _NOT
        if op == "neg":
            return f"-{self.integer(left, ATOM)}", _PRODUCT
        if op == "abs":
            return f"abs({self.integer(left)})", ATOM
        if root and (parts := between(expr)) and not any(map(self.listing.varies, parts[::2])):
            return f"{self.integer(parts[1], _SUM)} in {self.span(*parts[::2])}", _COMPARE
        sign, level = _INFIX[op]
        if op in LOGIC:
            inner = root and op == "and"
            first = enclose(self.phrase(left, root=inner), level + (op == "implies"))
            return f"{first} {sign} {enclose(self.phrase(right, root=inner), level + 1)}", level
        if op in COMPARISONS:
            if (enum := self._enum(left)) and (member := self._member(right, enum)):
                return f"{self._bare(left)} {sign} {member}", level
            sides = [self._side(side, root=root) for side in (left, right)]
            return f" {sign} ".join(sides), level
        operand = self.integer if op in ("div", "mod") else self.show
        return f"{operand(left, level)} {sign} {operand(right, level + 1)}", level

    def _side(self, expr: Expr, *, root: bool) -> str:
        # A side of a comparison that must hold is never reified, unless it is a truth value.
        if isinstance(expr, Call) and not is_boolean(expr):
            return self._call(expr, root=root)
        return self.integer(expr, _COMPARE + 1)

    def _call(self, expr: Call | Table, *, root: bool) -> str:
        function = expr.function if isinstance(expr, Call) else "table"
        if isinstance(expr, Call) and function in _AGGREGATES:
            return self._aggregate(expr, root=root)
        # A loop limit must be known before solving, which a library's global is not.
        varies = self.listing.varies(expr)
        native = self.listing.native(expr, NATIVE, root=root) if varies else None
        # A slice keeps its index set, and the other functions need lists that start at 1.
        whole = native is not None and function not in ("no_overlap", "distinct")
        if isinstance(expr, Table):
            args = self._table(expr)
        elif function == "circuit":
            args = [self._successors(expr.lists[0], whole=whole)]
        else:
            enum = self._shared_enum(expr.lists) if function in _ORDER_ONLY else None
            args = [self._vector(each, enum, whole=whole) for each in expr.lists]
        if native is None:
            self.helpers.add(DEFINED[function] if varies else f"fixed {DEFINED[function]}")
            return f"{DEFINED[function]}({', '.join(args)})"
        self.includes.add(native)
        if function == "distinct":
            return self.helper("nvalue_of", *args)[0]
        return f"{native}({', '.join(args)})"

    def _aggregate(self, expr: Call, *, root: bool) -> str:
        name, (vector,) = NATIVE[expr.function].name, expr.lists

        def item(each: Expr) -> str:
            if name in ("min", "max"):
                return self.integer(each)
            return self.phrase(each, root=root and name == "forall")[0]

        if isinstance(vector, Items):
            if not vector.items:
                # `[]` has no type. An empty `min` or `max` occurs only in a loop that never runs.
                return {"forall": "true", "exists": "false"}.get(name, "0")
            return f"{name}([{', '.join(map(item, vector.items))}])"
        if not self.enums.of_variable(vector.body) and (array := self.slice(vector, "..")):
            return f"{name}({array})"
        with self.loops(vector.over, vector.body) as head:
            counts = name == "sum" and is_boolean(vector.body)
            return f"{'count' if counts else name}({head})({item(vector.body)})"

    def _table(self, expr: Table) -> list[str]:
        relation, columns = self.ids[expr.relation], self.enums.columns.get(expr.relation)
        if columns and isinstance(expr.items, Items):
            return [f"[{', '.join(map(self._as, expr.items.items, columns))}]", relation]
        if columns is None:
            sizes = (f"1..card(index_set_{k}of2({relation}))" for k in (1, 2))
            relation = f"array2d({', '.join(sizes)}, {relation})"
        return [self._vector(expr.items), relation]

    def _successors(self, vector: Vector, *, whole: bool) -> str:
        """`circuit` reads values as positions of its array, and a list starts at 1."""
        if isinstance(vector, Items):
            return self._vector(Items(tuple(plus(item, 1) for item in vector.items)))
        if (
            whole
            and not self.enums.of_variable(vector.body)
            and (array := self.slice(vector, ".."))
        ):
            return array
        return self._vector(Each(plus(vector.body, 1), vector.over))

    def _shared_enum(self, lists: tuple[Vector, ...]) -> Enum | None:
        items = [i for v in lists for i in (v.items if isinstance(v, Items) else (v.body,))]
        kinds = set(map(self.enums.of_variable, items))
        return kinds.pop() if len(kinds) == 1 else None

    def _vector(self, vector: Vector, enum: Enum | None = None, *, whole: bool = False) -> str:
        if isinstance(vector, Items):
            return f"[{', '.join(self._as(item, enum) for item in vector.items)}]"
        if (
            whole
            and self.enums.of_variable(vector.body) == enum
            and (array := self.slice(vector, ".."))
        ):
            return array
        with self.loops(vector.over, vector.body) as head:
            return f"[{self._as(vector.body, enum)} | {head}]"

    @contextmanager
    def loops(self, over: Generator, body: Node) -> Iterator[str]:
        """`i, j in N where i < j`, while the indices are in reach."""
        with ExitStack() as stack:
            over = _as_pairs(over)
            pairs = []
            for loop in over.loops:
                values = self._values(loop, body)
                pairs.append((stack.enter_context(self.inside(loop)), values))
            groups = groupby(pairs, key=lambda pair: pair[1])
            head = ", ".join(f"{', '.join(p[0] for p in same)} in {of}" for of, same in groups)
            level = _AND if len(over.where) > 1 else 0
            where = " /\\ ".join(self.show(test, level) for test in over.where)
            yield f"{head} where {where}" if where else head

    def _values(self, loop: Loop, body: Node) -> str:
        last = minus(loop.stop, 1)
        if enum := self.enums.loops.get(loop):
            every = (loop.start, loop.stop) == (ZERO, Const(len(enum.members)))
            return enum.name if every else f"{self._as(loop.start, enum)}..{self._as(last, enum)}"
        named = self.sets.of_loop(loop, body) if loop.start == ZERO else None
        return named or self.span(loop.start, last)


def _as_pairs(over: Generator) -> Generator:
    """Two loops over a triangle as `i, j in N where i < j`."""
    match over.loops:
        case (Loop(i, Const(0), stop) as first, Loop(j, start, same)) if stop == same and i != j:
            if start == plus(Index(i), 1):
                ordered = Op("lt", (Index(i), Index(j)))
                return Generator((first, Loop(j, ZERO, stop)), (ordered, *over.where))
    return over
