"""Sets of integers as a truth value for each possible member."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from modelgen import limits
from modelgen.data.models.flatzinc.syntax import Values
from modelgen.data.models.ground import constraints
from modelgen.data.models.ground.algebra import (
    compare,
    conjunction,
    disjunction,
    equivalence,
    implication,
    negated,
    total,
)
from modelgen.data.models.ground.draft import Draft
from modelgen.data.models.ground.partial import element
from modelgen.ir.nodes import ONE, ZERO, Const, Expr

Members: TypeAlias = dict[int, Expr]
"""Whether each number is in the set. One that is not listed is not."""

UNIVERSE = 100_000
"""The possible members of one set."""


def members(value: Members | Values) -> Members:
    """A fixed set or a variable one, as `Members`."""
    if isinstance(value, dict):
        return value
    size = value.stop - value.start if isinstance(value, range) else len(value)
    limits.require(size, UNIVERSE, "possible members of a set")
    return dict.fromkeys(sorted(value), ONE)


def combined(how: Callable[[Expr, Expr], Expr], a: Members, b: Members) -> Members:
    """`how` of each number's truth values in two sets."""
    return {k: how(a.get(k, ZERO), b.get(k, ZERO)) for k in sorted(a.keys() | b.keys())}


def equal(a: Members, b: Members) -> Expr:
    """`a = b`."""
    return conjunction(combined(equivalence, a, b).values())


def subset(a: Members, b: Members) -> Expr:
    """`a subset b`."""
    return conjunction(combined(implication, a, b).values())


def size(a: Members) -> Expr:
    """`card(a)`."""
    return total((1, test) for test in a.values())


def contains(draft: Draft, value: Expr, among: Members | Values) -> Expr:
    """`value in among`."""
    if not isinstance(among, dict):
        return constraints.among(draft, value, among)
    if isinstance(value, Const) or not among:
        return among.get(draft.bounds(value)[0], ZERO)
    span = members(range(min(among), max(among) + 1))
    place = total([(1, value)], -min(among))
    found = element(draft, [among.get(k, ZERO) for k in span], [place], name="member")
    return conjunction((found.defined, compare("eq", found.value, ONE)))


def chosen(draft: Draft, options: Sequence[Members], index: Expr) -> Members:
    """The set at a position, which the caller keeps within the list."""
    universe = sorted({k for option in options for k in option})
    limits.require(len(universe) * len(options), limits.GROUND, "terms in one look-up")
    columns = ([option.get(k, ZERO) for option in options] for k in universe)
    values = (element(draft, column, [index], name="member").value for column in columns)
    return {k: compare("eq", value, ONE) for k, value in zip(universe, values, strict=True)}


def ordered(draft: Draft, a: Members, b: Members, *, strict: bool) -> Expr:
    """Dictionary order of the sorted lists of members.

    Each number is coded 1 if it is a member, 2 if only a greater one is, and else 0.
    """
    universe = sorted(a.keys() | b.keys())
    limits.require(len(universe) ** 2, limits.GROUND // 10, "terms in one comparison of sets")

    def coded(own: Members) -> list[Expr]:
        tests = [own.get(k, ZERO) for k in universe]
        skips = (
            conjunction((negated(test), disjunction(tests[k + 1 :])))
            for k, test in enumerate(tests)
        )
        return [total([(1, test), (2, skip)]) for test, skip in zip(tests, skips, strict=True)]

    return constraints.lex(draft, coded(a), coded(b), strict=strict)
