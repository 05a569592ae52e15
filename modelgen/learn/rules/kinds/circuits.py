"""Lines of successors that make one round trip."""

from __future__ import annotations

from collections.abc import Iterator

from modelgen.ir.build import minus
from modelgen.ir.nodes import Call, Each
from modelgen.learn.rules.grammar import Grammar, Proposal, Statement
from modelgen.learn.rules.scope import loops, others, placed


def propose(grammar: Grammar) -> Iterator[Proposal]:
    for view in grammar.whole:
        for axis, span in enumerate(view.spans):
            if view.values and view.values.sizes == span.sizes:
                successor = minus(view.at(placed(view.spans)), view.values.start)
                circuit = Call("circuit", (Each(successor, span.loop().generator),))
                yield Statement(circuit, loops(others(view.spans, axis)), view.cost + 1)
