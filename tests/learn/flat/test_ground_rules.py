import numpy as np
import pytest

from modelgen.errors import InputError
from modelgen.ir import evaluate
from modelgen.ir.modelfile import dumps, loads
from modelgen.ir.problem import Problem
from modelgen.learn.flat.learner import learn_ground
from modelgen.parallel import Deadline
from modelgen.verify.assignments import every_assignment

NAMES = "abcde"
RULES = {
    "a != c": lambda a, b, c, d, e: a != c,
    "all_different([a, b, d])": lambda a, b, c, d, e: (a != b) & (a != d) & (b != d),
    "a == e": lambda a, b, c, d, e: a == e,
    "b < d": lambda a, b, c, d, e: b < d,
    "d <= b": lambda a, b, c, d, e: d <= b,
    "a + 2 <= c": lambda a, b, c, d, e: a + 2 <= c,
    "abs(a - b) >= 3": lambda a, b, c, d, e: abs(a - b) >= 3,
    "abs(a - b) <= 1": lambda a, b, c, d, e: abs(a - b) <= 1,
    "abs(c - e) != 2": lambda a, b, c, d, e: abs(c - e) != 2,
    "b - c != 1": lambda a, b, c, d, e: b - c != 1,
    "a + e <= 6": lambda a, b, c, d, e: a + e <= 6,
    "a + b == d": lambda a, b, c, d, e: a + b == d,
    "a + 2 * b + c == 10": lambda a, b, c, d, e: a + 2 * b + c == 10,
    "a + c + e <= 9": lambda a, b, c, d, e: a + c + e <= 9,
    "sum([a, b, c, d, e]) <= 13": lambda a, b, c, d, e: a + b + c + d + e <= 13,
    "c != 3": lambda a, b, c, d, e: c != 3,
    "implies(a == 2, d != 3)": lambda a, b, c, d, e: (a != 2) | (d != 3),
}


@pytest.mark.parametrize("text", RULES)
def test_one_rule_is_learned_exactly(flat, text):
    rows = flat.where(1200, 5, 6, RULES[text])
    model = learn_ground(flat.dataset(rows, names=NAMES))
    problem = Problem(model)
    everything = every_assignment(problem)
    assert (evaluate.valid(problem, everything) == RULES[text](*everything.T)).all()
    assert flat.texts(model) == {text}


@pytest.mark.parametrize("seed", range(24))
def test_independent_columns_give_no_rule(flat, seed):
    rng = np.random.default_rng(seed)
    count, width, values = rng.choice([3, 20, 100, 600]), rng.choice([3, 8, 14]), 2 + seed**2 // 6
    columns = [
        lambda: rng.integers(values, size=count),
        lambda: rng.integers(rng.integers(2, values + 2), size=count),
        lambda: rng.geometric(rng.uniform(0.3, 0.9), count),
        lambda: rng.binomial(values, rng.uniform(0.1, 0.9), count),
    ][seed % 4]
    assert not learn_ground(flat.dataset(np.array([columns() for _ in range(width)]).T)).rules


def test_copies_of_a_few_rows_are_no_evidence(flat):
    rows = np.tile(flat.rng.integers(4, size=(8, 6)), (200, 1))
    assert not learn_ground(flat.dataset(rows)).rules


def test_a_soft_tie_is_no_rule(flat):
    height = flat.rng.normal(20, 4, 500)
    rows = np.column_stack([height, height + flat.rng.normal(0, 2, 500)]).round().astype(int)
    assert not learn_ground(flat.dataset(rows)).enforced


def test_a_chain_is_its_links(flat):
    rows = np.sort([flat.rng.choice(12, 4, replace=False) for _ in range(200)])
    assert flat.texts(learn_ground(flat.dataset(rows, names=NAMES))) == {"a < b", "b < c", "c < d"}


def test_labels_get_implications_and_no_order(flat):
    rows = flat.where(400, 5, 3, lambda a, b, *_: a <= b)
    labels = [tuple(f"{name}{k}" for k in range(3)) for name in NAMES]
    model = learn_ground(flat.dataset(rows, names=NAMES, labels=labels))
    assert flat.texts(model) == {"implies(a == 'a1', b != 'b0')", "implies(a == 'a2', b == 'b2')"}


def test_labels_are_compared_by_their_text(flat):
    rows = flat.where(200, 4, 4, lambda a, b, *_: a != 3 - b)
    colours = ("red", "green", "blue", "grey")
    labels = [colours, colours[::-1], colours, colours]
    assert flat.texts(learn_ground(flat.dataset(rows, names=NAMES, labels=labels))) == {"a != b"}


def test_many_forbidden_pairs_are_one_table(flat):
    rows = flat.where(900, 5, 5, lambda a, b, *_: (2 * a + b) % 5 > 1)
    labels = [tuple(f"{name}{k}" for k in range(5)) for name in NAMES]
    model = learn_ground(flat.dataset(rows, names=NAMES, labels=labels))
    assert flat.texts(model) == {"table([a, b], pairs_1_2)"}
    problem = Problem(loads(dumps(model), "model.json"))
    everything = every_assignment(problem)
    allowed = (2 * everything[:, 0] + everything[:, 1]) % 5 > 1
    assert (evaluate.valid(problem, everything) == allowed).all()


