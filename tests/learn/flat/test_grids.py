import itertools

import numpy as np
import pytest

from benchmarks.inputs import rosters
from modelgen.ir import evaluate
from modelgen.ir.nodes import names
from modelgen.ir.problem import Problem
from modelgen.learn.flat.grids import from_lines, likely_shapes
from modelgen.learn.flat.learner import add_residual_rules, learn_flat, learn_ground
from modelgen.learn.rules.learner import learn_rules

ROW, COLUMN = np.indices((6, 6))
BOXES = ROW // 2 * 2 + COLUMN // 3
JIGSAW = np.array(
    [[*map(int, row)] for row in ["000111", "002111", "022333", "222333", "444555", "444555"]]
)


def lines_of(cells, regions=None):
    extra = [] if regions is None else [cells[regions == k] for k in range(regions.max() + 1)]
    return [tuple(sorted(line.tolist())) for line in [*cells, *cells.T, *extra]]


def keep_regions(rows, regions):
    return [all(len({*row[regions.ravel() == k]}) == 6 for k in range(6)) for row in rows]


def accepts(model, rows):
    """The verdicts on rows whose columns are c0, c1 and so on."""
    columns = [name for v in model.variables for name in v.columns or [v.name]]
    return evaluate.valid(Problem(model), rows[:, [int(name[1:]) for name in columns]])


