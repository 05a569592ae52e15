"""`element(items, index, value)`: `index` is a position in `items`, and that item is `value`.

It serves for a list that is no array. A look-up in an array is a `Ref` with a variable index.
"""

from __future__ import annotations

import numpy as np

from modelgen.ir.globals.definition import Argument, Exprs, Global, Helpers, Words
from modelgen.ir.globals.parts import all_of, as_position, is_position, op
from modelgen.ir.model import Bools, Ints
from modelgen.ir.nodes import ZERO, Const, Element, Expr, Items, Vector


def _holds(items: Ints, index: Ints, value: Ints) -> Bools:
    chosen = index[:, None] == np.arange(items.shape[1])[:, None]
    return np.asarray((chosen & (items == value[:, None])).any(axis=1))


def _decompose(helpers: Helpers, items: Exprs, index: Expr, value: Expr) -> Expr:
    if isinstance(index, Const):
        return op("eq", items[index.value], value) if 0 <= index.value < len(items) else ZERO
    if not items:
        return ZERO
    chosen = Element(Items(tuple(items)), as_position(helpers, index, len(items)))
    return all_of((is_position(helpers, index, len(items)), op("eq", chosen, value)))


def _claim(words: Words, items: Vector, index: Expr, value: Expr) -> str:
    place = f"at position {words.number(index)}, from 0"
    return f"the item of ({words.items(items)}) {place}, is {words.number(value)}"


ELEMENT = Global(
    "element",
    (Argument("items"), Argument("index", per=""), Argument("value", per="")),
    holds=_holds,
    decompose=_decompose,
    claim=_claim,
    draw=lambda draw: (*draw.lists("number"), draw.item("number"), draw.item("number")),
)
