import numpy as np
import pytest

from modelgen.ir.space import Space
from modelgen.verify.moves import edits, moves, uniform

SHAPES = [{"a": (4, 15)}, {"a": (3, 4, 2), "b": (3, 4, 2)}, {"a": (6,), "b": (6,)}]


@pytest.mark.parametrize("shapes", SHAPES)
@pytest.mark.parametrize("times", [1, 9])
def test_edits_are_what_a_move_does_to_copies(shapes, times):
    cells = sum(int(np.prod(shape)) for shape in shapes.values())
    space = Space({}, shapes, np.zeros(cells, int), np.full(cells, 4))
    x = uniform(space, 5, np.random.default_rng(0))
    for move in moves(space):
        before, moved = x.repeat(times, axis=0), x.repeat(times, axis=0)
        move(moved, np.random.default_rng(1))
        made = edits(move, x, times, np.random.default_rng(1))
        assert len(made.cells) == np.count_nonzero(moved != before)
        before[made.moves, made.cells] = made.values
        assert np.array_equal(before, moved)


def test_some_move_keeps_two_arrays_inverse():
    space = Space({}, {"a": (9,), "b": (9,)}, np.zeros(18, int), np.full(18, 8))
    rng = np.random.default_rng(0)
    orders = rng.permuted(np.tile(np.arange(9), (30, 1)), axis=1)
    before = np.hstack([orders, orders.argsort(axis=1)])

    def keeps(move):
        move(x := before.copy(), rng)
        return (x[:, :9].argsort(axis=1) == x[:, 9:]).all() and (x != before).any(axis=1).all()

    assert any(map(keeps, moves(space)))
