"""Logic, aggregates and global constraints as MiniZinc."""

from __future__ import annotations

from collections.abc import Sequence

from modelgen.backend.printer import ATOM, Phrase, enclose
from modelgen.data.zinc.spelling import Enum
from modelgen.ir.build import minus, plus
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
    Index,
    Items,
    Loop,
    Op,
    Ref,
    Table,
    Vector,
    is_boolean,
    walk,
)
from modelgen.ir.problem import Problem
from modelgen.rewrite.tidy import between

from .language import COMPARE, DEFINED, INFIX, NATIVE, NOT, SUM
from .loops import LoopPrinter

_ORDER_ONLY = ("all_different", "all_equal", "distinct", "lex_less", "lex_lesseq")
_AGGREGATES = ("sum", "min", "max", "any", "all")


class ZincPrinter(LoopPrinter):
    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(problems)
        self.includes: set[str] = set()
        """One file a global: `include "globals.mzn"` is a type error with Debian's Gecode."""

    def phrase(self, expr: Expr, *, root: bool = False) -> Phrase:
        if isinstance(expr, Call | Table):
            return self.call(expr, root=root), ATOM
        if isinstance(expr, Op) and expr.op in LOGIC:
            return self._logic(expr, root=root)
        if isinstance(expr, Op) and expr.op in COMPARISONS:
            return self.comparison(expr, root=root)
        return self.sum(self.form(expr))

    def _logic(self, expr: Op, *, root: bool) -> Phrase:
        op, left = expr.op, expr.args[0]
        match expr:
            case Op("not", (Op("and", (cause, Op("eq", effect))),)) if root:
                return self._logic(Op("implies", (cause, Op("ne", effect))), root=root)
        if op == "not":
            return f"not {enclose(self.truth(left), ATOM)}", NOT
        if root and (parts := between(expr)) and not any(map(self.listing.varies, parts[::2])):
            shift = self.form(parts[1]).constant
            low, middle, high = (self.form(part) - shift for part in parts)
            return f"{self.number(middle, SUM)} in {self.span(low, high)}", COMPARE
        sign, level = INFIX[op]
        inner = root and op == "and"
        first, second = (self.phrase(e, root=True) if inner else self.truth(e) for e in expr.args)
        return (
            f"{enclose(first, level + (op == 'implies'))} {sign} {enclose(second, level + 1)}",
            level,
        )

    def call(self, expr: Call | Table, *, root: bool) -> str:
        function = expr.function if isinstance(expr, Call) else "table"
        if isinstance(expr, Call) and function in _AGGREGATES:
            return self._aggregate(expr, root=root)
        # A loop limit must be known before solving, which a library's global is not.
        varies = self.listing.varies(expr)
        native = self.listing.native(expr, NATIVE, root=root) if varies else None
        # A slice keeps its index set, and the other functions need lists that start at 1.
        sliced = native is not None and function not in ("no_overlap", "distinct")
        if isinstance(expr, Table):
            args = self._table(expr)
        elif function == "circuit":
            args = [self._successors(expr.lists[0], sliced=sliced)]
        elif function in _ORDER_ONLY:
            args = self.comparable(expr.lists, sliced=sliced, typed=native is not None)
        else:
            args = [self.vector(each) for each in expr.lists]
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
            if name == "sum":
                return self.show(each)
            return (
                self.phrase(each, root=True) if root and name == "forall" else self.truth(each)
            )[0]

        if isinstance(vector, Items):
            if not vector.items:
                # `[]` has no type. An empty `min` or `max` occurs only in a loop that never runs.
                return {"forall": "true", "exists": "false"}.get(name, "0")
            return f"{name}([{', '.join(map(item, vector.items))}])"
        if name == "sum" and (members := self._counted_set(vector)):
            return f"card({members})"
        plain = not (self.enum_of_cell(vector.body) or self.is_truth(vector.body))
        numeric = plain and name in ("sum", "min", "max")
        if numeric and (array := self._all_cells(vector) or self.slice(vector, "..")):
            return f"{name}({array})"
        with self.loops(vector.over, vector.body) as head:
            counts = name == "sum" and is_boolean(vector.body)
            return f"{'count' if counts else name}({head})({item(vector.body)})"

    def enum_of_cell(self, expr: Expr) -> Enum | None:
        return self.enum_of(expr) if isinstance(expr, Ref) else None

    def _counted_set(self, vector: Each) -> str | None:
        """The set whose members a list marks."""
        match vector:
            case Each(
                Op("ne", (Ref(name, (*place, last)), Const(0))) | Ref(name, (*place, last)),
                Generator((Loop(index, Const(0), stop),), ()),
            ) if self.scales.arrays[name].type.kind == "set" and last == Index(index):
                apart = not any(last in walk(other) for other in place)
                if apart and self.scales.axis(name, len(place)).beyond(stop) == 0:
                    return self.set_at(name, place)
        return None

    def _all_cells(self, vector: Each) -> str | None:
        """The array whose cells a list runs through."""
        cell, loops = vector.body, vector.over.loops
        if (
            not isinstance(cell, Ref)
            or vector.over.where
            or len({p.name for p in loops}) < len(loops)
        ):
            return None
        if cell.indices != tuple(Index(loop.name) for loop in loops):
            return None
        scales = (self.scales.axis(cell.name, axis) for axis in range(len(loops)))
        full = all(scale.is_run_by(loop) for loop, scale in zip(loops, scales, strict=True))
        return self.ids[cell.name] if full else None

    def _table(self, expr: Table) -> list[str]:
        name, relation = expr.relation, self.ids[expr.relation]
        if (shifts := self.scales.shifts.get(name)) and isinstance(expr.items, Items):
            items = Items(tuple(map(plus, expr.items.items, shifts)))
            return [self.vector(items), relation]
        axes = [self.scales.axis(name, axis) for axis in (0, 1)]
        typed = name in self.scales.values or name in self.scales.truths
        if typed or any(axis.enum or axis.first != ONE for axis in axes):
            shape = self.scales.arrays[name].shape
            loops = tuple(Loop(i, ZERO, size) for i, size in zip("ij", shape, strict=True))
            cells = self.vector(Each(Ref(name, (Index("i"), Index("j"))), Generator(loops)))
            relation = f"array2d({', '.join(f'1..{self.integer(n, SUM)}' for n in shape)}, {cells})"
        return [self.vector(expr.items), relation]

    def _successors(self, vector: Vector, *, sliced: bool) -> str:
        """`circuit` reads values as indices of its array, and a list starts at 1."""
        if isinstance(vector, Each) and sliced and (found := self._slice(vector)):
            array, cell, shift = found
            loop, enum = vector.over.loops[0], self.enum_of(cell)
            scale = self.scales.axis(cell.name, cell.indices.index(Index(loop.name)))
            if scale.enum == enum and scale.first == Const(-shift):
                return array
            if not enum and not scale.enum:
                last = self.form(minus(loop.stop, 1 + shift))
                return f"array1d({self.span(self.form(Const(-shift)), last)}, {array})"
        return self.vector(vector, shift=1)

    def _slice(self, vector: Each) -> tuple[str, Ref, int] | None:
        """A slice, its cell, and what the list's items are above MiniZinc's values of the slice."""
        with self.loops(vector.over, vector.body):
            form = self.form(vector.body)
        cell = form.single
        if not isinstance(cell, Ref) or self.is_truth(cell):
            return None
        array = self.slice(Each(cell, vector.over), "..")
        return (array, cell, form.constant) if array else None

    def comparable(self, lists: Sequence[Vector], *, sliced: bool, typed: bool = True) -> list[str]:
        """Lists whose items are only compared with each other, so that a common shift can go.

        With `typed`, the members of one enum stay members.
        """
        kinds: set[tuple[Enum | None, int]] = set()
        for vector in lists:
            items = vector.items if isinstance(vector, Items) else (vector.body,)
            with self.loops(
                Generator() if isinstance(vector, Items) else vector.over, Items(items)
            ):
                kinds |= {(self.enum_of(f.single), f.constant) for f in map(self.form, items)}
        enum, constant = next(iter(kinds)) if len(kinds) == 1 and typed else (None, 0)
        if len({own for _, own in kinds}) == 1:
            constant = next(iter(kinds))[1]
        texts = []
        for vector in lists:
            found = self._slice(vector) if sliced and isinstance(vector, Each) else None
            if found and (self.enum_of(found[1]), found[2]) == (enum, constant):
                texts.append(found[0])
            else:
                texts.append(self.vector(vector, -constant, enum))
        return texts

    def vector(self, vector: Vector, shift: int = 0, enum: Enum | None = None) -> str:
        """A list that starts at 1, of our values plus `shift`, or of the members at those."""

        def item(expr: Expr) -> str:
            form = self.form(expr) + shift
            return self.member(form, enum) if enum else self.number(form)

        if isinstance(vector, Items):
            return f"[{', '.join(map(item, vector.items))}]"
        with self.loops(vector.over, vector.body) as head:
            return f"[{item(vector.body)} | {head}]"
