"""The emitted MiniZinc model keeps the user's words, and takes the user's own files."""

from dataclasses import replace

import numpy as np
import pytest

from modelgen.backend.registry import load_backend
from modelgen.data.zinc.assignments import read_assignments
from modelgen.data.zinc.declarations import read_declarations
from modelgen.ir import evaluate, modelfile
from modelgen.ir.build import model_from_text
from modelgen.ir.model import Binding, CostTable, Objective, Parameter, Source
from modelgen.ir.nodes import Ref
from modelgen.ir.parse import parse, parse_rule
from modelgen.ir.problem import Problem
from modelgen.ir.schema import Axis, Set, Type

EVERY = ["-a", "--output-mode", "dzn"]


def emit(model, *bindings):
    return load_backend("minizinc").emit([Problem(model, b) for b in bindings or [None]])


def with_data(files, data):
    """The emitted model beside the user's data in place of ours."""
    return {"model.mzn": files["model.mzn"], "own.dzn": data}


def arrays(values):
    return {name: np.array(value, np.int64) for name, value in values.items()}


@pytest.fixture
def declared(tmp_path):
    """A model from MiniZinc declarations, rules as text and one instance."""

    def build(source, rules, values, labels=None, extra=()):
        (tmp_path / "declare.mzn").write_text(source, encoding="utf-8")
        model = read_declarations(tmp_path / "declare.mzn")
        return replace(
            model,
            rules=(*model.rules, *map(parse_rule, rules)),
            parameters=(*model.parameters, *extra),
            instances=(Binding("small", arrays(values), labels or {}),),
        )

    return build


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ("x[i] < x[i + 1] for i in range(n - 1)", "forall(i in 1..n - 1)(x[i] < x[i + 1])"),
        ("x[i] - x[i - 1] >= 1 for i in range(1, n)", "forall(i in 2..n)(x[i] > x[i - 1])"),
        ("x[0] + 2 <= x[n - 1]", "x[1] + 2 <= x[n]"),
        ("all_different(x[i] - i for i in range(n))", "all_different([x[i] - i | i in 1..n])"),
        ("x[x[i] - 1] != i + 1 for i in range(n)", "forall(i in 1..n)(x[x[i]] != i)"),
        ("x[x[i] - 1] == i + 1 for i in range(n)", "inverse(x, x)"),
        ("x[v - 1] != v for v in range(1, n + 1)", "forall(v in 1..n)(x[v] != v)"),
        ("(x[0] == 1) == (x[1] != 2)", "x[1] = 1 <-> x[2] != 2"),
        ("circuit(x[i] - 1 for i in range(n))", "circuit(x)"),
        ("x[i] != x[mod(i + 1, n)] for i in range(n)", "(x[i] != x[i mod n + 1])"),
        ("sum(x[i] * (i + 1) for i in range(n)) > 9", "sum(i in 1..n)(x[i] * i) > 9"),
        (
            "sum(x[i + k] for k in range(2)) > 2 for i in range(n - 1)",
            "forall(i in 1..n - 1)(sum(k in 0..1)(x[i + k]) > 2)",
        ),
    ],
)
def test_shifts_are_folded(rule, code):
    model = model_from_text({"x": (["n"], 1, "n")}, [rule], {"n": 4})
    assert code in emit(model)["model.mzn"]


DEPOT = """
    enum TOWN; enum Van = {small, 'extra large'}; int: k; set of int: DAY = 0..k;
    set of int: SIDE = 1..2; array[TOWN] of set of TOWN: near; array[TOWN] of float: cost;
    array[TOWN] of string: motto; array[DAY, SIDE] of opt int: spare; int: total = k + card(TOWN);
    var set of TOWN: depots; array[DAY] of var Van: van; var bool: rush; var {0, total}: fee;
"""
DEPOT_RULES = [
    "depots[t] or any(depots[u] for u in range(n_town) if u != t if near[t, u])"
    " for t in range(n_town)",
    "sum(depots[t] for t in range(n_town)) == 1",
    "sum(cost[t] * depots[t] for t in range(n_town)) <= 25",
    "van[d] < van[d + 1] for d in range(k)",
    "rush == (fee > 0)",
    "rush == 1",
]


