"""XCSP3: integer variables and arrays, with tables, expressions, sums and all-different."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import product
from typing import cast

import numpy as np

from modelgen import limits
from modelgen.data.models.catalogue import Catalogue, integer, integers
from modelgen.data.models.unconstrained import marked
from modelgen.data.models.xml import Tag, expression
from modelgen.errors import InputError
from modelgen.ir.build import times
from modelgen.ir.model import Ints, Model
from modelgen.ir.nodes import COMPARISONS, Call, Const, Expr, Items, Op, Operator, Ref

_REMARKS = {"id", "class", "note"}
_CELLS = re.compile(r"([^\[\]]+)((?:\[[^\[\]]*\])*)")
_ROW = re.compile(r"\(([^()]*)\)")


def read_xcsp3(root: Tag) -> Model:
    """The model in an `<instance>`."""
    with root.here():
        sections = root.parts("variables", optional=("constraints", "annotations"))
    reader = _Reader()
    for tag in sections["variables"].members():
        with tag.here():
            reader.declare_tag(tag)
    domain_rules = len(reader.rules)
    if "constraints" in sections:
        reader.block(sections["constraints"])
    return marked(reader.model(), reader, reader.rules[domain_rules:])


class _Reader(Catalogue):
    def __init__(self) -> None:
        super().__init__()
        self._shapes: dict[str, tuple[int, ...]] = {}

    def declare_tag(self, tag: Tag) -> None:
        if tag.tag not in ("var", "array") or tag.attrib.get("type", "integer") != "integer":
            raise InputError("modelgen reads only integer <var> and <array>; number the values")
        _only(tag, "type", "size", "as")
        sizes = (
            tag.required("size").replace("[", " ").replace("]", " ") if tag.tag == "array" else ""
        )
        shape = tuple(max(integer(size, "a size"), 0) for size in sizes.split())
        limits.require(len(shape), 20, "axes of an array")
        limits.require(math.prod(max(n, 1) for n in shape), limits.CELLS, "variables")
        self._shapes[name := tag.required("id")] = shape
        if not tag.children:
            twin = tag.attrib.get("as")
            values = self.domains[self.scalar(twin)] if twin else self.values(tag.own_text)
            self.declare(name, [values] * math.prod(shape), shape)
            return
        own: dict[Expr, Ints] = {}
        others: Ints = np.zeros(0, np.int64)
        for child in tag.members():
            if child.tag != "domain":
                raise child.unreadable()
            if child.required("for").strip() == "others":
                others = self.values(child.content())
            else:
                own |= dict.fromkeys(
                    self.items(child.required("for")), self.values(child.content())
                )
        cells = self.items(name + "[]" * len(shape))
        self.declare(name, [own.get(cell, others) for cell in cells], shape)

    def items(self, text: str) -> list[Expr]:
        """The numbers, variables and expressions of a list such as `x[0][] y 3`."""
        items: list[Expr] = []
        for word in text.split():
            if "(" in word:
                items.append(expression(word, self.item))
            elif word[0] in "+-0123456789":
                value, repeated, count = word.partition("x")
                self.spend(copies := max(integer(count, "a count"), 0) if repeated else 1)
                items += [Const(integer(value, "a value"))] * copies
            else:
                name, ranges = self._slice(word)
                self.spend(10 * math.prod(map(len, ranges)))
                items += (Ref(name, tuple(map(Const, place))) for place in product(*ranges))
        return items

    def item(self, word: str) -> Expr:
        if len(items := self.items(word)) != 1:
            raise InputError(f"{word[:40]!r} is not one variable or number; mend it")
        return items[0]

    def _slice(self, word: str) -> tuple[str, list[range]]:
        found = _CELLS.fullmatch(word)
        shape = self._shapes.get(found[1]) if found else None
        if not found or shape is None or found[2].count("[") != len(shape):
            raise InputError(f"{word[:40]!r} is not a variable; declare it, or mend its name")
        ranges = []
        for index, extent in zip(re.findall(r"\[(.*?)\]", found[2]), shape, strict=True):
            ends = [integer(end, "an index") for end in index.split("..", 1)] if index else []
            if ends and not 0 <= ends[0] <= ends[-1] < extent:
                raise InputError(f"{word[:40]!r} leaves its array; mend the index")
            ranges.append(range(ends[0], ends[-1] + 1) if ends else range(extent))
        return found[1], ranges

    def block(self, block: Tag) -> None:
        for tag in block.members():
            if tag.tag == "block":
                self.block(tag)
            elif tag.tag != "group":
                with tag.here():
                    self._constraint(tag, tag.attrib.get("id", f"line {tag.line}"))
            elif len(members := list(tag.members())) < 2:
                raise tag.error("<group> needs a constraint and its <args>; add them")
            else:
                for args in members[1:]:
                    with args.here():
                        _only(tag)
                        self._constraint(self._filled(members[0], args), f"line {args.line}")

    def _filled(self, template: Tag, args: Tag) -> Tag:
        """The template of a group, with its `%` parameters replaced."""
        if args.tag != "args":
            raise args.unreadable()
        words = [each for word in args.content().split() for each in self._spelt(word)]
        texts = " ".join(tag.own_text for tag in (template, *template.children))
        used = max((int(k) + 1 for k in re.findall(r"%([0-9]{1,9})", texts)), default=0)
        if used > len(words) or (used < len(words) and "%..." not in texts):
            raise InputError(f"the group takes {used} arguments, not {len(words)}; mend <args>")
        self.spend(texts.count("%...") * len(words) + len(texts) // 8)

        def fill(tag: Tag) -> Tag:
            rest = ("," if tag.tag in ("intension", "function") else " ").join(words[used:])
            pattern = r"%([0-9]{1,9})|%\.\.\."
            filled = Tag(tag.tag, tag.attrib)
            filled.line = tag.line
            filled.text = re.sub(
                pattern, lambda m: words[int(m[1])] if m[1] else rest, tag.own_text
            )
            filled.extend(list(map(fill, tag.children)))
            return filled

        return fill(template)

    def _spelt(self, word: str) -> list[str]:
        if "(" in word or word[0] in "+-0123456789":
            return [word]
        name, ranges = self._slice(word)
        self.spend(10 * math.prod(map(len, ranges)))
        return [name + "".join(f"[{k}]" for k in place) for place in product(*ranges)]

    def _constraint(self, tag: Tag, name: str) -> None:
        _only(tag)
        for child in tag.children and tag.members():
            _only(child)
        match tag.tag:
            case "extension":
                allowed = not any(child.tag == "conflicts" for child in tag.children)
                parts = tag.parts("list", kind := "supports" if allowed else "conflicts")
                scope = self.items(parts["list"].content())
                self.table(name, scope, self._rows(parts[kind].content(), scope), allowed=allowed)
            case "intension":
                self.require(name, expression(_inner(tag, "function"), self.item))
            case "allDifferent" if tag.children and tag.children[0].tag == "matrix":
                rows = self._matrix(_inner(tag, "matrix"))
                for line in (*rows, *zip(*rows, strict=True)):
                    self.different(name, line)
            case "allDifferent":
                self.different(name, self.items(_inner(tag, "list")))
            case "instantiation":
                parts = tag.parts("list", "values")
                for pair in self._paired(parts["list"], parts["values"]):
                    self.require(name, Op("eq", pair))
            case "sum":
                parts = tag.parts("list", "condition", optional=("coeffs",))
                terms = self.items(parts["list"].content())
                if "coeffs" in parts:
                    terms = [times(c, x) for x, c in self._paired(parts["list"], parts["coeffs"])]
                total = Call("sum", (Items(tuple(terms)),))
                self.require(name, self._condition(total, parts["condition"].content()))
            case _:
                raise tag.unreadable()

    def _paired(self, first: Tag, second: Tag) -> list[tuple[Expr, Expr]]:
        ours, theirs = self.items(first.content()), self.items(second.content())
        if len(ours) != len(theirs):
            raise InputError(f"<{first.tag}> and <{second.tag}> differ in length; mend one")
        return list(zip(ours, theirs, strict=True))

    def _matrix(self, text: str) -> list[list[Expr]]:
        if "(" in text:
            rows = [[self.item(word) for word in row] for row in _tuples(text)]
        else:
            lengths = [len(r) for r in self._slice(text.strip())[1] if len(r) > 1]
            cells, width = self.items(text), lengths[1] if len(lengths) == 2 else 0
            rows = [cells[k : k + width] for k in range(0, len(cells), width)] if width else []
        if len(set(map(len, rows))) != 1:
            raise InputError("the <matrix> needs rows of one length; mend it")
        return rows

    def _condition(self, value: Expr, text: str) -> Expr:
        match _tuples(text):
            case [[op, other]] if op in COMPARISONS:
                return Op(cast(Operator, op), (value, self.item(other)))
            case [["in", other]] if ".." in other:
                low, high = map(self.item, other.split("..", 1))
                return Op("and", (Op("ge", (value, low)), Op("le", (value, high))))
        raise InputError(f"modelgen cannot read the condition {text.strip()[:40]!r}; mend it")

    def _rows(self, text: str, scope: Sequence[Expr]) -> Ints:
        if len(scope) == 1 and "(" not in text:
            return self.values(text)[:, None]
        rows = _tuples(text)
        if any(len(row) != len(scope) for row in rows):
            raise InputError(f"each tuple needs {len(scope)} values; mend the table")
        plain = [row for row in rows if "*" not in row]
        words = [word for row in plain for word in row]
        parts = [integers(words, "a value").reshape(len(plain), len(scope))]
        for row in (row for row in rows if "*" in row):
            if not all(isinstance(item, Ref) for item in scope):
                raise InputError("a table with `*` needs a list of variables; mend it")
            options = [
                self.domains[cast(Ref, cell)] if word == "*" else integers([word], "a value")
                for word, cell in zip(row, scope, strict=True)
            ]
            parts.append(self.product(options))
        return np.concatenate(parts)


def _only(tag: Tag, *attributes: str) -> None:
    """Attributes such as `reifiedBy` change what an element means."""
    if unknown := tag.attrib.keys() - _REMARKS - set(attributes):
        raise InputError(f"modelgen cannot read {min(unknown)!r} on <{tag.tag}>; remove it")


def _inner(tag: Tag, wrapper: str) -> str:
    """Text that may stand bare, or in one child."""
    return tag.parts(wrapper)[wrapper].content() if tag.children else tag.own_text


def _tuples(text: str) -> list[list[str]]:
    if rest := _ROW.sub("", text).strip():
        raise InputError(f"{rest[:40]!r} is not a tuple such as (1,2); mend it")
    return [[word.strip() for word in row.split(",")] for row in _ROW.findall(text)]
