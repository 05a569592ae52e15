"""toulbar2's functions in intention, against toulbar2 itself on every assignment."""

import json
import subprocess
import sys

import pytest

from modelgen import Model
from modelgen.backend.registry import load_backend
from modelgen.data.models import read_model
from modelgen.errors import InputError
from modelgen.ir import evaluate
from modelgen.ir.problem import Problem
from modelgen.verify import conformance

# toulbar2 keeps its state in the process, so each file gets a fork. Its own helpers are cut off.
NATIVE = """
import json, os, sys, pytoulbar2
for path in sys.argv[1:]:
    if not os.fork():
        solver = pytoulbar2.CFN(verbose=-1)
        solver.Option.allSolutions = 10**6
        solver.NoPreprocessing()
        solver.Read(path)
        solver.Solve(allSolutions=10**6)
        with open(path + ".json", "w") as file:
            json.dump([[row[:4], cost] for cost, row in solver.CFN.solutions()], file)
        os._exit(0)
    os.wait()
"""
AUTOMATON = "3 1 0 1 2 5 0 0 0 0 1 1 1 0 2 1 1 0 2 2 2"
GRAMMAR = "4 2 0 6 1 0 0 0 1 0 1 2 1 0 1 3 1 2 0 3 0 1 0 0 3 1"
WEIGHTED = "4 2 0 6 3 0 0 0 2 3 0 1 2 1 3 0 1 3 0 3 2 0 3 3 2 1 0 1 2 3 1 0"
WCSP = [
    *(f"2 0 2 -1 {sign} {rest}" for sign in (">=", ">", "<=", "<", "=") for rest in ("1 0", "-1 1")),
    "2 0 1 -1 disj 1 2 3", "2 0 1 -1 disj 1 2 20",
    "3 0 1 2 -1 alldiff", "4 0 1 2 3 -1 alldiff 1 0 0", "4 0 1 2 3 -1 alldiff 2 0 2",
    *(f"4 0 1 2 3 -1 {rest}" for rest in (
        "gcc 2 0 1 2 2 0 1 0", "knapsackp 3 1 0 2 1 1 3 1 2 -4 2 0 1 1 2",
        "knapsackv 2 3 0 0 2 1 1 3 3 2 -1", "clique 1 1 1 1 1 2 0 1 1 2",
        "salldiff var 2", "salldiff dec 2", "salldiff decbi 3", "salldiffdp var 2",
        "sgcc var 2 2 0 2 3 1 0 1", "sgcc dec 2 2 0 2 3 1 0 1", "sgcc wdec 1 2 0 2 3 2 5 1 0 1 3 4",
        "sgccdp var 2 2 0 2 3 1 0 1", "sgcckp hard 20 2 0 2 3 1 0 1",
        "ssame 3 2 2 0 2 1 3", "ssame 20 2 2 0 1 2 3",
        "samong var 2 2 3 2 0 2", "samongdp var 20 1 1 1 1",
        f"sregular var 3 {AUTOMATON}", f"sregular var 20 {AUTOMATON}", f"sregulardp var 7 {AUTOMATON}",
        f"sregular edit 3 {AUTOMATON}",
        f"sgrammardp var 3 {GRAMMAR}", f"sgrammar var 20 {GRAMMAR}", f"sgrammardp weight 20 {WEIGHTED}",
        "smaxdp 5 3 0 0 1 1 1 9 3 2 20",
        "wregular 2 1 0 1 2 0 0 1 3 4 0 0 0 0 0 1 1 2 1 2 0 1 1 2 1 4",
        *(f"{kind} {metric} {cost} {more}" for metric, cost in (("hard", 3), ("hard", 20), ("lin", 2), ("quad", 2)) for kind, more in (
            ("wgcc", "2 0 2 3 1 0 1"), ("wamong", "2 0 2 3 4"), ("wsame", ""),
            ("wsamegcc", "2 0 1 1 1 0 1"), ("wsum", "== 3"), ("wsum", "< 4"), ("wvarsum", "<="),
            ("woverlap", "> 1"),
        )),
        "wsum lin 2 != 3", "wsum lin 2 >= 6", "wvaramong hard 4 2 1 2",
        "wdiverse 3 0 1 2 0", "whdiverse 2 0 1 2 0", "wtdiverse 4 0 1 2 0",
    )),
    *(f"3 0 1 2 -1 walldiff {price}" for price in ("hard 3", "hard 20", "lin 2", "quad 2")),
    "3 0 1 2 -1 salldiffkp hard 20", "3 0 1 2 -1 MST",
    "2 1 3 -1 wcsp 2 5 0 0 inner 2 3 2 9 3 3 2 0 1 1 2 0 0 4 1 2 9 1 0 0 1 2 2",
]  # fmt: skip
CFN = [
    "type: wamong params: {metric: lin cost: 0.7 values: [0 2] min: 1 max: 1}",
    "type: salldiff params: {metric: var, cost: 1.25}",
    "type: alldiff params: {exceptedvalues: [0] deltacosts: []}",
    "type: gcc params: {bounds: [[0 0 1] [1 2 3]] deltacosts: []}",
    "type: sgcc params: {metric: wdec cost: 0.5 bounds: [[0 1 2 0.2 0.3] [1 3 4 0.2 0.1]]}",
    "type: ssame params: {cost: 1.2 vars1: [a c] vars2: [b 3]}",
    "type: clique params: {rhs: 1 values: [[1] [0 1] [2] [1]]}",
    "type: smaxdp params: {defaultcost: 0.3 tuples: [[a 0 4] [1 1 0.1]]}",
    "type: wdiverse params: {distance: 3 values: [0 1 0 1]}",
    "type: wsum params: {metric: quad cost: 0.1 comparator: <= to: 4}",
    "type: wregular params: {nb_states: 2 starts: [[0 0.5]] ends: [[1 -1.0]] transitions: [[0 0 0 0.5] [0 1 1 -0.2] [1 2 1 0]]}",
    "type: sregular params: {metric: var cost: 1.0 nb_states: 2 starts: [0] ends: [0 1] transitions: [[0 0 0][0 1 1][1 1 1]]}",
    "type: sgrammardp params: {metric: var cost: 1.1 nb_symbols: 4 nb_values: 2 start: 0 terminals: [[1 0][3 1]] non_terminals: [[0 0 0][0 1 2][0 1 3][2 0 3]]}",
]  # fmt: skip
FILES = [
    *((".wcsp", f"p 4 3 2 20\n3 3 3 3\n1 1 0 1\n2 5\n{function}\n") for function in WCSP),
    *((".cfn", "{problem: {name: p mustbe: <5.00}\nvariables: {a: 3 b: 3 c: 3 d: 3}\nfunctions: {\n"
       f"f: {{scope: [b] costs: [0 -1 0.5]}}\nf: {{scope: [a b c d] {function}}}\n}}}}\n") for function in CFN),
    *((".cfn", f"{{{{p <9}} [3 3 3 3] [{function}]}}\n") for function in (
        "{[0 1] >= [1 1]}", "{[0 1] = [1 1]}", "{[0 1] <= [1 1]}", "{[0 1] < [0 0]}", "{[0 1] disj [1 2 3]}",
        "{[0 1] g} g {[2 3] 1 [0 v1 4 2 2 inf]} {[0] [1 2 9]} // a remark\n{[] [-2]}",
        "{[0 1 2 3] wamong {hard 3 [1 2] 3 4}}",
    )),
    *((".cfn", f"{{{{p <9}} [[p q r] [q r p] [r s v0] 2] [{{[0 1 2 3] {function}}}]}}\n") for function in (
        "alldiff {[] []}", "alldiff {[1] []}", "gcc {[[0 1 2] [1 0 1]] []}", "salldiff {var 2}",
    )),
    *((".wcsp", f"p 4 5 1 20\n{sizes}\n{function}\n") for sizes, function in (
        ("-5 -5 1 1", "2 0 1 -1 sdisj 1 2 3 4 2 5"), ("-5 2 1 1", "1 0 3 2 1 0 3 0"),
        ("2 2 2 2", "4 0 1 2 3 -1 knapsack 6 2 3 4 -1"),
        ("2 2 2 2", "4 0 1 2 3 -1 knapsackc 6 1 1 2 1 1 3 1 1 4 1 1 5 1 2 1 1 2 1"),
    )),
    (".cfn", """{{p <9} [2 2 2 2] [{[0 1 3] cfnconstraint {
        {{inner <100} {x0 2 x1 2 x3 2} [{[0] [0 -3]} {[1] [-1 0]} {[2] [0 2]}]
        }
        -1 1 0 0}}]}\n"""),
]  # fmt: skip