@pytest.fixture
def depot(declared):
    values = {"n_town": 2, "k": 1, "near": [[0, 1], [1, 0]], "cost": [25, 31]}
    model = declared(DEPOT, DEPOT_RULES, values, {"TOWN": ("Ely", "St Ives")})
    decimals = (replace(p, type=Type(places=1)) if p.type.places else p for p in model.parameters)
    return replace(model, parameters=tuple(decimals))


def test_declarations_come_back_as_they_were_written(depot):
    text = emit(depot)["model.mzn"]
    for line in (
        "enum TOWN;",
        "enum Van = {small, 'extra large'};",
        "set of int: DAY = 0..k;",
        "array[TOWN] of set of TOWN: near;",
        "array[TOWN] of float: cost;",
        "var set of TOWN: depots;",
        "array[DAY] of var Van: van;",
        "var bool: rush;",
        "var {0, total}: fee;",
        "constraint forall(t in TOWN)"
        "(t in depots \\/ exists(u in near[t] where u != t)(u in depots));",
        "constraint card(depots) = 1;",
        "constraint forall(d in 0..k - 1)(van[d] < van[d + 1]);",
        "constraint rush;",
    ):
        assert f"\n{line}\n" in text


def test_the_users_data_runs_and_only_their_variables_are_printed(minizinc, depot):
    own = """TOWN = {Bath, Wells, York}; k = 1; near = [{Wells}, {}, {Bath, Wells}];
        cost = [1.0, 2.5, 0.5]; motto = ["a", "b", "c"];
        spare = array2d(DAY, SIDE, [1, 2, <>, 4]);"""
    files = emit(depot)
    finer = with_data(files, own.replace("2.5", "2.55"))
    ours, theirs, decomposed, refused = minizinc(
        (files, EVERY),
        (with_data(files, own), EVERY),
        (with_data(files, own), ["-G", "std", *EVERY]),
        (finer, EVERY),
    )
    assert ours.err == theirs.err == decomposed.err == ""
    assert "depots = {Ely};" in ours.out and ours.solutions == 1
    (solution,) = read_assignments(theirs.out, "out")
    assert {name: field.cells.tolist() for name, field in solution.items()} == {
        "depots": ("Wells",),
        "van": ["small", "extra large"],
        "rush": True,
        "fee": 4,
    }
    assert decomposed.out == theirs.out
    assert "cost may have at most 1 decimal place" in refused.err


def test_a_rule_follows_its_member_and_lapses_without_it(minizinc, declared):
    ann = Parameter("ann", source=Source("member", "P", keys=("Ann Lee",)))
    rules = ["x[ann] == 1 for _ in once if ann >= 0", "sum(x[p] for p in range(n_p)) == 1"]
    values, labels = {"n_p": 2, "ann": 0}, {"P": ("Ann Lee", "Bo")}
    files = emit(declared("enum P; array[P] of var bool: x;", rules, values, labels, [ann]))
    assert 'forall(p in P where show(p) = "Ann Lee")(x[p])' in files["model.mzn"]
    jobs = [(with_data(files, f"P = {{Cy, {other}}};"), EVERY) for other in ("'Ann Lee'", "Di")]
    moved, absent = minizinc(*jobs)
    assert moved.solutions == 1 and "x = [Cy: false, 'Ann Lee': true];" in moved.out
    assert (absent.solutions, absent.err) == (2, "")


def sized(**changes):
    """Sizes that all follow from the data."""
    model = model_from_text(
        {"x": (["n"], "least", "horizon"), "y": (["top + 1"], 0, 0)},
        ["x[i] >= w[i] + bonus[1] for i in range(n)", "x[0] == side * rows"],
    )
    parameters = (
        Parameter("n", source=Source("extent", "x")),
        Parameter("side", source=Source("root", "x")),
        Parameter("rows", source=Source("length", "notes", 1)),
        Parameter("w", (Ref("n"),), Source("data", "weight")),
        Parameter("top", source=Source("highest", "weight")),
        Parameter("least"),
        Parameter("bonus", (parse("2"),)),
        Parameter("horizon", source=Source("upper", "x"), otherwise=parse("top + 1")),
    )
    values = {"n": 1, "side": 1, "rows": 3, "w": [2], "top": 2, "least": 1, "bonus": [0, 1]}
    notes = Parameter("notes", source=Source("data", "notes"), axes=(Axis(""),) * 2)
    binding = Binding("small", arrays(values | {"horizon": 3} | changes))
    return replace(model, parameters=parameters, unused=(notes,), instances=(binding,))


