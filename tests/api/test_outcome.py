import numpy as np

from modelgen import Model


def test_a_result_is_false_when_it_is_not_ok_and_a_model_is_true(latin):
    model, square = Model.load(latin), np.array([[[1, 2, 3], [2, 3, 1], [3, 1, 2]]])
    assert model and model.drop("r1", "r2", "r3")
    assert model.check(square) and model.solve() and model.count(backend="cnf")
    assert not model.check(np.ones_like(square))
    assert not model.solve(np.ones_like(square))
