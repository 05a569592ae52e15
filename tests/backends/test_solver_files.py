"""The XCSP3, WCSP and CNF files, read by their solvers with no help from modelgen."""

import itertools
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from modelgen.backends.xcsp3 import ace
from pysat.formula import CNF
from pysat.solvers import Solver

from modelgen.backend import process
from modelgen.backend.registry import load_backend
from modelgen.errors import LimitError
from modelgen.ir import evaluate
from modelgen.ir.build import model_from_text
from modelgen.ir.model import FORBIDDEN, CostTable, Variable
from modelgen.ir.nodes import Const, Ref
from modelgen.ir.problem import Problem

BACKENDS = {"xcsp3": "xcsp3", "wcsp": "wcsp", "cfn": "wcsp", "cnf": "cnf"}
LINES = [f"all_different(x[{at}] for j in range(n)) for i in range(n)" for at in ("i, j", "j, i")]
BOXES = (
    "all_different(x[a * s + i, b * s + j] for i in range(s) for j in range(s))"
    " for a in range(s) for b in range(s)"
)
TOULBAR2 = """
import sys, pytoulbar2
solver = pytoulbar2.CFN()
solver.Read(sys.argv[1])
print(solver.Solve(allSolutions=int(sys.argv[2]))[2 if int(sys.argv[2]) else 1])
"""


def square(n, rules, top="n"):
    return model_from_text({"x": (["n", "n"], 1, top)}, rules, {"n": n, "s": int(n**0.5)})


def row(n, rules):
    return model_from_text({"x": (["n"], 1, "n")}, rules, {"n": n})


KNOWN = {
    "sudoku": (square(4, [*LINES, BOXES]), 288),
    "latin": (square(4, LINES), 576),
    "queens": (
        row(8, [f"all_different(x[i] + {c} * i for i in range(n))" for c in (0, 1, -1)]),
        92,
    ),
    "costas": (
        row(
            7,
            [
                "all_different(x[i] for i in range(n))",
                "all_different(x[i + d] - x[i] for i in range(n - d)) for d in range(1, n)",
            ],
        ),
        200,
    ),
    "magic": (
        square(
            3,
            [
                "all_different(x[i, j] for i in range(n) for j in range(n))",
                *(
                    f"sum(x[{at}] for j in range(n)) == 15 for i in range(n)"
                    for at in ("i, j", "j, i", "j, j", "j, n - 1 - j")
                ),
            ],
            top=9,
        ),
        8,
    ),
    "scalar products": (
        model_from_text(
            {"x": ([2, 4], 0, 1)},
            [
                "sum(x[0, j] * x[1, j] for j in range(4)) == 2",
                "1 <= sum(x[0, j] != 0 for j in range(4)) <= 3",
            ],
        ),
        48,
    ),
    "a clause over helpers": (
        model_from_text(
            {"x": ([3], 0, 1), "y": ([3], -1, 0)},
            [
                "all_different([i, y[i], x[1]]) for i in range(1, 3)",
                "any(x[i] - y[i] * 2 != 2 for i in range(3))",
            ],
        ),
        7,
    ),
    "free variables": (
        model_from_text(
            {"x": ([4], 1, 3), "add": ([], 0, 1)}, ["x[0] != x[1]", "x[2] - x[2] == 0"]
        ),
        108,
    ),
}


def export(model, form):
    backend = load_backend(BACKENDS[form])
    return backend.emit([Problem(model)], form)


def installed(name, templates=None):
    backend = load_backend(name, templates)
    if advice := backend.missing():
        pytest.skip(advice)
    return backend


def output(*command):
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True
    ).stdout


def saved(model, form, folder):
    installed(BACKENDS[form])
    ((name, text),) = export(model, form).items()
    (folder / name).write_text(text)
    return folder / name


def count_directly(path):
    if path.suffix == ".xml":
        text = output("java", "-XX:TieredStopAtLevel=1", "-jar", ace.jar(), path, "-npc", "-s=all")
        assert "COMPLETE EXPLORATION" in text.replace("INCOMPLETE", "")
        return int(re.search(r"FOUND SOLUTIONS +(\d+)", text)[1])
    if path.suffix == ".cnf":  # over all variables, so this also shows that helpers add nothing
        with Solver("cadical195", CNF(from_file=str(path)).clauses) as solver:
            return sum(1 for _ in solver.enum_models())
    return int(output(sys.executable, "-c", TOULBAR2, path, 10_000))


@pytest.mark.parametrize("form", BACKENDS)
@pytest.mark.parametrize("name", KNOWN)
def test_solvers_count_the_exported_files_right(name, form, tmp_path):
    model, count = KNOWN[name]
    assert count_directly(saved(model, form, tmp_path)) == count


def priced():
    model = model_from_text(
        {"x": ([4], -1, 1)}, ["sum(x[i] for i in range(4)) == 1"], maximize="x[0] * x[1] + 2"
    )
    costs = np.array([[-125, FORBIDDEN, 7], [300, -50, FORBIDDEN], [FORBIDDEN, 1, -999]])
    cells = [Ref("x", (Const(i),)) for i in range(4)]
    tables = tuple(CostTable(pair, costs) for pair in itertools.pairwise(reversed(cells)))
    problem = Problem(replace(model, costs=tables, precision=2))
    everything = np.array(list(itertools.product((-1, 0, 1), repeat=4)))
    return problem, evaluate.cost(problem, everything[evaluate.valid(problem, everything)]).min()


