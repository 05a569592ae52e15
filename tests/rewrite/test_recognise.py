from dataclasses import replace

import pytest

from modelgen.backend.registry import load_backend
from modelgen.ir import evaluate
from modelgen.ir.build import model_from_text
from modelgen.ir.problem import Problem
from modelgen.rewrite.recognise import recognise
from modelgen.verify.assignments import every_assignment

VARIABLES = {"x": (["n"], 0, "m - 1"), "y": (["n"], 1, "n")}
DATA = {"n": 3, "m": 3, "w": [2, 1, 1], "signed": [2, -1, 1], "most": [3, 2, 1]}
DATA["use"] = [[1, 2, 1], [2, 0, 1]]
ALL, PAIRS = "for i in range(n)", "for i in range(n) for j in range(i + 1, n)"
SQUARE = f"{ALL} for j in range(n)"
RUNNING = "(x[i] <= t and t < x[i] + w[i])"
APART = "x[i] + w[i] <= x[j] or x[j] + w[j] <= x[i]"

SPELT_OUT = {
    "bin_packing": [
        f"sum(w[i] * (x[i] == v) {ALL}) <= most[v] for v in range(m)",
        f"most[v - 1] > sum((v == y[i]) * use[1, i] {ALL}) for v in range(1, n + 1)",
        f"0 <= sum(use[r, i] * (y[i] == v + 1) {ALL}) <= 2 for v in range(n) for r in range(2)",
    ],
    "cumulative": [
        f"sum(use[r, i] * {RUNNING} {ALL}) <= most[r] for r in range(2) for t in range(m)",
        f"sum(x[i] + y[i] > t >= x[i] {ALL}) <= 2 for t in range(-1, m + 4)",
        f"sum(w[i] * (x[i] <= x[j] < x[i] + 2) {ALL}) <= 3 for j in range(n)",
    ],
    "inverse": [f"x[y[i] - 1] == i {ALL}", f"i + 1 == y[x[i]] {ALL}"],
    "all_different_except": [
        f"x[i] != x[j] or x[i] == 0 {PAIRS}",
        f"implies(x[i] == x[j], x[j] == m - 1) {SQUARE} if i != j",
        f"implies(y[i] != 1 and y[j] != 1, y[i] != y[j]) {ALL} for j in range(i)",
    ],
    "no_overlap": [f"x[i] + signed[i] <= x[j] or x[i] >= x[j] + signed[j] {SQUARE} if i < j"],
    "diffn": [f"{APART} or y[i] + 1 <= y[j] or y[i] >= y[j] + 1 {PAIRS}"],
}  # fmt: skip

NEAR_MISSES = [
    f"sum(w[i] * (x[i] == v) {ALL}) <= most[v] for v in range(m - 1)",
    f"sum(w[i] * (x[i] == v) {ALL}) <= most[v] for v in range(3)",
    f"sum(w[i] * (x[i] == v) {ALL}) <= most[v] for v in range(m) if v != 1",
    f"sum(w[v] * (x[i] == v) {ALL}) <= 2 for v in range(m)",
    f"1 <= sum(w[i] * (x[i] == v) {ALL}) <= 2 for v in range(m)",
    f"sum(w[i] * {RUNNING} {ALL}) <= most[t] for t in range(m)",
    f"sum(w[i] * {RUNNING} {ALL}) <= 2 for t in range(1, m)",
    f"sum(signed[i] * {RUNNING} {ALL}) <= 1 for t in range(m)",
    f"sum(w[i] * (x[i] < t and t < x[i] + w[i]) {ALL}) <= 1 for t in range(m)",
    f"sum(w[i] * (x[i] <= x[j] < x[i] + 2) {ALL}) <= 3 for j in range(1, n)",
    "x[y[i] - 1] == i for i in range(n - 1)",
    f"x[y[i] - 1] == 2 - i {ALL}",
    f"x[i] != x[j] or x[i] == i {PAIRS}",
    f"x[i] != x[j] or x[i] == 0 or x[i] == 1 {PAIRS}",
    f"x[i] != x[j] or x[i] == y[0] {PAIRS}",
    f"x[i] != x[j] or x[i] == 0 {PAIRS} if w[i] == w[j]",
    f"x[i] != x[j] or x[i] == 0 {SQUARE}",
    f"x[i] != y[j] or x[i] == 1 {PAIRS}",
    f"x[i] + w[i] <= x[j] or x[j] + 1 <= x[i] {PAIRS}",
    f"{APART} or x[i] + w[i] <= x[j] or y[i] == 1 or y[j] == 1 {PAIRS}",
    f"x[i] + w[j] <= x[j] or x[j] + w[i] <= x[i] {PAIRS}",
]


def problem_of(rule):
    return Problem(model_from_text(VARIABLES, [rule], DATA))


@pytest.mark.parametrize(
    ("name", "rule"), [(name, rule) for name, rules in SPELT_OUT.items() for rule in rules]
)
def test_a_global_is_found_and_has_the_same_solutions(name, rule):
    problem = problem_of(rule)
    found, everything = recognise(problem.model, [problem]), every_assignment(problem)
    assert found.rules[0].expr.function == name
    before = evaluate.valid(problem, everything)
    assert 0 < before.mean() < 1
    assert (evaluate.valid(Problem(found), everything) == before).all()


@pytest.mark.parametrize("rule", NEAR_MISSES)
def test_a_rule_that_says_something_else_stays(rule):
    problem = problem_of(rule)
    assert recognise(problem.model, [problem]).rules == problem.model.rules


def test_a_soft_rule_stays():
    problem = problem_of(SPELT_OUT["cumulative"][0])
    soft = problem.with_rules([replace(problem.model.rules[0], status="soft", weight=1)])
    assert recognise(soft.model, [soft]).rules == soft.model.rules


@pytest.mark.parametrize(
    ("name", "code"),
    [("cpmpy", "cp.Cumulative("), ("minizinc", "cumulative("), ("xcsp3", "<cumulative>")],
)
def test_a_language_with_globals_is_given_them(name, code):
    files = load_backend(name).emit([problem_of(SPELT_OUT["cumulative"][0])])
    assert code in "".join(files.values())
