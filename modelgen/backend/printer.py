"""What the printers of loops and infix operators share: precedence and scopes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count

from modelgen.backend.listing import Listing
from modelgen.backend.names import Names, identifiers
from modelgen.ir.nodes import Const, Each, Expr, Generator, Index, Loop, Ref, Vector, walk

ATOM = 100
"""The precedence of what never needs parentheses."""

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