def test_sizes_are_derived_from_the_data(minizinc):
    files = emit(sized())
    assert set(read_assignments(files["model.dzn"], "")[0]) == {"weight", "notes"}
    own = with_data(files, "weight = [1, 3, 3, 3]; notes = [| 7, 7 |];")
    ours, theirs = minizinc((files, EVERY), (own, EVERY))
    assert (ours.err, ours.out.split("\n")[:2]) == ("", ["x = [3];", "y = [0, 0, 0];"])
    assert theirs.out.split("\n")[:2] == ["x = [4, 4, 4, 4];", "y = [0, 0, 0, 0];"]


def test_a_horizon_that_an_instance_states_otherwise_stays_data():
    assert "horizon = 9;" in emit(sized(horizon=9))["model.dzn"]


def test_data_with_a_default_may_be_left_out(minizinc):
    model = model_from_text({"x": ([], 1, "cap")}, data={"n": 2, "cap": 3})
    n, cap = model.parameters
    files = emit(replace(model, parameters=(n, replace(cap, otherwise=parse("2 * n")))))
    runs = minizinc((files, EVERY), (with_data(files, "n = 2;"), EVERY))
    assert [run.solutions for run in runs] == [3, 4]


def test_one_field_gives_two_scales_and_decimal_decisions_print_as_decimals(minizinc):
    model = model_from_text(
        {"h": ([1], 0, 99)}, ["h[0] == a", "h[0] * 10 == b"], {"a": 75, "b": 750}
    )
    scaled = (
        replace(p, source=Source("data", "hours"), type=Type(places=places))
        for places, p in enumerate(model.parameters, 1)
    )
    variables = (replace(model.variables[0], type=Type(places=1)),)
    files = emit(replace(model, parameters=tuple(scaled), variables=variables))
    assert "hours = 7.50;" in files["model.dzn"]
    (run,) = minizinc((with_data(files, "hours = 2.5;"), EVERY))
    (solution,) = read_assignments(run.out, "out")
    assert ({name: f.cells.tolist() for name, f in solution.items()}, run.err) == ({"h": [2.5]}, "")


def test_names_from_sheets_are_enums_in_the_data_and_dates_are_numbered():
    model = model_from_text({"on": (["a", "b"], 0, 1)}, data={"a": 2, "b": 2})
    labels = {"cook": ("Ana", "Li Na"), "day": ("2031-03-01", "2031-03-02")}
    files = emit(
        replace(
            model,
            variables=(replace(model.variables[0], axes=(Axis("cook"), Axis("day"))),),
            parameters=(Parameter("a", source=Source("count", "cook")), model.parameters[1]),
            sets=(Set("cook", Ref("a"), "name"), Set("day", Ref("b"), "date")),
            instances=(replace(model.instances[0], labels=labels),),
        )
    )
    assert "array[COOK, DAY] of var 0..1: on;" in files["model.mzn"]
    assert files["model.dzn"].split("\n")[1:] == [
        "% day: 1=2031-03-01, 2=2031-03-02",
        "b = 2;",
        "COOK = {Ana, 'Li Na'};",
        "",
    ]


def test_costs_over_enums_compile_with_no_warning(minizinc):
    model = model_from_text({"seat": ([], 0, 1), "bell": ([], 0, 1)})
    labels = ("none", "computed_domain"), ("none", "brass")
    variables = (replace(v, labels=own) for v, own in zip(model.variables, labels, strict=True))
    table = CostTable((Ref("seat"), Ref("bell")), np.array([[5, 4], [np.iinfo(np.int64).max, 2]]))
    (run,) = minizinc((emit(replace(model, variables=tuple(variables), costs=(table,))), []))
    assert run.err == "" and "seat = seat_computed_domain;\nbell = brass;" in run.out


def roster(ward, nurses, days):
    model = modelfile.loads(ward.read_text(encoding="utf-8"))
    (grid,), last = model.variables, model.instances[-1]
    sizes = {extent.name: size for extent, size in zip(grid.shape, (nurses, days), strict=True)}
    return Problem(model, Binding("larger", {**last.values, **arrays(sizes)}))


