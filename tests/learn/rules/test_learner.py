from dataclasses import replace

import numpy as np
import pytest

from modelgen.data.examples import Dataset, Examples
from modelgen.errors import InputError
from modelgen.ir.text import rule_text
from modelgen.learn.rules.learner import learn_rules
from modelgen.parallel import Deadline

GRID = {"x": (["n", "m"], 0, 3)}
SHAPE = {"n": 5, "m": 7}
LINE = {"x": (["n"], 1, "n")}
DIFFERENT = "all_different(x[i] for i in range(n))"


def learned(problem, data, solutions, **options):
    return learn_rules(Dataset((problem.instance(data, solutions),)), **options)


def permutations(count, n=7):
    return np.random.default_rng(0).permuted(np.tile(np.arange(1, n + 1), (count, 1)), axis=1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("count", [8, 300])
@pytest.mark.parametrize("odds", [[0.25] * 4, [0.8, 0.12, 0.06, 0.02]])
def test_random_data_gives_no_rule(truth, seed, count, odds):
    solutions = np.random.default_rng(seed).choice(4, (count, 35), p=odds)
    assert learned(truth(GRID, []), SHAPE, solutions).enforced == ()


def test_near_copies_give_no_rule_for_what_they_share(truth):
    solutions = np.tile(permutations(1, 12), (60, 1))
    solutions[:, -5:] = np.random.default_rng(0).permuted(solutions[:, -5:], axis=1)
    model = learned(truth(LINE, []), {"n": 12}, solutions)
    assert [rule_text(rule) for rule in model.enforced] == [DIFFERENT]


def test_each_rule_has_its_evidence(truth):
    queens = truth(LINE, [f"all_different(x[i] + {c} * i for i in range(n))" for c in (0, 1, -1)])
    dataset = queens.dataset({"n": 5}, {"n": 7})
    model = learn_rules(dataset)
    assert len(model.enforced) == 3
    for rule in model.enforced:
        assert rule.evidence.support == 50
        assert rule.evidence.log10_chance < -3


@pytest.mark.parametrize("count", [40, 5000])
def test_a_bad_example_is_named_and_can_be_set_aside(truth, count):
    solutions = permutations(count, 9)
    solutions[17, 0] = solutions[17, 1]
    for tolerate, status in [(0, "nearly"), (0.05, "enforced")]:
        model = learned(truth(LINE, []), {"n": 9}, solutions, tolerate=tolerate)
        rule = next(rule for rule in model.rules if rule_text(rule) == DIFFERENT)
        assert (rule.status, rule.evidence.exceptions) == (status, ("example 18",))
        assert all(other is rule for other in model.enforced)


def test_non_solutions_settle_a_rule_in_doubt(truth):
    problem, data = truth(LINE, [DIFFERENT, "x[0] < x[n - 1]"]), {"n": 6}
    solutions = problem.instance(data, count=9).solutions.values
    assert len(learned(problem, data, solutions).enforced) == 1
    others = permutations(60, 6)
    instance = problem.instance(data, solutions, non_solutions=others[others[:, 0] > others[:, -1]])
    problem.assert_exact(learn_rules(Dataset((instance,))), data)


def test_formulas_that_the_instances_cannot_tell_apart_are_reported(truth):
    problem = truth({"x": (["n"], 0, 1)}, ["sum(x[i] for i in range(n)) == a"])
    model = learn_rules(problem.dataset({"n": 8, "a": 3, "b": 3}, {"n": 11, "a": 5, "b": 5}))
    assert "could also be b" in model.notes[0]
    assert "like instance1, but with a = 6" in model.notes[0]


def test_counts_that_differ_by_day_become_a_parameter(truth):
    rng, quota = np.random.default_rng(0), [3, 3, 2, 4, 3, 1, 1]
    days = np.tile(np.arange(6)[:, None] < quota, (30, 1, 1))
    solutions = rng.permuted(days, axis=1).reshape(30, -1).astype(int)
    model = learned(truth({"x": (["n", "m"], 0, 1)}, []), {"n": 6, "m": 7}, solutions)
    (rule,) = model.enforced
    assert model.instances[0].values[rule.lb.name].tolist() == quota


def test_the_same_seed_gives_the_same_model(truth):
    first, second = (learned(truth(LINE, []), {"n": 7}, permutations(30)) for _ in range(2))
    assert first.rules == second.rules


def test_running_out_of_time_is_said(truth):
    model = learned(truth(LINE, []), {"n": 7}, permutations(30), deadline=Deadline(0))
    assert model.enforced == ()
    assert "Time ran out" in model.notes[-1]


def test_an_objective_with_no_formula_is_said(truth):
    instance = truth(LINE, []).instance({"n": 7}, permutations(30))
    noise = np.random.default_rng(0).integers(10**6, size=30)
    model = learn_rules(Dataset((replace(instance, solutions=Examples(permutations(30), noise)),)))
    assert model.objective is None
    assert "No formula" in model.trust.gaps[-1]


def test_bad_input_is_refused(truth):
    with pytest.raises(InputError, match="no solution"):
        learned(truth(LINE, []), {"n": 7}, permutations(0))
    with pytest.raises(InputError, match=r"solution 1 has 8 in x\[\d\], outside 1..7"):
        learned(truth(LINE, []), {"n": 7}, permutations(3) + 1)
