"""Large files become a few rules with loops, which mean what the many did."""

import random

import numpy as np
import pytest

from modelgen.data.models import catalogue, read_model, rolling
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
    for module, limit in ((catalogue, "_UNROLLED"), (rolling, "MANY"), (cost_objective, "MANY")):
        monkeypatch.setattr(module, limit, 1)
    model = read_model(path)
    assert [v.columns for v in model.variables] == [("x0", "x1", "x2", "x3", "x4", "x5")]
    assert len(model.rules) <= 2 and catalogue.PACKED in model.notes
    assert costs_of(Problem(model)) == expected and max(expected) > 0
    assert costs_of(cost_objective.costs_as_objective(Problem(model))) == expected