@pytest.mark.parametrize("size", [(9, 14), (16, 21), (20, 28)])
def test_a_roster_is_solved_by_the_plain_command(minizinc, ward, size):
    problem = roster(ward, *size)
    (run,) = minizinc((load_backend("minizinc").emit([problem]), ["--time-limit", "60000"]))
    (grid,) = read_assignments(run.out, "out")[0].values()
    codes = [problem.model.variables[0].labels.index(cell) for cell in grid.cells.flat]
    assert evaluate.valid(problem, np.array([codes])).all()
    # The Gecode that is built into the WebAssembly package has no restarts.
    assert run.err in ("", "Warning, ignored search annotation: restart_luby(250)")


def test_the_plain_search_lists_each_solution_once(minizinc):
    rule = "sum(x[i] != 0 for i in range(n)) == 1"
    small, large = (emit(model_from_text({"x": (["n"], 0, 1)}, [rule], {"n": n})) for n in (9, 60))
    runs = minizinc((small, ["-a"]), (large, ["-a", "-D", "plain_search=true"]))
    assert [(run.solutions, run.out[-11:]) for run in runs] == [
        (n, "==========\n") for n in (9, 60)
    ]


def test_chuffed_solves_a_roster(minizinc_2_10, ward):
    files = load_backend("minizinc").emit([roster(ward, 9, 14)])
    (run,) = minizinc_2_10((files, ["--solver", "chuffed", "-f"]))
    assert run.solutions == 1


PROJECT = """
    int: n_resources; int: n_tasks; set of int: RESOURCE = 1..n_resources;
    set of int: TASK = 1..n_tasks; array[RESOURCE] of int: capacity; array[TASK] of int: duration;
    array[RESOURCE, TASK] of int: need; array[TASK] of set of TASK: after; int: horizon;
    array[TASK] of var 0..horizon: start;
"""
PROJECT_BY_HAND = """
    include "cumulative.mzn";
    constraint forall(t in TASK, u in after[t])(start[t] + duration[t] <= start[u]);
    constraint forall(r in RESOURCE)(cumulative(start, duration, need[r, ..], capacity[r]));
    solve minimize max(t in TASK)(start[t] + duration[t]);
"""
TASKS, RESOURCES = "for t in range(n_tasks)", "for r in range(n_resources)"


@pytest.mark.parametrize(
    "resources",
    [
        f"cumulative([start[t] {TASKS}], [duration[t] {TASKS}], [need[r, t] {TASKS}], capacity[r])"
        f" {RESOURCES}",
        f"sum(need[r, t] * (start[t] <= time < start[t] + duration[t]) {TASKS}) <= capacity[r]"
        f" {RESOURCES} for time in range(horizon + 1)",
    ],
    ids=["global", "time-indexed"],
)
def test_a_project_flattens_as_a_hand_written_one_does(minizinc, declared, resources):
    random, tasks = np.random.default_rng(0), 60
    duration = random.integers(1, 11, tasks)
    values = {
        "n_resources": 4,
        "n_tasks": tasks,
        "capacity": [15] * 4,
        "duration": duration,
        "need": random.integers(0, 11, (4, tasks)),
        "after": np.triu(random.random((tasks, tasks)) < 0.05, 1),
        "horizon": duration.sum(),
    }
    order = f"start[t] + duration[t] <= start[u] {TASKS} for u in range(n_tasks) if after[t, u]"
    makespan = Objective(parse(f"max(start[t] + duration[t] {TASKS})"))
    files = emit(replace(declared(PROJECT, [order, resources], values), objective=makespan))
    flatten = ["-c", "--output-fzn-to-stdout", "--no-output-ozn"]
    runs = minizinc((files, flatten), (files | {"model.mzn": PROJECT + PROJECT_BY_HAND}, flatten))
    ours, theirs = (run.out.count("\nconstraint ") for run in runs)
    assert tasks < ours <= 2 * theirs


def test_a_clamped_position_counts_from_one():
    rule = "x[max([i - 1, 0])] <= x[i] for i in range(n)"
    model = model_from_text({"x": (["n"], 0, 3)}, [rule], {"n": 3})
    assert "x[max([i - 1, 1])] <= x[i]" in emit(model)["model.mzn"]


def test_a_long_rule_is_broken_at_its_connective():
    name = "the_shift_that_each_member_of_the_staff_works"
    rule = f"implies({name}[i] == 1, {name}[i + 1] == 2) for i in range(n - 1)"
    model = model_from_text({name: (["n"], 0, 3)}, [rule], {"n": 3})
    assert f"\n  {name}[i] = 1\n  -> {name}[i + 1] = 2\n" in emit(model)["model.mzn"]
