"""Expressions on graphs whose edges variables choose: the edges at a node, and connectedness.

The learner writes its rules with these, and the report recognises the rules by them. `connected`
is about nodes, so each edge becomes a node between its two ends, and an end counts as chosen
where a chosen edge touches it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from modelgen.ir.build import minus, plus, times
from modelgen.ir.globals import GLOBALS
from modelgen.ir.globals.parts import op
from modelgen.ir.nodes import ZERO, Call, Const, Each, Expr, Generator, Index, Items, Loop

Cells: TypeAlias = Callable[[tuple[Expr, ...]], Expr]
"""The expression at some indices of an array."""

# No user's name has a `#`, so these hide no index of the caller's.
_EDGE, _OTHER, _END = Index("e#edge"), Index("k#other end"), Index("s#end")
_ROW, _COLUMN, _PART = Index("p#row"), Index("q#column"), Index("p#part")
_TWO = Const(2)


def _loop(index: Index, stop: Expr) -> Loop:
    return Loop(index.name, ZERO, stop)


def _either_end(first: Expr, second: Expr) -> Expr:
    """`first` or `second`, as `_END` is 0 or 1."""
    return plus(times(op("sub", 1, _END), first), times(_END, second))


@dataclass(frozen=True)
class Lattice:
    """Nodes in rows and columns. `across[i, j]` joins the node (i, j) to (i, j + 1), and
    `down[i, j]` joins it to (i + 1, j)."""

    rows: Expr
    columns: Expr
    across: Cells
    down: Cells

    @property
    def shape(self) -> tuple[Expr, ...]:
        """How many nodes there are along each axis."""
        return self.rows, self.columns

    def at_node(self, at: tuple[Expr, ...]) -> Expr:
        """The sum of the edges that meet at a node."""
        row, column = at
        left, up = (Call("max", (Items((minus(place, 1), ZERO)),)) for place in (column, row))
        across = Each(self.across((row, _EDGE)), _edges(left, column, self.columns))
        down = Each(self.down((_EDGE, column)), _edges(up, row, self.rows))
        return op("add", Call("sum", (across,)), Call("sum", (down,)))

    def round_face(self, at: tuple[Expr, ...]) -> Expr:
        """The sum of the four sides of the face whose top left corner is a node."""
        row, column = at
        bottom, right = self.across((plus(row, 1), column)), self.down((row, plus(column, 1)))
        return Call("sum", (Items((self.across(at), bottom, self.down(at), right)),))

    def connected(self) -> Expr:
        """Whether the chosen edges hang together, as a picture at twice the scale."""

        def touching(line: Index, place: Index, nodes: Expr) -> Generator:
            # Division truncates, so the first edge at place 0 is 0.
            near = _edges(op("div", minus(place, 1), 2), op("div", place, 2), nodes)
            return Generator(near.loops, (op("eq", op("mod", line, 2), 0),))

        row, column = op("div", _ROW, 2), op("div", _COLUMN, 2)
        across = Each(self.across((row, _EDGE)), touching(_ROW, _COLUMN, self.columns))
        down = Each(self.down((_EDGE, column)), touching(_COLUMN, _ROW, self.rows))
        drawn = op("or", Call("any", (across,)), Call("any", (down,)))
        height, width = _doubled(self.rows), _doubled(self.columns)
        picture = Each(drawn, Generator((_loop(_ROW, height), _loop(_COLUMN, width))))
        return GLOBALS["connected_grid"](picture, width)


def _edges(first: Expr, last: Expr, nodes: Expr) -> Generator:
    """The edges from `first` to `last` of a line of so many nodes, or to its end."""
    stop = Call("min", (Items((plus(last, 1), minus(nodes, 1))),))
    return Generator((Loop(_EDGE.name, first, stop),))


def _doubled(nodes: Expr) -> Expr:
    """How many nodes and edges a line has."""
    return plus(nodes, minus(nodes, 1))


@dataclass(frozen=True)
class EdgeMatrix:
    """`chosen[i, j]` is an edge between two different nodes, whichever way round."""

    nodes: Expr
    chosen: Cells

    @property
    def shape(self) -> tuple[Expr, ...]:
        """The nodes have one axis."""
        return (self.nodes,)

    def _joined(self, node: Expr, *tests: Expr) -> Each:
        either_way = op("or", self.chosen((node, _OTHER)), self.chosen((_OTHER, node)))
        others = Generator((_loop(_OTHER, self.nodes),), (*tests, op("ne", _OTHER, node)))
        return Each(either_way, others)

    def at_node(self, at: tuple[Expr, ...]) -> Expr:
        """The number of other nodes that a node is joined to."""
        return Call("sum", (self._joined(*at),))

    def connected(self) -> Expr:
        """Whether the chosen edges hang together. The diagonal stands for the nodes."""
        cells = _loop(_ROW, self.nodes), _loop(_COLUMN, self.nodes)
        touched = Call("any", (self._joined(_ROW, op("eq", _ROW, _COLUMN)),))
        chosen = op("and", op("ne", _ROW, _COLUMN), self.chosen((_ROW, _COLUMN)))
        parts = Each(op("or", chosen, touched), Generator(cells))
        ends = Generator((*cells, _loop(_END, _TWO)))
        edge = plus(times(_ROW, self.nodes), _COLUMN)
        node = times(_either_end(_ROW, _COLUMN), plus(self.nodes, 1))
        return GLOBALS["connected"](parts, Each(edge, ends), Each(node, ends))


@dataclass(frozen=True)
class EdgeList:
    """`chosen[e]` is an edge between the nodes `source[e]` and `target[e]`."""

    nodes: Expr
    edges: Expr
    source: Cells
    target: Cells
    chosen: Cells

    @property
    def shape(self) -> tuple[Expr, ...]:
        """The nodes have one axis."""
        return (self.nodes,)

    def _where(self, test: Expr) -> Each:
        return Each(self.chosen((_EDGE,)), Generator((_loop(_EDGE, self.edges),), (test,)))

    def _ends_at(self, node: Expr) -> Expr:
        return op("or", *(op("eq", end((_EDGE,)), node) for end in (self.source, self.target)))

    def at_node(self, at: tuple[Expr, ...]) -> Expr:
        """The sum of the edges that meet at a node."""
        return Call("sum", (self._where(self._ends_at(*at)),))

    def connected(self) -> Expr:
        """Whether the chosen edges hang together. They are numbered on from the nodes."""
        edge = op("add", _EDGE, self.nodes)
        touched = Call("any", (self._where(op("or", self._ends_at(_PART), op("eq", edge, _PART))),))
        parts = Each(touched, Generator((_loop(_PART, plus(self.nodes, self.edges)),)))
        ends = Generator((_loop(_EDGE, self.edges), _loop(_END, _TWO)))
        node = _either_end(self.source((_EDGE,)), self.target((_EDGE,)))
        return GLOBALS["connected"](parts, Each(edge, ends), Each(node, ends))


Edges: TypeAlias = Lattice | EdgeMatrix | EdgeList


def one_loop(edges: Edges) -> Expr:
    """Whether the chosen edges make a single loop, or there are none."""
    node = (_ROW, _COLUMN)[: len(edges.shape)]
    none_or_two = op("eq", op("abs", op("sub", edges.at_node(node), 1)), 1)
    everywhere = Each(none_or_two, Generator(tuple(map(_loop, node, edges.shape))))
    return op("and", Call("all", (everywhere,)), edges.connected())
