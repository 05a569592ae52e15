"""Substitution puts an expression in place of a free index, and no loop captures it."""

import itertools

import numpy as np
import pytest

from modelgen.ir import evaluate
from modelgen.ir.build import model_from_text, plus, times
from modelgen.ir.nodes import ZERO, Call, Const, Each, Generator, Index, Loop, Op, Ref
from modelgen.ir.problem import Problem
from modelgen.learn.features.feature import substituted

SIZE = 3
FREE = ("i", "j", "j^")
"""The last is what a loop called `j` would first be renamed to."""
I, J, HAT = map(Index, FREE)  # noqa: E741
PROBLEM = Problem(model_from_text({"x": ([SIZE] * 3, 0, 99)}))
ROWS = np.random.default_rng(0).integers(100, size=(4, SIZE**3))


def loop(index, stop=None):
    return Loop(index.name, ZERO, stop or Const(SIZE))


def total(body, *loops, where=()):
    return Call("sum", (Each(body, Generator(loops, where)),))


def x(*indices):
    return Ref("x", indices)


def values(expr):
    """[examples, i, j, j^]."""
    over = Generator(tuple(map(loop, (I, J, HAT))))
    return evaluate.evaluate(PROBLEM, expr, ROWS, over).reshape(-1, SIZE, SIZE, SIZE)


EXPRESSIONS = {
    "a cell": x(I, J, HAT),
    "in a loop": total(x(I, J, J), loop(J)),
    "in a loop's bound": total(x(J, J, ZERO), loop(J, plus(I, 1))),
    "in a loop's test": total(x(J, J, ZERO), loop(J), where=(Op("ne", (I, J)),)),
    "both free and bound": plus(x(I, J, J), total(x(I, J, I), loop(I))),
    "in nested loops": total(times(x(I, J, J), total(x(I, J, HAT), loop(HAT))), loop(J)),
    "beside a free index with the new name": total(x(I, J, HAT), loop(J)),
    "beside a loop with the new name": total(x(I, J, HAT), loop(J), loop(HAT, plus(J, 1))),
}


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_substituting_is_evaluating_at_the_new_indices(name):
    expr, grid = EXPRESSIONS[name], np.indices((SIZE,) * 3)
    before = values(expr)
    for sources in itertools.product(range(3), repeat=3):
        places = {FREE[k]: Index(FREE[source]) for k, source in enumerate(sources) if k != source}
        expected = before[:, *grid[list(sources)]]
        assert np.array_equal(values(substituted(expr, places)), expected), places


def test_a_loop_keeps_its_name_unless_it_is_in_the_way():
    expr = total(x(I, J, J), loop(J))
    assert substituted(expr, {"i": Const(2)}) == total(x(Const(2), J, J), loop(J))


def test_offsets_are_folded():
    assert substituted(x(plus(I, 1), J, J), {"i": plus(J, -1)}) == x(J, J, J)
