"""What the printers of loops and infix operators share: precedence, scopes and line breaks."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count, pairwise

from modelgen.backend.listing import Listing
from modelgen.backend.names import Names, identifiers
from modelgen.ir.nodes import Const, Each, Expr, Generator, Index, Loop, Ref, Vector, walk

ATOM = 100
"""The precedence of what never needs parentheses."""
WIDTH = 100

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")

Phrase = tuple[str, int]
"""Text, and the precedence of its outermost operator."""


class Printer(ABC):
    """Prints the expressions of a listing, and notes the helper functions that they need."""

    def __init__(
        self, listing: Listing, names: Names, spelt: Mapping[str, str] | None = None
    ) -> None:
        """`spelt` holds the identifiers that are already settled."""
        self.listing, self.names = listing, names
        arrays = [*listing.variables, *(p.name for p in listing.model.parameters)]
        self.ids = dict(spelt or {})
        self.ids |= names.assign(name for name in arrays if name not in self.ids)
        self.scope: dict[str, tuple[str, Loop]] = {}
        """The identifier and the loop of each index that is in reach."""
        self.helpers: set[str] = set()
        self._open: list[str] = []
        self._indices: set[str] = set()

    @abstractmethod
    def phrase(self, expr: Expr, *, root: bool = False) -> Phrase:
        """`root` says that the expression must hold, and is nested in nothing."""

    def show(self, expr: Expr, outer: int = 0) -> str:
        """The text, in parentheses if it binds less tightly than `outer`."""
        return enclose(self.phrase(expr), outer)

    @abstractmethod
    def integer(self, expr: Expr, outer: int = 0) -> str:
        """`show`, for a place where the language would not take a truth value for 0 or 1."""

    def subscript(self, array: str, axis: int, index: Expr) -> str:
        """An index, as one axis of an array takes it."""
        return self.integer(index)

    def slice(self, vector: Vector, every: str) -> str | None:
        """`x` or `x[i, every]`, for a list that runs along one whole axis of a variable array."""
        match vector:
            case Each(Ref(name, indices) as cell, Generator((Loop(along, Const(0), stop),), ())):
                variable, index = self.listing.variables.get(name), Index(along)
            case _:
                return None
        if variable is None or index not in indices or list(walk(cell)).count(index) > 1:
            return None
        if variable.shape[indices.index(index)] != stop or not self.listing.has_cells(variable):
            return None
        if any(map(self.listing.varies, indices)):
            return None
        place = ", ".join(
            every if each == index else self.subscript(name, axis, each)
            for axis, each in enumerate(indices)
        )
        return self.ids[name] + (f"[{place}]" if len(indices) > 1 else "")

    def helper(self, name: str, *args: str) -> Phrase:
        """A call of a function that the template defines."""
        self.helpers.add(name)
        return f"{name}({', '.join(args)})", ATOM

    def fresh(self, wanted: str, prefix: str = "v") -> str:
        """A new top-level identifier, which no index hides or has hidden."""
        while (name := self.names.fresh(wanted, prefix)) in self._indices:
            pass
        return name

    @contextmanager
    def inside(self, loop: Loop) -> Iterator[str]:
        """Bring an index into reach, under an identifier that hides no other."""
        plain = identifiers([loop.name])[loop.name]
        letters = "ijklpquvw" if len(plain) == 1 else ""
        options = chain([plain], letters, (f"{plain}{k}" for k in count(2)))
        free = next(o for o in options if o not in self.names.taken and o not in self._open)
        outer, self.scope = self.scope, {**self.scope, loop.name: (free, loop)}
        self._open.append(free)
        self._indices.add(free)
        yield free
        self._open.pop()
        self.scope = outer


def enclose(phrase: Phrase, outer: int) -> str:
    """The text, in parentheses if it binds less tightly than `outer`."""
    return f"({phrase[0]})" if phrase[1] < outer else phrase[0]


def wrap(line: str, indent: str, step: str, breaks: str) -> str:
    """`line` after `indent`, broken inside its longest bracket if it is too wide.

    `breaks` is a pattern for the words that may start a new line in a comprehension.
    """
    brackets = _outermost(line, r"[(\[{]|[)\]}]") if len(indent + line) > WIDTH else []
    groups = zip(brackets[::2], brackets[1::2], strict=True)
    start, stop = max(groups, key=lambda group: group[1] - group[0], default=(0, 0))
    if stop - start < WIDTH // 4:
        return indent + line
    # `f([...])` opens both brackets on one line.
    if line[start + 1] == "[" and _outermost(line[start + 1 : stop], r"\]")[0] == stop - start - 2:
        start, stop = start + 1, stop - 1
    inner, deeper = line[start + 1 : stop], indent + step
    if len(deeper + inner) <= WIDTH:
        parts = [inner]
    elif cuts := _outermost(inner, breaks):
        parts = _split(inner, cuts)
    else:
        parts = _fill(_split(inner, _outermost(inner, "(?<=,) ")), WIDTH - len(deeper))
    body = [wrap(part, deeper, step, breaks) for part in parts]
    return "\n".join([indent + line[: start + 1], *body, indent + line[stop:]])


def _outermost(text: str, pattern: str) -> list[int]:
    """Where `pattern` matches outside quotes and brackets. Outer brackets count as outside."""
    wanted, places, depth = re.compile(pattern), [], 0
    text = _QUOTED.sub(lambda found: "_" * len(found[0]), text)
    for found in re.finditer(rf"[(\[{{)\]}}]|{pattern}", text):
        depth -= found[0] in ")]}"
        if depth == 0 and wanted.match(text, found.start()):
            places.append(found.start())
        depth += found[0] in "([{"
    return places


def _split(text: str, cuts: list[int]) -> list[str]:
    return [text[a:b].strip() for a, b in pairwise([0, *cuts, len(text)])]


def _fill(parts: list[str], width: int) -> list[str]:
    lines = parts[:1]
    for part in parts[1:]:
        if len(lines[-1]) + 1 + len(part) <= width:
            lines[-1] += " " + part
        else:
            lines.append(part)
    return lines
