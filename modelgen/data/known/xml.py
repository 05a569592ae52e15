"""What both versions of XCSP share: XML with line numbers, and functional expressions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import cast
from xml.parsers import expat

from modelgen import limits
from modelgen.errors import InputError
from modelgen.ir.nodes import COMPARISONS, ZERO, Call, Expr, Function, Items, Op, Operator

_UNARY = {"neg", "abs", "not"}
_BINARY = {"add", "sub", "mul", "div", "mod", "and", "or", *COMPARISONS}
_LISTS: dict[str, Function] = {
    "add": "sum", "min": "min", "max": "max", "and": "all", "or": "any", "eq": "all_equal",
}  # fmt: skip


@dataclass
class Tag:
    """An element, with the text that is directly in it."""

    name: str
    attributes: dict[str, str]
    line: int
    children: list[Tag] = field(default_factory=list)
    text: str = ""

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
        return self.error(f"modelgen cannot read <{self.name}> here; write it as a table")

    def __getitem__(self, attribute: str) -> str:
        if attribute not in self.attributes:
            raise InputError(f"<{self.name}> has no {attribute!r} attribute; add it")
        return self.attributes[attribute]

    def parts(self, *required: str, optional: tuple[str, ...] = ()) -> dict[str, Tag]:
        """The children by name, which must be these and no others."""
        found: dict[str, Tag] = {}
        for child in self.children:
            if found.setdefault(child.name, child) is not child or child.name not in (
                required + optional
            ):
                raise child.unreadable()
        for name in required:
            if name not in found:
                raise InputError(f"<{self.name}> has no <{name}>; add it")
        return found

    def content(self) -> str:
        """The text of an element that may hold nothing else."""
        self.parts()
        return self.text

    def members(self) -> Iterator[Tag]:
        """The children of an element that may hold no text."""
        if self.text.strip():
            raise self.error(f"<{self.name}> holds loose text; remove it")
        return iter(self.children)


def parse_xml(content: bytes) -> Tag:
    """The root element. A document type is refused, and with it all entities and outside files."""
    parser, path = expat.ParserCreate(), [Tag("", {}, 0)]
    texts: list[list[str]] = [[]]

    def start(name: str, attributes: dict[str, str]) -> None:
        path.append(Tag(name, attributes, parser.CurrentLineNumber))
        path[-2].children.append(path[-1])
        texts.append([])
        limits.require(len(path), limits.NESTING, f"line {path[-1].line}: nested elements")

    def end(_: str) -> None:
        path.pop().text = "".join(texts.pop())

    def refuse(*_: object) -> None:
        raise InputError(f"line {parser.CurrentLineNumber}: XCSP needs no <!DOCTYPE>; remove it")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda text: texts[-1].append(text)
    parser.StartDoctypeDeclHandler = refuse
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        reason = str(error).partition(": line")[0]
        raise InputError(f"line {parser.CurrentLineNumber}: {reason}; mend the XML") from None
    return path[0].children[0]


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
