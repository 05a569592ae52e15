import itertools

import numpy as np
import pytest

from modelgen.errors import InputError, LimitError
from modelgen.ir import evaluate
from modelgen.ir.build import model_from_text
from modelgen.ir.ground import ground_rule
from modelgen.ir.parse import parse_rule
from modelgen.ir.problem import Problem
from modelgen.ir.text import rule_text, text

DATA = {"n": 4, "w": [3, 1, 2, 1], "t": [[0, 1], [2, 2]]}


def problem_of(rule, lower=0, upper=3):
    return Problem(model_from_text({"x": (["n"], lower, upper)}, [rule], DATA))


@pytest.mark.parametrize(
    ("rule", "count"),
    [
        ("all_different(x[i] for i in range(n))", 24),
        ("all_different(x[j] * 100 for j in range(i)) for i in range(n)", 96),
        ("all_equal(x[i] for i in range(n))", 4),
        ("circuit(x[i] for i in range(n))", 6),
        ("x[x[i]] == i for i in range(n)", 10),
        ("sum(w[x[i]] for i in range(n)) == 4", 16),
        ("sum(x[j] for j in range(i)) <= 0 for i in range(n)", 4),
        ("distinct(x[i] for i in range(n)) == 2", 84),
        ("product(x[i] for i in range(n)) == 6", 4 * 3),
        ("product(x[j] - 2 for j in range(i)) == 1 for i in range(3)", 4 * 4),
        ("product(x[i] * 100 for i in range(n)) == 8100000000", 1),
        ("lex_less([x[0], x[1]], [x[2], x[3]])", 120),
        ("lex_lesseq([x[0], x[1]], [x[2], x[3]])", 136),
        ("no_overlap([x[i] for i in range(2)], [w[i] for i in range(2)])", 7 * 16),
        ("table([x[0], x[1]], t)", 32),
        ("div(x[0] - 3, 2) == -1 and mod(x[1] - 3, 2) == -1", 2 * 2 * 16),
        ("implies(x[0], max([x[1], x[2]]) == 0)", 64 + 12),
        ("any(x[i] == 3 for i in range(n) if w[i] == 1)", 112),
    ],
)
def test_rules_have_the_right_number_of_solutions(rule, count):
    problem = problem_of(rule)
    everything = np.array(list(itertools.product(range(4), repeat=4)))
    assert evaluate.valid(problem, everything).sum() == count
    assert parse_rule(rule_text(problem.model.rules[0]), name="r1") == problem.model.rules[0]
    assert ground_rule(problem, problem.model.rules[0])


def test_grounding_fills_in_the_data():
    problem = problem_of("t[i, div(x[i], 2)] <= w[i] for i in range(2)")
    assert [text(e) for e in ground_rule(problem, problem.model.rules[0])] == [
        "[0, 1][div(cell(0), 2)] <= 3",
        "[2, 2][div(cell(1), 2)] <= 1",
    ]


@pytest.mark.parametrize(
    "rule", ["x[x[0] + 1] == 0", "div(1, x[0]) == 0", "min(x[i] for i in range(0)) == 0", "y == 1"]
)
def test_partial_expressions_are_refused(rule):
    with pytest.raises(InputError):
        evaluate.valid(problem_of(rule), np.zeros((1, 4), int))


def test_a_product_has_tight_limits_up_to_the_largest_number():
    def limits(lower, upper):
        problem = problem_of("product(x[i] for i in range(n)) == 0", lower, upper)
        total = problem.model.rules[0].expr.args[0]
        term = problem.term(total, problem.expand(problem.model.rules[0].over)[0])
        return int(term.lower[0]), int(term.upper[0])

    assert limits(-3, 2) == (-54, 81)
    assert limits(1, 2**15) == (1, 2**60)
    with pytest.raises(LimitError):
        limits(1, 2**16)


def test_sums_never_wrap():
    problem = problem_of("sum(x[i] for i in range(n)) >= 0", 2**61, 2**61 + 1)
    with pytest.raises(LimitError):
        evaluate.valid(problem, np.full((1, 4), 2**61))


@pytest.mark.parametrize("function", [sum, any, all])
@pytest.mark.parametrize("top", [1, 3, 100, 10**6])
@pytest.mark.parametrize("examples", [1, 8, 13])
@pytest.mark.parametrize(("start", "stop"), [("0", "i"), ("i", "n"), ("max([0, i - 9])", "i")])
def test_overlapping_stretches_of_a_long_line(function, top, examples, start, stop):
    body = f"{function.__name__}(x[k] for k in range({start}, {stop}))"
    rule = f"{body} >= 0 for i in range(n + 1)"
    problem = Problem(model_from_text({"x": (["n"], 0, top)}, [rule], {"n": 40}))
    rows = np.random.default_rng(0).integers(top + 1, size=(examples, 40))
    (rule,) = problem.model.rules
    found = evaluate.evaluate(problem, rule.expr.args[0], rows, rule.over)
    true = [[eval(body, {"x": x, "i": i, "n": 40}) for i in range(41)] for x in rows.tolist()]
    assert found.tolist() == true


@pytest.mark.parametrize(
    "item",
    [
        "x[{k}] == 2",
        "{k} * x[{k}] - i",
        "x[x[{k}]] + w[{k}] * max([x[0], x[i]])",
        "max([x[{k}], i]) * 70",
        "x[{k}] * (1000000000 * {k}) * (1000000000 * (3 - {k})) == 0",
    ],
)
def test_a_long_list_of_like_items(item):
    items = ", ".join(item.format(k=k) for k in [0, 3, 3, 0, 1, 2, 3, 0, 1, 0])
    problem = problem_of(f"sum([{items}]) >= 0 for i in range(n)", upper=2)
    rows = np.random.default_rng(0).integers(3, size=(9, 4))
    (rule,) = problem.model.rules
    found = evaluate.evaluate(problem, rule.expr.args[0], rows, rule.over)
    true = [[sum(eval(items, {"x": x, "i": i, **DATA})) for i in range(4)] for x in rows.tolist()]
    assert found.tolist() == true
