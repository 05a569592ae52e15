import numpy as np

from modelgen.data.examples import Dataset
from modelgen.learn.rules.learner import learn_rules


def test_a_quantity_that_only_one_example_has(truth):
    """Only the last board is wide enough for the longest windows, and one example may be wrong."""
    rules = [
        "sum(x[i, j] for j in range(n)) == 1 for i in range(n)",
        "sum(x[i, j] for i in range(n)) == 1 for j in range(n)",
    ]
    true, random = truth({"x": (["n", "n"], 0, 1)}, rules), np.random.default_rng(3)
    instances = (
        true.instance(
            {"n": n}, random.permutation(np.eye(n, dtype=int)).reshape(1, -1), name=f"b{k}"
        )
        for k, n in enumerate([6, 7, 5, 7, 6, 5, 7, 6, 7, 9])
    )
    true.assert_exact(learn_rules(Dataset(tuple(instances))), {"n": 3})
