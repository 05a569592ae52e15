import itertools

import numpy as np
import pytest

from modelgen.data.examples import Array, Dataset, Examples, Instance
from modelgen.errors import InputError, LimitError
from modelgen.ir import evaluate
from modelgen.ir.problem import Problem
from modelgen.ir.text import rule_text, text
from modelgen.learn.countcp.learner import learn_count_cp
from modelgen.parallel import Deadline
from modelgen.verify.assignments import every_assignment


def instance(rows, low, high, shape=None, *, objective=None, labels=(), data=None):
    rows = np.array(rows)
    shape = shape or rows.shape[1:]
    array = Array("x", shape, np.full(shape, low), np.full(shape, high), labels=labels)
    none = Examples(rows[:0])
    return Instance(f"size{shape}", (array,), Examples(rows, objective), none, none, data or {})


def learn(*instances, **options):
    return learn_count_cp(Dataset(instances), **options)


def texts(model):
    return [rule_text(rule) for rule in model.rules]


def permutations(n):
    return instance(list(itertools.permutations(range(n))), 0, n - 1)


@pytest.mark.parametrize("seed", range(6))
def test_a_ground_model_is_exactly_the_published_bounds(seed):
    rows = np.random.default_rng(seed).integers(-3, 4, (6 + 3 * seed, 4))
    problem = Problem(learn(instance(rows, -3, 3), ground=True))

    def features(values):
        found = [values, abs(values)]
        for x, y in itertools.combinations(values.T, 2):
            six = [x + y, x - y, y - x, abs(x) + abs(y), abs(x) - abs(y), abs(y) - abs(x)]
            found += [*six, *map(abs, six)]
        return np.column_stack(found)

    everything = every_assignment(problem)
    seen, asked = features(rows), features(everything)
    wanted = ((seen.min(axis=0) <= asked) & (asked <= seen.max(axis=0))).all(axis=1)
    assert (evaluate.valid(problem, everything) == wanted).all()


def test_cliques_are_written_as_all_different():
    assert (
        texts(learn(permutations(4), ground=True))[0] == "all_different([x[0], x[1], x[2], x[3]])"
    )
    assert texts(learn(permutations(4), permutations(5))) == [
        "all_different(x[i] for i in range(n))",
        "1 <= x[i] + x[j] <= 7 for i in range(n) for j in range(i + 1, n)",
    ]


def test_bounds_that_the_domains_give_are_left_out():
    rows = list(itertools.product(range(-1, 2), repeat=3))
    assert learn(instance(rows, -1, 1)).rules == ()
    assert learn(instance(rows, -1, 1), ground=True).rules == ()


def test_a_grid_is_grouped_in_row_major_order():
    rows = [r for r in itertools.product(range(3), repeat=6) if all(np.diff(r))]
    model = learn(instance(rows, 0, 2, (2, 3)))
    problem = Problem(model)
    assert evaluate.valid(problem, every_assignment(problem)).sum() == len(rows)


@pytest.mark.parametrize("base", [0, 1])
def test_pairs_listed_in_the_data_and_the_objective(base):
    def graph(n, edges):
        rows = np.array(list(itertools.product(range(3), repeat=n)))
        a, b = np.array(edges).T
        rows = rows[(rows[:, a] != rows[:, b]).all(axis=1)]
        data = {"edges.a": a + base, "edges.b": b + base}
        return instance(rows, 0, 2, objective=rows.max(axis=1), data=data)

    model = learn(graph(4, [(0, 3), (1, 2)]), graph(5, [(0, 4), (1, 3), (2, 4)]))
    shift = " - 1" * base
    assert texts(model)[0] == f"x[a[i]{shift}] != x[b[i]{shift}] for i in range(n_edges)"
    assert text(model.objective.expr) == "max(x[i] for i in range(n))"


@pytest.mark.parametrize("ground", [False, True])
def test_codes_get_no_arithmetic(ground):
    coded = instance(list(itertools.permutations(range(3))), 0, 2, labels=("a", "b", "c"))
    assert [rule.expr.function for rule in learn(coded, ground=ground).rules] == ["all_different"]


def test_narrow_examples_do_not_wrap():
    rows = np.array([[100, 120], [127, 110]], np.int8)
    assert "220 <= x[0] + x[1] <= 237" in texts(learn(instance(rows, 0, 127), ground=True))


def test_a_time_limit_gives_fewer_rules_and_says_so():
    model = learn(permutations(4), deadline=Deadline(0))
    assert model.rules == ()
    assert "time limit" in model.notes[0]


def test_refusals():
    with pytest.raises(InputError, match="one instance"):
        learn(permutations(3), permutations(4), ground=True)
    with pytest.raises(LimitError, match="pairs of cells"):
        learn(instance(np.zeros((1, 2000), int), 0, 1), ground=True)


def test_an_array_with_too_many_pairs_is_refused():
    with pytest.raises(LimitError, match="pairs of cells of x"):
        learn(instance(np.zeros((2, 3000), int), 0, 1))
