"""Find the rules that fix how often each of several values occurs in one list."""

from __future__ import annotations

from dataclasses import dataclass

from modelgen.backend.listing import Listing
from modelgen.ir.model import Rule
from modelgen.ir.nodes import Call, Const, Each, Generator, Index, Node, Op, Ref, walk


@dataclass(frozen=True)
class Cardinality:
    """For each tuple of `over`, the arguments of `global_cardinality`."""

    over: Generator
    cells: Each
    values: Each
    counts: Each


def cardinality(listing: Listing, rule: Rule) -> Cardinality | None:
    """One global for `sum(x[i] == v for i ...) == c[v] for v ...`, if the rule has that form."""
    match rule.expr:
        case Op("eq", (Call("sum", (Each(Op("eq", (Ref() as cell, value)), inner),)), count)):
            pass
        case _:
            return None
    match value:
        case Index(name) | Op("add" | "sub", (Index(name), Const())):
            own = tuple(loop for loop in rule.over.loops if loop.name == name)
        case _:
            return None
    over = Generator(tuple(loop for loop in rule.over.loops if loop not in own), rule.over.where)
    cells, survey = Each(cell, inner), listing.survey
    hidden = any(loop.name == name for loop in inner.loops)
    if len(own) != 1 or hidden or _uses(name, over, cells) or listing.varies(count):
        return None
    if not listing.varies(cell) or not survey.shortest(cells) or survey.lowest(count) < 0:
        return None
    # Gecode needs a value to count, and the limits must not depend on the other loops.
    if any(isinstance(node, Index) for node in walk(own[0])) or any(
        p.constant(own[0].stop) - p.constant(own[0].start) < 2 for p in listing.problems
    ):
        return None
    return Cardinality(over, cells, Each(value, Generator(own)), Each(count, Generator(own)))


def _uses(index: str, *nodes: Node) -> bool:
    return any(part == Index(index) for node in nodes for part in walk(node))
