"""The grammar: views, groupings and pairings, which each kind of rule composes into proposals."""

from __future__ import annotations

import importlib
import itertools
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from modelgen.ir.model import Rule
from modelgen.ir.nodes import Expr, names
from modelgen.learn.rules import dataviews, groupings, kinds, views
from modelgen.learn.rules.datagroups import data_groups
from modelgen.learn.rules.groupings import Group
from modelgen.learn.rules.scope import Scope, alike_sets, placed
from modelgen.learn.rules.views import Sort, View
from modelgen.learn.rules.vocabulary import Vocabulary

LONGEST = 12.5
"""No proposal costs more. This is what keeps the composition finite."""
_MOST = 3000
"""Proposals in one range of costs."""


@dataclass(frozen=True)
class Statement:
    """A truth value that might hold for every tuple of `scope`."""

    expr: Expr
    scope: Scope
    cost: float


@dataclass(frozen=True)
class Quantity:
    """A number that might be bounded for every tuple of `scope`."""

    expr: Expr
    scope: Scope
    cost: float
    gaps: bool = False
    """Whether it might also avoid some value."""
    sort: Sort = "number"


@dataclass(frozen=True)
class Pattern:
    """A few cells that might never take some combination of `values`, for any tuple of `scope`."""

    cells: tuple[Expr, ...]
    values: range
    scope: Scope
    cost: float


Proposal = Statement | Quantity | Pattern


class Grammar:
    """The views of one data set, by what they are good for."""

    def __init__(self, words: Vocabulary) -> None:
        self.words = words
        self.arrays = [views.plain(words, variable) for variable in words.model.variables]
        self.layers = each(views.layers, self.arrays)
        self.whole = self.arrays + self.layers

    @cached_property
    def gathered(self) -> list[View]:
        """The cells that records name."""
        return _cheapest(each(lambda view: dataviews.gathered(self.words, view), self.arrays), 30)

    @cached_property
    def mapped(self) -> list[View]:
        """Values passed through the data, or through a division."""
        return _cheapest(each(self._map, self.whole), 30)

    def _map(self, view: View) -> list[View]:
        return [*dataviews.looked_up(self.words, view), *views.divided(self.words, view)]

    @cached_property
    def values(self) -> list[View]:
        """The views whose cells hold the user's values, or something known about them."""
        lists = [view for view in self.gathered if len(view.spans) == 1]
        return self.whole + self.gathered + self.mapped + _cheapest(each(self._map, lists), 16)

    @cached_property
    def flags(self) -> list[View]:
        """The views that test a cell for a value."""
        matched = each(lambda view: dataviews.matched(self.words, view), self.whole + self.gathered)
        either = [view for pair in self.couples for view in views.either(*pair)]
        derived = each(views.flags, self.values[len(self.arrays) :]) + matched
        return each(views.flags, self.arrays) + either + _cheapest(derived, 80)

    @cached_property
    def couples(self) -> list[tuple[View, View]]:
        """The pairs of arrays, or of layers, that have one shape."""
        return [pair for pair in itertools.combinations(self.whole, 2) if views.alike(*pair)]

    @cached_property
    def peers(self) -> list[tuple[View, View]]:
        """The couples whose values are of one type, and so can be compared."""
        return [
            (a, b)
            for a, b in self.couples
            if not (a.values and b.values) or alike_sets(a.values.of, b.values.of)
        ]

    def groups(self, view: View, budget: float) -> Iterator[Group]:
        """The groups of a view that leave `budget` for the measure."""
        room = LONGEST - view.cost - budget
        makers = [groupings.slices(view), data_groups(self.words, view)]
        if room >= 2:
            makers += [groupings.windows(self.words, view), groupings.blocks(self.words, view)]
        if room >= 3 and not view.linked(placed(view.spans)):
            makers += [groupings.diagonals(view), groupings.neighbourhoods(view)]
        return (group for group in itertools.chain(*makers) if group.cost <= room)

    @cached_property
    def proposals(self) -> list[Proposal]:
        """What every kind of rule proposes, shortest first. Each module of `kinds` is one."""
        found: dict[object, Proposal] = {}
        for module in pkgutil.iter_modules(kinds.__path__):
            for proposal in importlib.import_module(f"{kinds.__name__}.{module.name}").propose(
                self
            ):
                key = type(proposal), _bodies(proposal), proposal.scope.generator
                if proposal.cost <= (found[key].cost if key in found else LONGEST):
                    found[key] = proposal
        return sorted(found.values(), key=lambda proposal: proposal.cost)

    def between(self, least: float, most: float, known: list[Rule]) -> list[Proposal]:
        """The proposals of a range of costs. Data that a rule explains seldom has a second role."""
        used = names(*(part for rule in known for part in (rule.expr, rule.over))) & {
            field.name for field in self.words.fields
        }

        def likely(p: Proposal) -> bool:
            return (
                p.cost <= LONGEST - 4
                or not used
                or not used & names(*_bodies(p), p.scope.generator)
            )

        within = (p for p in self.proposals if least < p.cost <= most)
        return list(itertools.islice(filter(likely, within), _MOST))


def _cheapest(found: list[View], most: int) -> list[View]:
    """Where many sizes match by accident, as in one instance, the data makes countless views."""
    return sorted(found, key=lambda view: view.cost)[:most]


def _bodies(proposal: Proposal) -> tuple[Expr, ...]:
    return proposal.cells if isinstance(proposal, Pattern) else (proposal.expr,)


def each(derive: Callable[[View], Iterable[View]], sources: Iterable[View]) -> list[View]:
    """All the views that `derive` makes from the sources."""
    return [view for source in sources for view in derive(source)]
