"""Large files become a few rules with loops, which mean what the many did."""

import math
import random
from itertools import product

import numpy as np
import pytest

from modelgen.backend.registry import load_backend
from modelgen.data.models import catalogue, read_model
from modelgen.ir import evaluate
from modelgen.ir.problem import Problem
from modelgen.rewrite import cost_objective
from modelgen.verify.assignments import every_assignment


def network(rng):
    """Six variables, with tables that forbid two pairs and tables of costs."""
    lines = ["p 6 3 24 1000", "3 3 3 3 3 3"]
    for number in range(24):
        (a, b), pairs = rng.sample(range(6), 2), rng.sample(range(9), 2)
        costs = [1000 if number < 4 else rng.randint(1, 9) for _ in pairs]
        rows = (f"{p // 3} {p % 3} {cost}" for p, cost in zip(pairs, costs, strict=True))
        lines.append(f"2 {a} {b} 0 2 {' '.join(rows)}")
    return "\n".join(lines)


def costs_of(problem):
    rows = every_assignment(problem)
    return np.where(evaluate.valid(problem, rows), evaluate.cost(problem, rows), -1).tolist()


@pytest.mark.parametrize("seed", range(5))
def test_a_large_network_is_packed_and_keeps_its_costs(tmp_path, monkeypatch, seed):
    (path := tmp_path / "p.wcsp").write_text(network(random.Random(seed)))
    expected = costs_of(Problem(read_model(path)))
    for module, limit in ((catalogue, "_UNROLLED"), (catalogue, "MANY"), (cost_objective, "MANY")):
        monkeypatch.setattr(module, limit, 1)
    model = read_model(path)
    assert [v.columns for v in model.variables] == [("x0", "x1", "x2", "x3", "x4", "x5")]
    assert len(model.rules) <= 2 and catalogue.PACKED in model.notes
    assert costs_of(Problem(model)) == expected and max(expected) > 0
    assert costs_of(cost_objective.costs_as_objective(Problem(model))) == expected


def tables(rng):
    """Supports and conflicts that all differ, on domains with a hole, an offset and a wide span."""
    domains = {"a": [-1, 0, 2], "b": [1, 2, 3], "c": [0, 1], "d": [0, 1, 2], "e": [0, 200]}
    lines = []
    for number, (kind, size) in enumerate([("supports", 0.9)] * 8 + [("conflicts", 0.1)] * 3):
        scope = rng.sample(sorted(domains), rng.choice((2, 2, 3))) if number else ["e", "b"]
        rows = list(product(*map(domains.get, scope)))
        rows = sorted([*rng.sample(rows, math.ceil(size * len(rows)) - 1), (9,) * len(scope)])
        text = "".join(f"({','.join(map(str, row))})" for row in rows)
        lines.append(
            f"<extension><list>{' '.join(scope)}</list><{kind}>{text}</{kind}></extension>"
        )
    declared = "".join(f'<var id="{k}">{" ".join(map(str, v))}</var>' for k, v in domains.items())
    return (
        f'<instance format="XCSP3" type="CSP"><variables>{declared}</variables>'
        f"<constraints>{''.join(lines)}</constraints></instance>"
    )


def solutions(model):
    rows = every_assignment(problem := Problem(model))
    return rows[evaluate.valid(problem, rows)].tolist()


@pytest.mark.parametrize("seed", range(3))
def test_tables_that_differ_share_loops_and_keep_their_solutions(tmp_path, monkeypatch, seed):
    (path := tmp_path / "p.xml").write_text(tables(random.Random(seed)))
    apart = read_model(path)
    for limit in ("_UNROLLED", "MANY"):
        monkeypatch.setattr(catalogue, limit, 1)
    model = read_model(path)
    assert {p.name for p in model.parameters} >= {"is allowed", "allowed row"}
    assert solutions(model) == solutions(apart) != []
    for name in ("cnf", "wcsp", "xcsp3", "minizinc", "cpmpy"):
        if not (backend := load_backend(name)).missing():
            found = backend.solve(Problem(model), limit=1000)
            assert sorted(found.assignments.tolist()) == sorted(solutions(apart)), name


def test_many_tables_of_supports_are_one_rule_and_export_as_tables(tmp_path, monkeypatch):
    lines = (
        f"<extension><list>x[{k}] x[{k + 1}]</list><supports>(0,1)(1,{k})</supports></extension>"
        for k in range(4)
    )
    (path := tmp_path / "p.xml").write_text(
        '<instance format="XCSP3" type="CSP"><variables><array id="x" size="[5]">0..3</array>'
        f"</variables><constraints>{''.join(lines)}</constraints></instance>"
    )
    for limit in ("_UNROLLED", "MANY"):
        monkeypatch.setattr(catalogue, limit, 1)
    model = read_model(path)
    assert len(model.rules) == 1
    assert load_backend("xcsp3").emit([Problem(model)])["model.xml"].count("<supports>") == 4
