"""The smallest and largest value of a group, and the gap between them."""

from __future__ import annotations

from collections.abc import Iterator

from modelgen.ir.build import minus
from modelgen.ir.nodes import Call
from modelgen.learn.rules import dataviews, groupings
from modelgen.learn.rules.datagroups import data_groups
from modelgen.learn.rules.grammar import Grammar, Proposal, Quantity, each


def propose(grammar: Grammar) -> Iterator[Proposal]:
    ends = each(lambda view: dataviews.shifted(grammar.words, view), grammar.arrays)
    for view in grammar.values + ends:
        if view.sort != "number":
            continue
        for group in (*groupings.slices(view), *data_groups(grammar.words, view)):
            items, scope = (group.items(view.at),), view.context + group.outer
            low, high, cost = Call("min", items), Call("max", items), view.cost + group.cost
            yield Quantity(high, scope, cost + 4)
            yield Quantity(low, scope, cost + 4)
            yield Quantity(minus(high, low), scope, cost + 6)
