"""`inverse(xs, ys)`: both lists are permutations of their positions, and `xs[i] == j` just when
`ys[j] == i`."""

from __future__ import annotations

import numpy as np

from modelgen.ir.globals.all_different import ALL_DIFFERENT
from modelgen.ir.globals.definition import Argument, Exprs, Global, Helpers, Words
from modelgen.ir.globals.parts import all_of, are_positions, as_positions, is_position, op, pairs
from modelgen.ir.model import Bools, Ints
from modelgen.ir.nodes import (
    Const,
    Each,
    Expr,
    Generator,
    Index,
    Items,
    Loop,
    Op,
    Vector,
    transform,
)


def _holds(xs: Ints, ys: Ints) -> Bools:
    length = xs.shape[1]
    back = np.take_along_axis(ys, as_positions(xs, length), axis=1)
    result: Bools = are_positions(xs, length) & (back == np.arange(length)[:, None]).all(axis=1)
    return result


def _decompose(helpers: Helpers, xs: Exprs, ys: Exprs) -> Expr:
    """The channel alone would do. With all-different, solvers also see the pigeonholes."""
    length = len(xs)
    places = [(i, i) for i in range(length)]
    places += [place for i, j in pairs(range(length)) for place in ((i, j), (j, i))]
    inside = (is_position(helpers, x, length) for x in (*xs, *ys))
    channel = (op("eq", op("eq", xs[i], j), op("eq", ys[j], i)) for i, j in places)
    return all_of((*inside, *[ALL_DIFFERENT(Items(tuple(xs)))] * (length > 1), *channel))


def _claim(words: Words, xs: Vector, ys: Vector) -> str:
    match xs, ys:
        case Each(x, Generator((Loop(i, Const(0)),), ())), Each(
            y, Generator((Loop(j, Const(0)) as loop,), ())
        ):
            other = j if j != i else "j" if i != "j" else "i"
            y = transform(y, lambda node: Index(other) if node == Index(j) else node)
            over = Generator((*xs.over.loops, Loop(other, loop.start, loop.stop)))
            each = words.loops(over, Items((x, y)), each=True)
            there, back = (words.claim(_points(a, to)) for a, to in ((x, other), (y, i)))
            return f"for {each}, {there} just when {back}, so that they pair off"
    return f"the permutations {words.items(xs)} and {words.items(ys)} undo each other"


def _points(item: Expr, index: str) -> Expr:
    """`item == index`, with the user's cell alone on its side."""
    match item:
        case Op("sub", (cell, Const() as first)):
            return op("eq", cell, op("add", Index(index), first))
    return op("eq", item, Index(index))


INVERSE = Global(
    "inverse",
    (Argument("xs"), Argument("ys")),
    holds=_holds,
    decompose=_decompose,
    claim=_claim,
    draw=lambda draw: draw.lists("number", "number"),
)