def test_shuffled_sudoku_gets_its_grid_back(flat):
    row, column = np.indices((4, 4))
    order = flat.rng.permutation(16)
    rows = np.unique(flat.squares(row // 2 * 2 + column // 2, 80), axis=0)
    model = learn_flat(flat.dataset(rows[:, order]))
    assert Problem(model).shapes == {"c": (4, 4)}
    assert len(model.enforced) == 3
    latin = np.unique(flat.squares(row, 5000), axis=0)
    assert (len(latin), accepts(model, latin[:, order]).sum()) == (576, 288)


def test_ground_sudoku_is_its_rows_columns_and_boxes(flat):
    order = flat.rng.permutation(36)
    dataset = flat.dataset(flat.squares(BOXES, 100)[:, order], names=[f"c{k}" for k in order])
    found = [tuple(sorted(int(n[1:]) for n in names(r.expr))) for r in learn_ground(dataset).rules]
    assert sorted(found) == sorted(lines_of(np.arange(36).reshape(6, 6), BOXES))


def test_shuffled_jigsaw_is_its_groups_though_it_has_twin_cells(flat):
    order, rows = flat.rng.permutation(36), flat.squares(JIGSAW, 150)
    assert (rows[:, 8] == rows[:, 12]).all()
    model = learn_flat(flat.dataset(rows[:100, order]))
    assert [rule.expr.function for rule in model.rules] == ["all_different"] * 18
    swapped = rows.reshape(-1, 6, 6)[:, [1, 0, 2, 3, 4, 5]].reshape(-1, 36)
    others = np.concatenate([rows, swapped, flat.squares(BOXES, 100)])
    assert accepts(model, others[:, order]).tolist() == keep_regions(others, JIGSAW)


def test_queens_in_column_order_are_a_sequence(flat):
    every = np.array(list(itertools.permutations(range(8))))
    safe = np.all([np.diff(np.sort(every + s * np.arange(8))).all(axis=1) for s in (1, -1)], axis=0)
    model = learn_flat(flat.dataset(every[safe]))
    assert len(model.enforced) == 3
    assert (accepts(model, every) == safe).all()


def test_a_column_beside_the_grid_stays_a_scalar(flat):
    squares = flat.squares(np.indices((5, 5))[0], 60)
    model = learn_flat(flat.dataset(np.column_stack([flat.rng.integers(500, size=60), squares])))
    assert Problem(model).shapes == {"c": (5, 5), "c0": ()}
    assert len(model.enforced) == 2


@pytest.mark.parametrize("skewed", [False, True])
def test_independent_columns_have_no_grid(flat, skewed):
    shares = flat.rng.uniform(0.1, 0.9, 12) if skewed else 0.5
    model = learn_flat(flat.dataset(flat.rng.binomial(3, shares, (80, 12))))
    assert (len(model.variables), model.rules) == (12, ())


@pytest.mark.parametrize("shape", [(6, 10), (10, 6), (4, 3, 5), (40, 365)])
def test_the_shape_shows_in_the_lines(flat, shape):
    count = 8 if max(shape) > 99 else 150

    def permuted(axis):
        return flat.rng.permuted(np.indices((count, *shape))[axis + 1] % 3, axis=axis + 1)

    rows = sum(permuted(axis) for axis in range(len(shape))).reshape(count, -1)
    assert likely_shapes(rows)[0] == shape


def test_boxes_bring_their_lines_together(flat):
    cells = flat.rng.permutation(36).reshape(6, 6)
    grid = from_lines(lines_of(cells, BOXES), np.arange(36))
    assert set(lines_of(cells, BOXES)) in [set(lines_of(g, BOXES)) for g in (grid, grid.T)]


def test_diagonals_order_the_lines(flat):
    def diagonals(grid):
        return {tuple(sorted(g.diagonal().tolist())) for g in (grid, grid[::-1])}

    cells = flat.rng.permutation(25).reshape(5, 5)
    grid = from_lines([*lines_of(cells), *diagonals(cells)], np.arange(25))
    assert diagonals(grid) == diagonals(cells)


def test_regions_with_no_data_are_left_over(flat):
    regions = JIGSAW
    dataset = flat.shaped(flat.squares(regions, 60).reshape(-1, 6, 6), 1, 6)
    model = add_residual_rules(learn_rules(dataset), dataset)
    rows = np.concatenate([flat.squares(each, 50) for each in (regions, BOXES, ROW)])
    assert evaluate.valid(Problem(model), rows).tolist() == keep_regions(rows, regions)


def test_a_slice_that_never_takes_a_value_is_left_over(flat):
    grids = flat.rng.integers(4, size=(30, 8, 7))
    grids[:, 2] = flat.rng.integers(3, size=(30, 7))
    grids[:, 5, 5] = 1
    model = learn_ground(flat.shaped(grids, 0, 3))
    assert flat.texts(model) == {"x[2, i1] != 3 for i1 in range(7)", "x[5, 5] == 1"}


def test_explained_rules_do_not_come_back(flat):
    dataset = flat.shaped(flat.squares(np.indices((5, 5))[0], 200).reshape(-1, 5, 5), 1, 5)
    model = learn_rules(dataset)
    assert add_residual_rules(model, dataset).rules == model.rules


def test_a_ground_model_has_its_sizes_and_data_built_in(flat):
    prices = np.array([4, 9, 2, 7, 5])
    orders = np.array([flat.rng.permutation(5) for _ in range(40)])
    dataset = flat.shaped(orders, 0, 4, objective=orders @ prices, data={"price": prices})
    model = learn_ground(dataset)
    assert [(p.name, p.source) for p in model.parameters] == [("price", None)]
    assert flat.texts(model) == {"all_different(x[i] for i in range(5))"}
    assert (evaluate.objective(Problem(model), orders) == orders @ prices).all()


def test_a_gap_in_one_cell_does_not_come_back_as_a_rule_on_the_rest_of_its_line(flat):
    day = np.array([0, 0, 0, 0, 1, 1, 1, 2, 2, 3])
    grids = flat.rng.permuted(np.tile(day[:, None], (90, 1, 7)), axis=1)
    dataset = flat.shaped(grids[grids[:, 0, 4] != 3][:50], 0, 3)
    model = add_residual_rules(learn_rules(dataset), dataset)
    assert evaluate.valid(Problem(model), grids.reshape(90, -1)).all()


def test_shuffled_marks_of_a_ruler_are_put_in_order(flat):
    marks = np.sort(flat.rng.integers(25, size=(6000, 5)))
    first, second = np.triu_indices(5, 1)
    lengths = np.sort(marks[:, second] - marks[:, first])
    golomb = np.diff(lengths, prepend=0).all(axis=1)
    order = [3, 0, 4, 2, 1]
    model = learn_flat(flat.dataset(marks[golomb][:150, order]))
    assert len(model.enforced) == 2
    assert (accepts(model, marks[:, order]) == golomb).all()


def test_related_columns_in_no_order_are_no_grid(flat):
    every = np.array(list(itertools.permutations(range(8))))
    rows = every[(abs(np.diff(every)) > 1).all(axis=1)][::23, [5, 0, 7, 2, 4, 1, 3, 6]]
    assert len(learn_flat(flat.dataset(rows)).variables) == 8


def test_a_faint_rhythm_does_not_cut_up_the_days_of_a_roster(flat):
    assert likely_shapes(rosters(8, 100, 120, flat.rng).reshape(8, -1))[0] == (100, 120)