def cheapest(pairs):
    return {tuple(row): pytest.approx(cost) for row, cost in sorted(pairs, reverse=True)}


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    pytest.importorskip("pytoulbar2")
    folder = tmp_path_factory.mktemp("networks")
    paths = [folder / f"{number}{suffix}" for number, (suffix, _) in enumerate(FILES)]
    for path, (_, text) in zip(paths, FILES, strict=True):
        path.write_text(text)
    subprocess.run([sys.executable, "-c", NATIVE, *paths], check=True, capture_output=True)
    return paths


@pytest.mark.parametrize("number", range(len(FILES)))
def test_every_assignment_costs_what_toulbar2_says(paths, number):
    problem = Problem(Model.load(paths[number]).ir)
    found = load_backend("cpmpy").solve(problem, limit=10**4)
    costs = evaluate.cost(problem, found.assignments) / 10**problem.model.precision
    ours = [*zip(found.assignments[:, :4].tolist(), costs.tolist(), strict=True)]
    native = json.loads(paths[number].with_name(f"{paths[number].name}.json").read_text())
    assert found.complete and cheapest(ours) == cheapest(native) != {}, FILES[number][1]
    assert len(ours) == len(native)


def test_a_global_that_no_solution_can_afford_to_break_is_a_rule(tmp_path):
    (tmp_path / "p.wcsp").write_text("p 3 3 1 5\n3 3 3\n3 0 1 2 -1 salldiff var 5\n")
    model = read_model(tmp_path / "p.wcsp")
    assert [rule.expr.function for rule in model.rules] == ["all_different"]
    assert len(model.variables) == 3 and not model.costs


