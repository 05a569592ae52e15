import itertools
from dataclasses import replace

import numpy as np
import pytest

from modelgen.ir import evaluate
from modelgen.ir.build import model_from_text
from modelgen.ir.model import FORBIDDEN, CostTable
from modelgen.ir.nodes import Const, Ref
from modelgen.ir.problem import Problem

RULES = [
    "x[0] != x[1]",
    "all_different([x[1], x[2], x[3]])",
    "x[0] + x[2] + x[4] <= 1",
    "abs(x[3] - x[4]) >= 1",
    "max(x[i] for i in range(5)) == 2",
    "x[1] * x[4] != -1",
    "table([x[0], x[3], x[4]], rows)",
    "not table([x[1], x[2], x[4]], rows)",
]


@pytest.fixture
def random_network():
    """Five cells with a few rules and cost tables, and every solution with its cost."""

    def make(seed, tables=4):
        rng = np.random.default_rng(seed)
        rules = rng.choice(RULES, rng.integers(4), replace=False).tolist()
        data = {"rows": rng.integers(-1, 3, (30, 3))}
        costs = []
        for _ in range(tables):
            cells = rng.choice(5, rng.integers(1, 4), replace=False).tolist()
            table = rng.integers(-100, 100, (4,) * len(cells))
            table[rng.random(table.shape) < 0.1] = FORBIDDEN
            costs.append(CostTable(tuple(Ref("x", (Const(c),)) for c in cells), table))
        model = model_from_text({"x": ([5], -1, 2)}, rules, data)
        problem = Problem(replace(model, costs=tuple(costs), precision=2))
        rows = np.array(list(itertools.product(range(-1, 3), repeat=5)))
        rows = rows[evaluate.valid(problem, rows)]
        return problem, rows, evaluate.cost(problem, rows)

    return make


@pytest.fixture
def latin():
    def make(n):
        rules = [
            "all_different(x[i, j] for j in range(n)) for i in range(n)",
            "all_different(x[i, j] for i in range(n)) for j in range(n)",
        ]
        return Problem(model_from_text({"x": (["n", "n"], 1, "n")}, rules, {"n": n}))

    return make
