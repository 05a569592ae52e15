"""`diffn(xs, ys, widths, heights)`: any two rectangles are apart along one axis or the other, in
the sense of `no_overlap`. Rectangle i has its least corner at `(xs[i], ys[i])`."""

from __future__ import annotations

import numpy as np

from modelgen.ir.globals.definition import Argument, Exprs, Facts, Global, Helpers, Words
from modelgen.ir.globals.no_overlap import apart, clear_of
from modelgen.ir.globals.parts import added, all_of, bodies, op, pairs
from modelgen.ir.model import Bools, Ints
from modelgen.ir.nodes import Expr, Vector


def _holds(xs: Ints, ys: Ints, widths: Ints, heights: Ints) -> Bools:
    rights, tops = added(xs, widths), added(ys, heights)
    good = np.ones(np.broadcast_shapes(rights.shape, tops.shape)[::2], bool)
    for box in range(1, xs.shape[1]):
        good &= (clear_of(box, xs, rights) | clear_of(box, ys, tops)).all(axis=1)
    return good


def _decompose(_: Helpers, xs: Exprs, ys: Exprs, widths: Exprs, heights: Exprs) -> Expr:
    boxes = zip(zip(xs, widths, strict=True), zip(ys, heights, strict=True), strict=True)
    return all_of(op("or", apart(a[0], b[0]), apart(a[1], b[1])) for a, b in pairs(boxes))


def _claim(words: Words, *lists: Vector) -> str:
    boxes, (x, y, width, height) = bodies(words, "boxes", *lists)
    return (
        f"no two {boxes} overlap, as rectangles of {width} by {height} with a corner at ({x}, {y})"
    )


def _standard(facts: Facts, _xs: Vector, _ys: Vector, widths: Vector, heights: Vector) -> bool:
    """Solvers differ on whether a rectangle of no area may lie within another."""
    return facts.lowest(widths) > 0 and facts.lowest(heights) > 0


DIFFN = Global(
    "diffn",
    (Argument("xs"), Argument("ys"), Argument("widths"), Argument("heights")),
    holds=_holds,
    decompose=_decompose,
    claim=_claim,
    standard=_standard,
    draw=lambda draw: draw.lists("number", "number", "amount", "amount"),
)
