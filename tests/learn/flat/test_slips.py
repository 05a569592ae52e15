import numpy as np
import pytest

from modelgen.learn.flat.learner import learn_ground

NAMES = "abcde"


def spoiled(flat, count, slips, test):
    rows = flat.where(count, 5, 6, test)
    rows[:slips] = flat.where(slips, 5, 6, lambda *columns: ~test(*columns))
    return flat.dataset(rows, names=NAMES)


@pytest.mark.parametrize(
    ("text", "test"),
    [
        ("a != c", lambda a, b, c, d, e: a != c),
        ("b < d", lambda a, b, c, d, e: b < d),
        ("a + b == d", lambda a, b, c, d, e: a + b == d),
        ("abs(a - b) >= 3", lambda a, b, c, d, e: abs(a - b) >= 3),
    ],
)
def test_rare_slips_are_recorded_and_the_rule_is_enforced(flat, text, test):
    model = learn_ground(spoiled(flat, 1000, 2, test))
    assert flat.texts(model) == {text}
    evidence = model.enforced[0].evidence
    assert evidence.exceptions == ("example 1", "example 2")
    assert (evidence.tested, evidence.slips) == (1000, 2)


@pytest.mark.parametrize(
    ("count", "slips", "tolerate", "status"),
    [
        (1000, 2, 0, "nearly"),
        (1000, 2, 0.001, "enforced"),
        (1000, 12, None, "nearly"),  # too many for slips
        (1000, 12, 0.01, "nearly"),
        (1000, 12, 0.02, "enforced"),
        (100, 1, None, "nearly"),  # too little evidence
    ],
)
def test_what_is_tolerated(flat, count, slips, tolerate, status):
    dataset = spoiled(flat, count, slips, lambda a, b, c, d, e: a != c)
    assert [rule.status for rule in learn_ground(dataset, tolerate=tolerate).rules] == [status]


CLEAN = {
    "skewed": lambda r, n, w: np.array([r.choice(5, n, p=p) for p in r.dirichlet([0.4] * 5, w)]).T,
    "geometric": lambda r, n, w: r.geometric(r.uniform(0.2, 0.9, w), (n, w)),
    "zipf": lambda r, n, w: r.zipf(2.2, (n, w)),
    "lognormal": lambda r, n, w: r.lognormal(r.uniform(0, 4, w), 1, (n, w)).astype(int),
    "tied": lambda r, n, w: (r.normal(30, 6, (n, 1)) + r.laplace(0, 1.5, (n, w))).astype(int),
    "sorted": lambda r, n, w: np.sort(r.geometric(0.15, (n, w)), axis=1),
    "spans": lambda r, n, w: np.cumsum(r.geometric(0.3, (n, w)), axis=1),
    "shares": lambda r, n, w: r.multinomial(20, r.dirichlet([1] * w), n),
    "rankings": lambda r, n, w: np.argsort(r.normal(size=w) + r.gumbel(size=(n, w)), axis=1),
}


@pytest.mark.parametrize("kind", CLEAN)
def test_clean_data_is_not_called_faulty(flat, kind):
    for seed, count in enumerate([30, 60, 100, 200, 300, 500, 1000, 2000, 4000, 15_000]):
        rows = CLEAN[kind](np.random.default_rng(seed), count, 3 + 2 * (seed % 3))
        rules = learn_ground(flat.dataset(rows)).rules
        assert not [rule for rule in rules if rule.evidence.exceptions], seed