@pytest.mark.parametrize("name", ["xcsp3", "wcsp", "cnf"])
def test_negative_decimal_and_forbidden_costs_give_the_optimum(name):
    problem, best = priced()
    found = installed(name).solve(problem, optimise=True)
    assert found.complete
    assert found.cost == best == evaluate.cost(problem, found.assignments)[0]


def test_toulbar2_files_state_how_their_costs_map_back(tmp_path):
    problem, best = priced()
    named, numeric = (saved(problem.model, form, tmp_path) for form in ("cfn", "wcsp"))
    offset = int(numeric.read_text().split()[0].removeprefix("model_offset_"))
    assert float(output(sys.executable, "-c", TOULBAR2, named, 0)) == pytest.approx(best / 100)
    assert float(output(sys.executable, "-c", TOULBAR2, numeric, 0)) + offset == best


@pytest.mark.parametrize("form", BACKENDS)
def test_awkward_names_and_labels_stay_harmless(form, tmp_path):
    labels = ("1st", 'a "b" -->', "inf", "a b")
    names = ("x[0]", "x_0", "--> \n p cnf", "aux")
    variables = tuple(Variable(name, (), Const(0), Const(3), labels) for name in names)
    model = replace(model_from_text({}), variables=variables)
    assert count_directly(saved(model, form, tmp_path)) == 256


@pytest.mark.parametrize("name", ["xcsp3", "wcsp", "cnf"])
def test_wide_domains_need_no_large_table(name):
    rules = ["abs(x[0] - x[1]) == 250", "x[0] + x[1] + x[2] == 260", "max([x[0], x[2]]) <= 4"]
    problem = Problem(model_from_text({"x": ([3], -300, 300)}, [*rules, "x[2] >= 0"]))
    found = installed(name).solve(problem, limit=10)
    assert found.complete
    assert sorted(found.assignments.tolist()) == [[3, 253, 4], [4, 254, 2]]


@pytest.mark.parametrize(
    ("form", "lower", "goal"),
    [
        ("xcsp3", 2**31, None),
        ("xcsp3", 2**16, "x[0] * x[1]"),
        ("wcsp", 0, f"x[0] * {2**55}"),
        ("cfn", 2**55, "x[0]"),
        ("cnf", 0, f"x[0] * {2**62} + x[1]"),
    ],
)
def test_integers_too_large_are_refused(form, lower, goal):
    with pytest.raises(LimitError):
        export(model_from_text({"x": ([2], lower, lower + 1)}, minimize=goal), form)


def test_xcsp3_has_groups_slices_and_globals():
    text = export(square(9, [*LINES, BOXES]), "xcsp3")["model.xml"]
    assert text.count("<allDifferent>") == 2
    assert "<matrix> x[][] </matrix>" in text and "<args> x[3..5][6..8] </args>" in text


def test_cnf_shows_and_maps_only_the_real_variables():
    files = export(model_from_text({"x": ([2], 5, 7), "y": ([], 0, 1)}, minimize="x[0] * y"), "cnf")
    lines = files["model.cnf"].splitlines()
    assert {"c p show 1 2 3 4 5 6 7 0", "c map x[1] 5 4 5 6", "c map y 0 -7 7"} <= set(lines)
    assert f"p cnf 7 {sum(line[0] not in 'cp' for line in lines)}" in lines
    assert sorted(files) == ["model.cnf", "model.wcnf"]


def test_toulbar2_counts_past_64_bits():
    model = model_from_text({"x": ([80], 1, 3)}, ["x[i] != x[i + 1] for i in range(79)"])
    counted = installed("wcsp").count(Problem(model))
    assert (counted.solutions, counted.exact) == (3 * 2**79, True)


def test_sat_pruner_proves_a_sudoku_difference_from_the_cliques():
    pairs = [
        f"x[{a // 9}, {a % 9}] != x[{b // 9}, {b % 9}]"
        for a, b in itertools.combinations(range(81), 2)
        if a // 9 == b // 9 or a % 9 == b % 9 or (a // 27, a % 9 // 3) == (b // 27, b % 9 // 3)
    ]
    assert installed("cnf").prune(Problem(square(9, pairs)), [0], seconds=30) == [True]


@pytest.mark.parametrize(
    ("name", "template"),
    [("xcsp3", "model.xml.j2"), ("wcsp", "model.wcsp.j2"), ("cnf", "model.cnf.j2")],
)
def test_an_unreadable_file_is_undecided(name, template, tmp_path):
    (tmp_path / name).mkdir()
    (tmp_path / name / template).write_text("not a model\n")
    found = installed(name, tmp_path).solve(Problem(KNOWN["latin"][0]))
    assert (len(found.assignments), found.complete, bool(found.failure)) == (0, False, True)


def test_the_official_checker_overrules_ace(monkeypatch):
    backend, run = installed("xcsp3"), process.run
    lie = (
        "v <instantiation> <list> x[] </list> <values> 1 1 </values> </instantiation>\n"
        "s SATISFIABLE\n"
    )

    def lying(command, *args, **options):
        solving = "main.Head" in command
        return process.Finished(lie, "", 0) if solving else run(command, *args, **options)

    monkeypatch.setattr(process, "run", lying)
    found = backend.solve(Problem(row(2, ["x[0] != x[1]"])))
    assert not len(found.assignments)
    assert "checker does not accept" in found.failure
