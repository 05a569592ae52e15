"""The loops of a candidate, and what each of them could index."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from modelgen.ir.build import minus, plus
from modelgen.ir.nodes import Expr, Generator, Index, Loop
from modelgen.learn.records import Sizes

Indices = tuple[Expr, ...]
NUMBERS = "#"


class Role(NamedTuple):
    """A position from 0. It can index any data whose axis has its sizes and fits its set."""

    position: Expr
    sizes: Sizes
    of: str = ""


def alike_sets(first: str, second: str) -> bool:
    """Whether positions in one set could index the other. See `Span.of`."""
    numbers = first.startswith(NUMBERS) and second.startswith(NUMBERS)
    return first == second or not (first and second) or (numbers and NUMBERS in (first, second))


@dataclass(frozen=True)
class Scope:
    """A generator in the making."""

    loops: tuple[Loop, ...] = ()
    where: tuple[Expr, ...] = ()
    roles: tuple[Role, ...] = ()

    def __add__(self, other: Scope) -> Scope:
        return Scope(self.loops + other.loops, self.where + other.where, self.roles + other.roles)

    @property
    def generator(self) -> Generator:
        """The loops and tests as the IR has them."""
        return Generator(self.loops, self.where)

    def only(self, *tests: Expr) -> Scope:
        """The tuples that also pass `tests`."""
        return replace(self, where=self.where + tests)


@dataclass(frozen=True)
class Span:
    """The integers from `start` up to `stop`: an axis, the values of an array, a set of groups.

    The `name` of its loop is `hint#tag`. The hint is what a finished rule would like to call it.
    """

    name: str
    start: Expr
    stop: Expr
    sizes: Sizes
    ordered: bool = True
    of: str = ""
    """Its set, if that is known. `NUMBERS` stands before a set of numbers, and alone for any."""
    idle: bool = False
    """For values: whether the first is off."""
    steady: bool = True
    """False where a position is one member's in one instance, and another's in the next."""

    @property
    def index(self) -> Index:
        """The index of its loop."""
        return Index(self.name)

    @property
    def length(self) -> Expr:
        """How many integers it holds."""
        return minus(self.stop, self.start)

    def role(self, index: Expr) -> Role:
        """The role of one of its members."""
        return Role(minus(index, self.start), self.sizes, self.of)

    def copy(self, tag: str = "'") -> Span:
        """The same span, for another loop."""
        return replace(self, name=self.name + tag)

    def trimmed(self, first: int, last: int) -> Span:
        """Without some of its first and last members."""
        sizes = tuple(size - first - last for size in self.sizes)
        start, stop = plus(self.start, first), minus(self.stop, last)
        return replace(self, start=start, stop=stop, sizes=sizes)

    def loop(self, start: Expr | None = None, stop: Expr | None = None) -> Scope:
        """A loop over it, or over a part of it."""
        loop = Loop(self.name, start or self.start, stop or self.stop)
        return Scope((loop,), roles=(self.role(self.index),))


def loops(spans: Iterable[Span]) -> Scope:
    """Nested loops over the spans."""
    return sum((span.loop() for span in spans), Scope())


def placed(spans: Iterable[Span], chosen: dict[int, Expr] | None = None) -> Indices:
    """The index of each span's loop, except on the axes that are `chosen`."""
    return tuple((chosen or {}).get(axis, span.index) for axis, span in enumerate(spans))


def others(spans: tuple[Span, ...], *axes: int) -> tuple[Span, ...]:
    """The spans of the other axes."""
    return tuple(span for axis, span in enumerate(spans) if axis not in axes)