@pytest.mark.parametrize(("bound", "count"), [(12, 7), (7, 2), (5, 0)])
def test_the_bound_of_a_network_is_written_as_one(tmp_path, bound, count):
    functions = "2 1 0 2 2 0 0 6 1 1 3\n2 1 2 4 2 0 0 3 1 1 6\n1 2 0 1 1 2\n"
    (tmp_path / "p.wcsp").write_text(f"p 3 2 3 {bound}\n2 2 2\n{functions}")
    model, backend = read_model(tmp_path / "p.wcsp"), load_backend("wcsp")
    assert backend.count(Problem(model)).solutions == count
    assert "knapsack" not in (text := backend.emit([Problem(model)])["model.wcsp"])
    assert text.split()[1] == "3"
    assert conformance.check(backend, model) is None


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("3 0 1 2 -1 alldiff 1 0 1 2 5", "line 3: .*`deltacosts`"),
        ("3 0 1 2 -1 wsame hard 1", "line 3: .*two halves"),
        ("3 0 1 2 -1 wsum cubic 1 == 2", "line 3: `metric` is 'cubic'"),
        ("3 0 1 2 -1 >= 1 1", "line 3: .*two variables"),
    ],
)
def test_what_is_not_read_is_refused_by_name(tmp_path, function, message):
    (tmp_path / "p.wcsp").write_text(f"p 3 3 1 5\n3 3 3\n{function}\n")
    with pytest.raises(InputError, match=message):
        read_model(tmp_path / "p.wcsp")
