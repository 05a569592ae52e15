"""What both versions of XCSP share: XML with line numbers, and functional expressions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from modelgen import limits
from modelgen.errors import InputError
from modelgen.ir.nodes import COMPARISONS, ZERO, Call, Expr, Function, Items, Op, Operator

_UNARY = {"neg", "abs", "not"}
_BINARY = {"add", "sub", "mul", "div", "mod", "and", "or", *COMPARISONS}
_LISTS: dict[str, Function] = {
    "add": "sum", "min": "min", "max": "max", "and": "all", "or": "any", "eq": "all_equal",
}  # fmt: skip


class Tag(Element):
    """An element that knows its line, and words the errors in it."""

    line = 0

    @property
    def children(self) -> list[Tag]:
        """The elements directly in it."""
        return cast(list[Tag], list(self))

    @property
    def own_text(self) -> str:
        """The text directly in it, before, between and after its children."""
        return "".join([self.text or "", *(child.tail or "" for child in self)])

    @contextmanager
    def here(self) -> Iterator[None]:
        """Errors inside this context give the element's line, unless they have their own."""
        try:
            yield
        except InputError as error:
            if str(error).startswith("line "):
                raise
            raise type(error)(f"line {self.line}: {error}") from None

    def error(self, message: str) -> InputError:
        """An error at this element."""
        return InputError(f"line {self.line}: {message}")

    def unreadable(self) -> InputError:
        """The error for an element whose meaning would be lost."""
        return self.error(f"modelgen cannot read <{self.tag}> here; write it as a table")

    def required(self, attribute: str) -> str:
        """The value of an attribute that must be there."""
        if attribute not in self.attrib:
            raise InputError(f"<{self.tag}> has no {attribute!r} attribute; add it")
        return self.attrib[attribute]

    def parts(self, *required: str, optional: tuple[str, ...] = ()) -> dict[str, Tag]:
        """The children by name, which must be these and no others."""
        found: dict[str, Tag] = {}
        for child in self.children:
            if found.setdefault(child.tag, child) is not child or child.tag not in (
                required + optional
            ):
                raise child.unreadable()
        for name in required:
            if name not in found:
                raise InputError(f"<{self.tag}> has no <{name}>; add it")
        return found

    def content(self) -> str:
        """The text of an element that may hold nothing else."""
        self.parts()
        return self.own_text

    def members(self) -> Iterator[Tag]:
        """The children of an element that may hold no text."""
        if self.own_text.strip():
            raise self.error(f"<{self.tag}> holds loose text; remove it")
        return iter(self.children)


def parse_xml(content: bytes) -> Tag:
    """The root element. A document type is refused, and with it all entities and outside files."""
    # ElementTree's own parser tells no lines, so expat feeds its builder.
    parser, builder, depth = expat.ParserCreate(), TreeBuilder(element_factory=Tag), 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        cast(Tag, builder.start(name, attributes)).line = line = parser.CurrentLineNumber
        limits.require(depth := depth + 1, limits.NESTING, f"line {line}: nested elements")

    def end(name: str) -> None:
        nonlocal depth
        builder.end(name)
        depth -= 1

    def refuse(*_: object) -> None:
        raise InputError(f"line {parser.CurrentLineNumber}: XCSP needs no <!DOCTYPE>; remove it")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = refuse
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        reason = str(error).partition(": line")[0]
        raise InputError(f"line {parser.CurrentLineNumber}: {reason}; mend the XML") from None
    return cast(Tag, builder.close())


def expression(text: str, leaf: Callable[[str], Expr]) -> Expr:
    """An expression such as `eq(add(x, 1), y)`. `leaf` reads a variable or a number."""
    words = [*re.findall(r"[(),]|[^\s(),]+", text), ""][::-1]
    malformed = InputError(f"the expression {text.strip()[:40]!r} is malformed; mend it")

    def read(depth: int) -> Expr:
        limits.require(depth, limits.NESTING // 4, "nested operators")
        if (word := words.pop()) in "(),":
            raise malformed
        if words[-1] != "(":
            return leaf(word)
        args, separator = list[Expr](), words.pop()
        while separator == ("," if args else "("):
            args.append(read(depth + 1))
            separator = words.pop()
        if separator != ")":
            raise malformed
        return _operator(word, tuple(args))

    result = read(0)
    if words != [""]:
        raise malformed
    return result


def _operator(name: str, args: tuple[Expr, ...]) -> Expr:
    if name in (_UNARY if len(args) == 1 else _BINARY if len(args) == 2 else ()):
        return Op(cast(Operator, name), args)
    if name in _LISTS:
        return Call(_LISTS[name], (Items(args),))
    match name, args:
        case "imp", (_, _):
            return Op("implies", args)
        case "dist", (_, _):
            return Op("abs", (Op("sub", args),))
        case "iff" | "xor", (_, _):
            truths = tuple(Op("ne", (arg, ZERO)) for arg in args)
            return Op("eq" if name == "iff" else "ne", truths)
    raise InputError(
        f"modelgen cannot read {name[:40]!r} with {len(args)} arguments; write it as a table"
    )
