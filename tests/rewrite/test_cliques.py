from itertools import combinations

import numpy as np
import pytest

from modelgen.ir.nodes import Call, Op, Ref
from modelgen.rewrite.cliques import cover, different_rule, maximal_cliques


def edges_of(groups):
    return {edge for group in groups for edge in combinations(group, 2)}


def sudoku_groups(regions):
    cells = np.random.default_rng(0).permutation(regions.size).reshape(regions.shape)
    boxes = [cells[regions == k] for k in range(len(regions))]
    return sorted(tuple(sorted(group.tolist())) for group in [*cells, *cells.T, *boxes])


@pytest.mark.parametrize("side", [2, 3, 5])
def test_sudoku_is_its_rows_columns_and_boxes(side):
    row, column = np.indices((side**2, side**2))
    groups = sudoku_groups(row // side * side + column // side)
    assert cover(edges_of(groups)) == groups


def test_jigsaw_sudoku_is_its_27_groups():
    row, column = np.indices((9, 9))
    groups = sudoku_groups((row + column % 3) % 9 // 3 * 3 + column // 3)
    assert cover(edges_of(groups)) == groups


@pytest.mark.parametrize(("cells", "density"), [(0, 0), (30, 0.1), (30, 0.5), (70, 0.9)])
def test_a_cover_has_exactly_the_edges(cells, density):
    rng = np.random.default_rng(cells)
    edges = {edge for edge in combinations(range(cells), 2) if rng.random() < density}
    assert edges_of(cover(edges)) == edges


def test_given_cliques_are_kept():
    assert cover(combinations(range(4), 2), first=[(0, 1)]) == [(0, 1, 2, 3), (0, 1)]


def test_maximal_cliques_of_a_square_with_one_diagonal():
    assert maximal_cliques([(0, 1), (1, 2), (2, 3), (3, 0), (0, 2)]) == [(0, 1, 2), (0, 2, 3)]


def test_a_pair_is_written_as_not_equal():
    cells = [Ref(name) for name in "abc"]
    assert different_rule((0, 2), cells).expr == Op("ne", (cells[0], cells[2]))
    assert isinstance(different_rule((0, 1, 2), cells).expr, Call)
