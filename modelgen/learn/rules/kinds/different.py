"""Groups whose values all differ, are all equal, are not all equal, or are few."""

from __future__ import annotations

from collections.abc import Iterator

from modelgen.ir.nodes import Call, Op
from modelgen.learn.rules import dataviews, groupings, views
from modelgen.learn.rules.datagroups import data_groups
from modelgen.learn.rules.grammar import Grammar, Proposal, Quantity, Statement, each


def propose(grammar: Grammar) -> Iterator[Proposal]:
    pairs = [view for pair in grammar.couples for view in views.zipped(*pair)]
    for view in grammar.values + pairs:
        for group in (*grammar.groups(view, 0), *(() if view.cost else groupings.triples(view))):
            items, scope = (group.items(view.at),), view.context + group.outer
            cost = view.cost + group.cost
            if view.sort != "flag":
                yield Statement(Call("all_different", items), scope, cost)
                yield Quantity(Call("distinct", items), scope, cost + 3 + cost / 2)
            yield Statement(Call("all_equal", items), scope, cost + 3)
            if not group.inner.loops or cost < 5:
                yield Statement(Op("not", (Call("all_equal", items),)), scope, cost + 2)
    lines = each(views.sloped, grammar.whole)
    lines += each(lambda view: dataviews.shifted(grammar.words, view), grammar.whole)
    lines += [view for pair in grammar.couples for view in views.joined(*pair)]
    for view in lines:
        for group in (*groupings.slices(view), *data_groups(grammar.words, view)):
            different = Call("all_different", (group.items(view.at),))
            yield Statement(different, view.context + group.outer, view.cost + group.cost)
