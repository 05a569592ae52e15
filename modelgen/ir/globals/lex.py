"""`lex_less(xs, ys)` and `lex_lesseq(xs, ys)`: dictionary order, on two lists of one length."""

from __future__ import annotations

from functools import partial

import numpy as np

from modelgen.ir.globals.definition import Argument, Exprs, Global, Helpers, Words
from modelgen.ir.globals.parts import all_of, op
from modelgen.ir.model import Bools, Ints
from modelgen.ir.nodes import ONE, Const, Expr, Function, Op, Vector


def _holds(xs: Ints, ys: Ints, *, strict: bool) -> Bools:
    if not xs.shape[1]:
        return np.full((len(xs), 1), not strict)
    differ = xs != ys
    less: Bools = np.take_along_axis(xs < ys, differ.argmax(axis=1)[:, None], axis=1)[:, 0]
    return less if strict else less | ~differ.any(axis=1)


def _decompose(_: Helpers, xs: Exprs, ys: Exprs, *, strict: bool) -> Expr:
    """A chain whose tests share their links, so a reader must take them in order."""
    tests: list[Expr] = []
    tied: Expr = ONE
    for place, pair in enumerate(zip(xs, ys, strict=True), 1):
        test = Op("lt" if strict and place == len(xs) else "le", pair)
        # `le` is an implication that nothing unrolls into one long disjunction.
        tests.append(op("le", tied, test) if tests else test)
        tied = op("and", tied, Op("eq", pair)) if place > 1 else Op("eq", pair)
    return all_of(tests) if tests else Const(int(not strict))


def _claim(words: Words, xs: Vector, ys: Vector, *, strict: bool) -> str:
    how = "before" if strict else "no later than"
    return f"in dictionary order, {words.items(xs)} comes {how} {words.items(ys)}"


def _order(name: Function, *, strict: bool) -> Global:
    return Global(
        name,
        (Argument("xs"), Argument("ys")),
        holds=partial(_holds, strict=strict),
        decompose=partial(_decompose, strict=strict),
        claim=partial(_claim, strict=strict),
        draw=lambda draw: draw.lists("number", "number"),
    )


LEX_LESS = _order("lex_less", strict=True)
LEX_LESSEQ = _order("lex_lesseq", strict=False)
