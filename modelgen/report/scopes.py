"""The cells that one index tuple of a rule, or one item of its list, looks at."""

from __future__ import annotations

from collections.abc import Iterator

from modelgen.ir.ground import ground
from modelgen.ir.nodes import Cell, Const, Element, Expr, Index, Node, children, transform
from modelgen.ir.problem import Problem
from modelgen.ir.space import Tuples


def scope(problem: Problem, expr: Expr, tuples: Tuples, number: int) -> tuple[int, ...]:
    """The flat positions in `expr` at the `number`th of the tuples."""

    def fix(part: Expr) -> Expr:
        if isinstance(part, Index) and part.name in tuples.indices:
            return Const(int(tuples.indices[part.name][number]))
        return part

    return tuple(dict.fromkeys(_cells(ground(problem, transform(expr, fix))[0])))


def _cells(node: Node) -> Iterator[int]:
    if isinstance(node, Cell):
        yield node.position
    # A look-up could reach any cell of its array: the cell that chooses is the one to name.
    for child in (node.index,) if isinstance(node, Element) else children(node):
        yield from _cells(child)
