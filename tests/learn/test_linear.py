import numpy as np
import pytest

from modelgen.learn.linear import whole_weights


@pytest.mark.parametrize("seed", range(10))
def test_planted_weights_are_found(seed):
    rng = np.random.default_rng(seed)
    terms = rng.integers(10 ** (seed % 5 + 1), size=(30, 8)) + 10**seed
    weights = rng.integers(-50, 50, 8)
    assert whole_weights(terms, terms @ weights - 4) == (tuple(weights), -4)


def test_a_term_that_follows_from_earlier_ones_gets_no_weight():
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(5), (40, 1)), axis=1)
    assert whole_weights(orders, orders @ [4, 9, 2, 7, 5]) == ((-1, 4, -3, 2, 0), 50)


def test_only_an_exact_and_whole_fit_counts():
    terms = 2 * np.random.default_rng(0).integers(9, size=(30, 2))
    assert whole_weights(terms, terms.sum(axis=1) // 2) is None
    assert whole_weights(terms, terms.sum(axis=1) + 0.5) is None
    assert whole_weights(terms, terms.sum(axis=1) + (np.arange(30) == 7)) is None


def test_a_fit_needs_different_rows_to_spare():
    terms = np.array([[0, 1], [1, 0], [2, 2], [3, 1], [1, 4]] * 9)
    assert whole_weights(terms, terms @ [1, 2]) is None
    assert whole_weights(terms, terms @ [1, 2], checks=2) == ((1, 2), 0)
    assert whole_weights(terms[:0], terms[:0, 0]) is None