def test_each_rule_has_its_evidence(flat):
    rows = flat.where(300, 5, 6, lambda a, b, c, d, e: (a < b) & (c != d) & (c + e <= 7))
    model = learn_ground(flat.dataset(rows, names=NAMES))
    assert flat.texts(model) == {"a < b", "c != d", "c + e <= 7"}
    assert {rule.evidence.support for rule in model.enforced} == {len(np.unique(rows, axis=0))}
    assert all(rule.evidence.log10_chance < -5 for rule in model.enforced)


def test_non_solutions_settle_a_doubt(flat):
    rows = flat.where(30, 5, 6, lambda a, b, *_: a != b)
    assert not learn_ground(flat.dataset(rows, names=NAMES)).enforced
    bad = flat.where(4, 5, 6, lambda a, b, *_: a == b)
    assert flat.texts(learn_ground(flat.dataset(rows, names=NAMES, bad=bad))) == {"a != b"}


@pytest.mark.parametrize("text", ["a != c", "b < d", "a + b == d", "abs(a - b) >= 3"])
def test_a_bad_row_is_named_and_can_be_tolerated(flat, text):
    rows = flat.where(300, 5, 6, RULES[text])
    rows[41] = flat.where(1, 5, 6, lambda *columns: ~RULES[text](*columns))
    dataset = flat.dataset(rows, names=NAMES)
    model = learn_ground(dataset, tolerate=0)
    assert flat.texts(model, "nearly") == {text}
    assert evaluate.valid(Problem(model), rows).all()
    (rule,) = learn_ground(dataset, tolerate=0.05).enforced
    assert rule.evidence.exceptions == ("example 42",)


def test_rows_outside_the_sample_are_heard(flat):
    rows = flat.rng.integers(50, size=(60_000, 5))
    rows = rows[rows[:, 0] != rows[:, 1]]
    rows[[5, -1], 0] = rows[[5, -1], 1]
    (rule,) = learn_ground(flat.dataset(rows, names=NAMES), tolerate=0).rules
    assert (rule.status, rule.evidence.exceptions) == (
        "nearly",
        ("example 6", f"example {len(rows)}"),
    )


def test_like_columns_share_their_domain(flat):
    problem = Problem(learn_ground(flat.dataset(flat.rng.integers(1, 10, (12, 20)))))
    assert (set(problem.lower), set(problem.upper)) == ({1}, {9})


def test_a_weighted_objective_is_found(flat):
    rows = flat.rng.integers(6, size=(40, 3))
    model = learn_ground(flat.dataset(rows, objective=rows @ [3, 0, -2] + 7))
    assert evaluate.objective(Problem(model), np.array([[5, 1, 2]])).tolist() == [18]


def test_running_out_of_time_is_said(flat):
    model = learn_ground(flat.dataset(flat.where(99, 5, 6, RULES["b < d"])), deadline=Deadline(0))
    assert not model.enforced
    assert "Time ran out" in model.notes[0]


def test_one_row_gives_its_domains(flat):
    assert Problem(learn_ground(flat.dataset([[3, 9]]))).lower.tolist() == [3, 9]


def test_ground_takes_one_instance(flat):
    dataset = flat.dataset([[1, 2], [2, 1]])
    with pytest.raises(InputError, match="one instance"):
        learn_ground(type(dataset)(dataset.instances * 2))


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_a_value_that_a_skewed_column_lacks_is_no_rule(flat, seed, labelled):
    rng = np.random.default_rng(seed)
    rows = np.array([rng.choice(4, 2000, p=rng.dirichlet([0.3] * 4)) for _ in range(12)]).T
    labels = [tuple("ABCD")] * 12 if labelled else None
    assert not learn_ground(flat.dataset(rows, labels=labels)).rules


def test_a_constant_column_among_rare_flags_may_change_too(flat):
    rows = (flat.rng.random((300, 5)) < [0, 0.01, 0.03, 0.3, 0.5]).astype(int)
    model = learn_ground(flat.dataset(rows))
    assert evaluate.valid(Problem(model), np.ones((1, 5), int)).all()


def test_three_labels_that_never_meet_are_a_rule(flat):
    rows = flat.where(600, 5, 2, lambda a, b, c, d, e: a + c + d > 0)
    model = learn_ground(flat.dataset(rows, names=NAMES, labels=[("no", "yes")] * 5))
    assert flat.texts(model) == {"implies(a == 'no' and c == 'no', d == 'yes')"}


def test_a_twin_needs_no_group_of_its_own(flat):
    rows = np.array([flat.rng.permutation(6)[[0, 1, 2, 3, 3]] for _ in range(200)])
    texts = flat.texts(learn_ground(flat.dataset(rows, names=NAMES)))
    assert texts == {"all_different([a, b, c, d])", "d == e"}


def test_rare_flags_that_never_meet_by_luck_are_no_rule(flat):
    kinds = [[0, 0, 0], [0, 0, 1], [1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 1, 1]]
    rows = np.repeat(kinds, [1300, 553, 29, 13, 74, 31], axis=0)
    assert not learn_ground(flat.dataset(rows)).rules


def test_twins_are_found_among_many_more_columns_than_rows(flat):
    rows = flat.rng.integers(6, size=(20, 120))
    rows[:, 90] = rows[:, 7]
    assert flat.texts(learn_ground(flat.dataset(rows))) == {"c7 == c90"}
