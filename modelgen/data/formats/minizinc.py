"""The solutions that MiniZinc prints: assignments as in a .dzn file, or JSON."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from modelgen import limits
from modelgen.errors import InputError

_MARKS = re.compile(r"^[ \t]*(?:-{10}|={5}[A-Za-z]*={5})[ \t\r]*$", re.MULTILINE)
_NAME = r"[^\W\d]\w*|'[^'\n]*'"
_ATOM = rf"""[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|{_NAME}|"(?:[^"\\\n]|\\.)*\""""
_TOKEN = re.compile(rf"%[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|({_ATOM}|\.\.|<>|\S)")


def solution_texts(text: str) -> Iterator[tuple[int, str]]:
    """The text of each solution between MiniZinc's dashed lines, with its first line."""
    line = 1
    for part in _MARKS.split(text):
        if re.search(r"^\s*[^%\s]", part, re.MULTILINE):
            yield line, part
        line += part.count("\n")


def plain(value: Any, depth: int = 0) -> Any:
    """A value of MiniZinc's JSON, with each member of an enum as its name."""
    limits.require(depth, limits.NESTING, "nesting of the lists")
    if isinstance(value, Mapping):
        if value.keys() == {"e"} and depth:
            return value["e"]
        return {key: plain(item, depth + 1) for key, item in value.items()}
    return [plain(item, depth + 1) for item in value] if isinstance(value, list) else value


def is_dzn(text: str) -> bool:
    """Whether a file of any name starts as MiniZinc's output does."""
    return (
        re.match(r"(?:%.*\n|\s)*\w+ = ?(?:\s*\[|array\dd\(|[-\w]+;\s*\n)", text[:2000]) is not None
    )


def read_dzn(text: str, place: str) -> list[dict[str, Any]]:
    """The assignments of each solution, as nested lists."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    found = [_Parser(part, place, line).assignments() for line, part in solution_texts(text)]
    return [assignments for assignments in found if assignments]


class _Parser:
    def __init__(self, text: str, place: str, line: int) -> None:
        self.text, self.place, self.line = text, place, line
        self.tokens: list[str] = [token for token in _TOKEN.findall(text) if token] + [""]
        self.next = 0

    def assignments(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        while name := self.take():
            if not re.fullmatch(_NAME, name) or name.strip("'") in found:
                raise self.error("a new name", self.next - 1)
            self.expect("=")
            found[name.strip("'")] = self.value()
            if self.peek():
                self.expect(";")
        return found

    def value(self) -> Any:
        if re.fullmatch(r"array\dd", self.peek()):
            return self.shaped(int(self.take()[5]))
        if self.skip("{"):
            return self.cells("}")
        if not self.skip("["):
            return self.atom()
        if not self.skip("|"):
            return self.cells("]")
        rows: list[list[Any]] = []
        while not self.skip("]"):
            if row := self.cells("|"):
                rows.append(row)
        return rows

    def shaped(self, rank: int) -> Any:
        """The rest of `array2d(1..2, 1..3, [...])`. One index set may be an enum's name."""
        self.expect("(")
        shape = [self.extent() for _ in range(rank)]
        self.expect("[")
        cells = self.cells("]")
        self.expect(")")
        known = math.prod(extent for extent in shape if extent >= 0)
        fits = known == len(cells) if -1 not in shape else known and not len(cells) % known
        if not fits or shape.count(-1) > 1 or not cells:
            raise self.error(f"ranges that fit the {len(cells)} values", self.next - 1)
        return np.array(cells, object).reshape(shape).tolist()

    def extent(self) -> int:
        if self.skip("{"):
            extent = len(self.cells("}"))
        else:
            low = self.atom()
            high = self.atom() if self.skip("..") else None
            extent = (
                max(high - low + 1, 0) if isinstance(low, int) and isinstance(high, int) else -1
            )
        self.expect(",")
        return extent

    def cells(self, end: str) -> list[Any]:
        """The values up to `end`, without the indices that MiniZinc prints before them."""
        cells = []
        while not self.skip(end):
            cell = self.atom()
            if not self.skip(":"):
                cells.append(cell)
                if self.peek() != end:
                    self.expect(",")
        return cells

    def atom(self) -> Any:
        token = self.take()
        if token in ("_", "<>"):
            return None
        if token in ("true", "false"):
            return int(token == "true")
        if token.isascii() and token.lstrip("+-").isdigit() and len(token) < 30:
            return int(token)
        if not re.fullmatch(_ATOM, token):
            raise self.error("a number or a name", self.next - 1)
        return token[1:-1] if token[0] in "'\"" else token

    def peek(self) -> str:
        return self.tokens[min(self.next, len(self.tokens) - 1)]

    def take(self) -> str:
        token = self.peek()
        self.next += 1
        return token

    def skip(self, token: str) -> bool:
        found = self.peek() == token
        self.next += found
        return found

    def expect(self, token: str) -> None:
        if not self.skip(token):
            raise self.error(repr(token), self.next)

    def error(self, wanted: str, at: int) -> InputError:
        starts = [match.start() for match in _TOKEN.finditer(self.text) if match[1]]
        line = self.line + self.text.count("\n", 0, starts[min(at, len(starts) - 1)])
        found = repr(self.tokens[at][:30]) if at < len(starts) else "the end"
        return InputError(
            f"{self.place}, line {line}: expected {wanted}, found {found};"
            " give plain assignments, as `minizinc --output-mode dzn` prints them"
        )
