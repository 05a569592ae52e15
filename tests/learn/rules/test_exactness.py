"""Plain rules are learned from three instances, and are exact on a fourth."""

import numpy as np
import pytest

from modelgen.learn.rules.learner import learn_rules

LINE = {"x": (["n"], 0, "n - 1")}
DIFFERENT = "all_different(x[i] for i in range(n))"
BITS = {"x": (["n"], 0, 1)}
SIZES = [{"n": n} for n in (5, 6, 7, 4)]


def drawn(make, sizes):
    rng = np.random.default_rng(3)
    return [make(rng, n) for n in sizes]


def edges(rng, n):
    pairs = rng.permutation([(a, b) for a in range(n) for b in range(a)])[: n + n % 2]
    return {"n": n, "e.a": pairs[:, 0] + 1, "e.b": pairs[:, 1] + 1, "m": len(pairs)}


def items(rng, n):
    weights = rng.integers(2, 20, n)
    return {"n": n, "w": weights, "p": rng.integers(1, 50, n), "c": weights.sum() * 2 // 5}


CASES = {
    "slopes": (
        LINE,
        [DIFFERENT, "all_different(x[i] + i for i in range(n))"],
        SIZES,
    ),
    "distances": (LINE, [DIFFERENT, "abs(x[i + 1] - x[i]) != 2 for i in range(n - 1)"], SIZES),
    "circuit": (LINE, ["circuit(x[i] for i in range(n))"], SIZES),
    "involution": (LINE, ["x[x[i]] == i for i in range(n)"], SIZES),
    "triples": (
        {"x": (["n"], 1, 3)},
        [
            "not all_equal([x[i], x[j], x[i + j + 1]])"
            " for i in range(n) for j in range(i, n - i - 1)"
        ],
        [{"n": n} for n in (7, 8, 9, 10)],
    ),
    "pairs in records that count from 1": (
        {"x": (["n"], 1, 3)},
        ["x[e.a[k] - 1] != x[e.b[k] - 1] for k in range(m)"],
        drawn(edges, (6, 7, 8, 9)),
    ),
    "windows": (
        BITS,
        ["sum(x[j] for j in range(i, i + w)) <= most for i in range(n - w + 1)"],
        [
            {"n": n, "w": w, "most": most}
            for n, w, most in [(10, 4, 2), (12, 5, 3), (13, 6, 2), (14, 7, 4)]
        ],
    ),
    "successions": (
        {"x": (["n"], 0, 3)},
        ["not (x[i] == 3 and x[i + 1] == 1) for i in range(n - 1)"],
        [{"n": n} for n in (6, 7, 8, 5)],
    ),
    "runs": (
        BITS,
        ["not (x[i - 1] == 0 and x[i] == 1 and x[i + 1] == 0) for i in range(1, n - 1)"],
        [{"n": n} for n in (9, 10, 12, 14)],
    ),
    "lex order and row sums": (
        {"x": (["n", "m"], 0, 1)},
        [
            "sum(x[i, j] for j in range(m)) == k for i in range(n)",
            "lex_lesseq([x[i, j] for j in range(m)], [x[i + 1, j] for j in range(m)])"
            " for i in range(n - 1)",
        ],
        [{"n": n, "m": m, "k": k} for n, m, k in [(3, 5, 2), (4, 4, 3), (2, 7, 4), (3, 6, 1)]],
    ),
    "no overlap": (
        {"x": (["n"], 0, "last")},
        ["no_overlap([x[i] for i in range(n)], [d[i] for i in range(n)])"],
        [
            {"n": len(d), "d": d, "last": last}
            for d, last in [([2, 4, 1], 9), ([3, 1, 2, 5], 12), ([4, 2, 3, 2], 13), ([5, 1, 3], 10)]
        ],
    ),
    "one array indexes another": (
        {"x": (["n"], 0, "m - 1"), "y": (["m"], 0, 1)},
        ["y[x[i]] == 1 for i in range(n)"],
        [{"n": n, "m": m} for n, m in [(4, 3), (3, 5), (5, 4), (2, 6)]],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_model_is_exact_at_an_unseen_size(truth, case):
    variables, rules, (*train, exam) = CASES[case]
    problem = truth(variables, rules)
    model = learn_rules(problem.dataset(*train))
    problem.assert_exact(model, exam)
    assert len(model.enforced) <= 2 * len(rules)


@pytest.mark.parametrize(
    "objective",
    [
        "sum(p[i] * x[i] for i in range(n))",
        "max(p[i] * x[i] for i in range(n)) + sum(x[i] for i in range(n))",
        "7 * sum(w[i] * x[i] for i in range(n)) + 3",
    ],
)
def test_a_knapsack_and_its_objective(truth, objective):
    problem = truth(BITS, ["sum(w[i] * x[i] for i in range(n)) <= c"], objective)
    *train, exam = drawn(items, (8, 10, 11, 13))
    model = learn_rules(problem.dataset(*train))
    problem.assert_exact(model, exam)
    assert model.objective.sense == "maximize"
