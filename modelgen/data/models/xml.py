"""What both versions of XCSP share: XML with line numbers."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from modelgen import limits
from modelgen.errors import InputError

CORE = "state it with the constraints of XCSP3-core"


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
        if not len(self):
            return self.text or ""
        return "".join([self.text or "", *(child.tail or "" for child in self)])

    @contextmanager
    def here(self) -> Iterator[None]:
        """Errors inside this context give the element's line, unless they have their own."""
        try:
            yield
        except InputError as error:
            raise self.placed(error) from None

    def placed(self, error: InputError) -> InputError:
        """`error` with the element's line, unless it has its own."""
        own = str(error).startswith("line ")
        return error if own else type(error)(f"line {self.line}: {error}")

    def error(self, message: str) -> InputError:
        """An error at this element."""
        return InputError(f"line {self.line}: {message}")

    def unreadable(self) -> InputError:
        """The error for an element whose meaning would be lost."""
        return self.error(f"modelgen cannot read <{self.tag}> here; {CORE}")

    def required(self, attribute: str) -> str:
        """The value of an attribute that must be there."""
        if attribute not in self.attrib:
            raise InputError(f"<{self.tag}> has no {attribute!r} attribute; add it")
        return self.attrib[attribute]

    def parts(self, *required: str, optional: tuple[str, ...] = ()) -> dict[str, Tag]:
        """The children by name, which must be these and no others."""
        found: dict[str, Tag] = {}
        for child in self.members():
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
        if len(self):
            raise self.children[0].unreadable()
        return self.text or ""

    def inner(self, wrapper: str) -> Tag:
        """The one child of this name, or the element itself if its text stands bare."""
        return self.parts(wrapper)[wrapper] if len(self) else self

    def flag(self, attribute: str, *, default: bool = False) -> bool:
        """An attribute that is true or false."""
        if (word := self.attrib.get(attribute, str(default).lower())) not in ("true", "false"):
            raise InputError(f"{attribute} is {word[:40]!r}; give true or false")
        return word == "true"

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
        tag: Tag = builder.start(name, attributes)  # type: ignore[assignment]
        tag.line = parser.CurrentLineNumber
        if (depth := depth + 1) > limits.NESTING:
            limits.require(depth, limits.NESTING, f"line {tag.line}: nested elements")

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
