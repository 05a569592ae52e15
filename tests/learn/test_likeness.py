from itertools import permutations

import numpy as np
import pytest

from modelgen.learn.likeness import worth


@pytest.mark.parametrize("seed", range(10))
def test_independent_rows_count_in_full(seed):
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet([0.5] * 4, 60)
    assert worth(np.array([rng.choice(4, 300, p=p) for p in shares]).T) == 1
    assert worth(rng.choice(4, (40, 60), p=shares[0]), [np.arange(60)]) > 0.95


def test_clusters_of_near_copies_count_once_each():
    rng = np.random.default_rng(0)
    templates = np.repeat(rng.integers(5, size=(10, 80)), 50, axis=0)
    rows = np.column_stack([templates, rng.integers(5, size=(500, 4))])
    assert 9 < 500 * worth(rows) < 14


def test_a_searchs_answers_count_as_often_as_its_first_cell_changes():
    answers = np.array(list(permutations(range(6))))
    assert 720 * worth(answers, [np.arange(6)]) == pytest.approx(6)
    assert worth(np.random.default_rng(0).permutation(answers), [np.arange(6)]) > 0.95
