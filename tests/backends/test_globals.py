"""The global constraints on every back end: counts known from formulas, and random models."""

from math import comb, factorial

import pytest

from modelgen.backend.registry import load_backend
from modelgen.ir import evaluate
from modelgen.ir.build import model_from_text
from modelgen.ir.globals import GLOBALS, cumulative
from modelgen.ir.problem import Problem
from modelgen.verify import conformance
from modelgen.verify.assignments import every_assignment

# Random models for each global. There are fewer where the solver is slow to start.
MODELS = {"cnf": 12, "wcsp": 6, "cpmpy": 6, "xcsp3": 3, "minizinc": 2}

DATA = {
    "n": 4,
    "ring": [[0, 1, 0, 1], [0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]],
    "no_two_ones": [[0, 1], [0, -1]],
    "limit": [1, 1, 2],
    "span": [1, 2],
}
ALL = "for i in range(n)"
X, ONES = f"[x[i] {ALL}]", f"[1 {ALL}]"
EDGES = f"{ALL} for j in range(n) if ring[i, j]"
AUTOMATON = "[no_two_ones[q, v] for q in range(2) for v in range(2)]"

# The length and the limits of x, a rule, and its number of solutions.
COUNTS = [
    (4, 0, 3, f"all_different_except({X}, 0)", sum(comb(4, k) * comb(3, k) * factorial(k) for k in range(4))),
    (4, -2, 1, f"all_different_except({X}, 7)", factorial(4)),
    (2, 0, 1, "all_different_except([x[i] for i in range(0)], 0)", 2**2),
    (4, 0, 2, f"bin_packing({X}, {ONES}, [limit[b] for b in range(3)])", factorial(4) // 2),
    (4, -1, 2, f"bin_packing({X}, {ONES}, [2, 2])", comb(4, 2)),
    (3, 1, 3, "bin_packing([x[i] - 1 for i in range(3)], [0, 1, 1], [1, 1, 0])", 3 * 2),
    (2, 0, 1, "bin_packing([x[0], x[1]], [-1, 1], [0, 0])", 2),
    (2, 0, 1, "bin_packing([x[0]], [1], [])", 0),
    (4, 0, 1, f"connected({X}, [i {EDGES}], [j {EDGES}])", 4 * 3 + 2),
    (4, -1, 1, f"connected({X}, [], [])", 1 + 4 * 2),
    (5, 0, 1, "connected([x[i] for i in range(5)], [0, 1, 2, 3, 3, 1], [1, 2, 3, 4, 3, 0])", comb(6, 2) + 1),
    # Connected sets of cells in an n x n grid, A059525 of the OEIS, and the empty set.
    (9, 0, 1, "connected_grid([x[i] == 1 for i in range(9)], 3)", 218 + 1),
    (2, 0, 1, "connected_grid([x[i] for i in range(0)], 0)", 2**2),
    (4, 0, 3, f"cumulative({X}, {ONES}, {ONES}, 1)", factorial(4)),
    (4, -1, 0, f"cumulative({X}, {ONES}, {ONES}, 2)", comb(4, 2)),
    (3, 0, 2, "cumulative([x[0], x[1], x[2]], [0, 1, 1], [9, 1, 1], 1)", 3 * 3 * 2),
    (2, 1, 3, "cumulative([x[0], x[1]], [1, 2], [0, 1], 2)", 3**2),
    (2, 0, 2, "cumulative([x[0]], [x[1]], [2], 1)", 3),
    (2, 0, 2, "cumulative([x[0], x[1]], [-1, 2], [5, 1], 1)", 3**2),
    (2, 0, 3, "cumulative([x[0], x[1]], [1, 2], [1, -1], 0)", 4 + 3),
    (3, 0, 1, "cumulative([x[0], x[1]], [span[x[2]], 1], [1, 1], 1)", 2 + 1),
    (3, 0, 2, "cumulative([x[0], x[1]], [1, 1], [1, 1], x[2])", 3 * 2 + 3**2),
    (2, 0, 2, "cumulative([x[0], x[0]], [2, 2], [2, 2], 3)", 0),
    (2, -1, 1, "cumulative([], [], [], x[0])", 2 * 3),
    (6, 0, 1, "diffn([x[0], x[1], x[2]], [x[3], x[4], x[5]], [1, 1, 1], [1, 1, 1])", 4 * 3 * 2),
    (2, -1, 3, "diffn([0, x[0]], [0, x[1]], [2, 0], [2, 0])", 5**2 - 1),
    (3, 0, 2, "diffn([x[0], x[1]], [x[2], x[2]], [3, 3], [2, 2])", 0),
    (6, 0, 2, "inverse([x[i] for i in range(3)], [x[3 + i] for i in range(3)])", factorial(3)),
    (4, -1, 3, f"inverse({X}, {X})", 1 + comb(4, 2) + 3),
    (1, 0, 1, "inverse([], [])", 2),
    (3, -1, 2, "element([x[0], 2], x[1], x[2])", 4 + 4),
    (4, -2, 3, f"(product({X}) == 6)", 12 + 12 + 24),
    (3, 0, 2, "implies(x[0], product(x[i] for i in range(3) if limit[i] > 1) == 2)", 9 + 2 * 3),
    (2, 0, 2, "all(product(x[j] > 0 for j in range(i)) == product([]) for i in range(3))", 2 * 2),
    (8, 0, 1, f"regular([x[i] for i in range(8)], {AUTOMATON}, [1, 1])", 55),  # Fibonacci
    (4, -1, 2, f"regular({X}, {AUTOMATON}, [0, 1])", 3),
    (4, 0, 1, f"regular({X}, [mod(q + v, n) for q in range(n) for v in range(2)], [q == 2 for q in range(n)])", comb(4, 2)),
    (1, 0, 1, f"regular([], {AUTOMATON}, [0, 1])", 0),
    (4, 0, 3, f"subcircuit({X})", 1 + sum(comb(4, k) * factorial(k - 1) for k in (2, 3, 4))),
    (3, 0, 4, "subcircuit(x[i] - 1 for i in range(3))", 1 + 3 + 2),
    (1, -1, 1, "subcircuit([x[0]])", 1),
]  # fmt: skip


def posed(length, lower, upper, rule, count):
    """The rule as it is, negated and tied to a variable, each with its number of solutions."""
    variables = {"x": ([length], lower, upper)}
    everything = (upper - lower + 1) ** length
    return [
        (Problem(model_from_text(variables, [rule], DATA)), count),
        (Problem(model_from_text(variables, [f"not {rule}"], DATA)), everything - count),
        (
            Problem(model_from_text(variables | {"b": ([], 0, 2)}, [f"(b > 0) == {rule}"], DATA)),
            everything + count,
        ),
    ]


def installed(name):
    backend = load_backend(name)
    if advice := backend.missing():
        pytest.skip(advice)
    return backend


@pytest.fixture(scope="module", params=MODELS)
def backend(request):
    return installed(request.param)


@pytest.mark.parametrize("case", COUNTS, ids=[case[3] for case in COUNTS])
def test_the_evaluator_counts_right(case):
    for problem, count in posed(*case):
        assert evaluate.valid(problem, every_assignment(problem)).sum() == count


@pytest.mark.parametrize("case", COUNTS, ids=[case[3] for case in COUNTS])
def test_each_back_end_counts_right(backend, case):
    for problem, count in posed(*case):
        counted = backend.count(problem, limit=count + 1)
        assert (counted.solutions, counted.exact, counted.failure) == (count, True, "")


def test_minizinc_itself_lists_each_solution_once(minizinc):
    problems = [each for case in COUNTS for each in posed(*case)[:2]]
    emit = load_backend("minizinc").emit
    runs = minizinc(*((emit([problem]), ["-a", "--non-unique"]) for problem, _ in problems))
    for (problem, count), run in zip(problems, runs, strict=True):
        assert run.solutions == count, problem.model.rules
        assert not (count and run.err), problem.model.rules


def test_minizinc_counts_the_stops_of_a_subcircuit_that_is_only_implied():
    rule = "subcircuit(x[i] for i in range(3)) >= x[2] - x[1]"
    assert (
        conformance.check(installed("minizinc"), model_from_text({"x": ([3], 0, 1)}, [rule]))
        is None
    )


@pytest.mark.parametrize("name", GLOBALS)
def test_random_uses_agree_with_brute_force(backend, name):
    assert conformance.run(backend, range(MODELS[backend.name]), only=[name]) == []


def test_cumulative_decomposes_by_tasks_too(monkeypatch):
    monkeypatch.setattr(cumulative, "TIMES_A_TASK", 0)
    assert conformance.run("cnf", range(40), only=["cumulative"]) == []


@pytest.mark.parametrize(
    ("rule", "python", "zinc", "xml"),
    [
        (f"all_different_except({X}, 0)", "cp.AllDifferentExceptN(x, 0)", "alldifferent_except(x, {0})", "<except>"),
        (f"bin_packing({X}, {ONES}, [limit[b] for b in range(3)])", "bin_packing(x,", "bin_packing_capa(", "<binPacking>"),
        (f"cumulative({X}, {ONES}, {ONES}, 2)", "cp.Cumulative(x,", " cumulative(", "<cumulative>"),
        (f"diffn({X}, {X}, {ONES}, {ONES})", "diffn(x, x,", " diffn(", "<noOverlap>"),
        (f"inverse({X}, {X})", "cp.Inverse(x, x)", " inverse(", "<channel>"),
        (f"regular({X}, {AUTOMATON}, [1, 1])", "cp.Regular(", " regular(", "<regular>"),
        (f"subcircuit({X})", "subcircuit(model, x)", " subcircuit(", "<circuit>"),
    ],
)  # fmt: skip
def test_a_language_uses_its_own_global(rule, python, zinc, xml):
    problem = Problem(model_from_text({"x": (["n"], 0, 3)}, [rule], DATA))
    for name, code in ("cpmpy", python), ("minizinc", zinc), ("xcsp3", xml):
        assert code in "".join(load_backend(name).emit([problem]).values())


@pytest.mark.parametrize(
    ("given", "follows", "free"),
    [
        (f"cumulative({X}, {ONES}, {ONES}, 1)", f"cumulative({X}, {ONES}, {ONES}, 2)", f"subcircuit({X})"),
        (f"inverse({X}, {X})", f"all_different_except({X}, 0)", f"connected_grid([x[i] > 1 {ALL}], 2)"),
        (f"circuit({X})", f"subcircuit({X})", f"regular({X}, [0, 0, 0, 1, -1, 0, 0, 0], [1, 1])"),
        (f"bin_packing({X}, {ONES}, {ONES})", f"diffn({X}, {X}, {ONES}, {ONES})", f"inverse({X}, {X})"),
    ],
)  # fmt: skip
def test_a_global_that_follows_is_pruned(backend, given, follows, free):
    problem = Problem(model_from_text({"x": (["n"], 0, 3)}, [given, follows, free], DATA))
    assert backend.prune(problem, [2, 1], seconds=120) == [False, True]
