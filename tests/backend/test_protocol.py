import numpy as np
import pytest

from modelgen.backend import protocol
from modelgen.backend.protocol import Backend, Solutions
from modelgen.backend.registry import backend_for_format, load_backend
from modelgen.errors import InputError
from modelgen.ir import evaluate
from modelgen.ir.build import model_from_text
from modelgen.ir.parse import parse_rule
from modelgen.ir.problem import Problem
from modelgen.verify.assignments import every_assignment

ROWS = "all_different(x[i, j] for j in range(n)) for i in range(n)"
COLUMNS = "all_different(x[i, j] for i in range(n)) for j in range(n)"
PAIRS = "x[i, j] != x[i, k] for i in range(n) for j in range(n) for k in range(j)"


class BruteForce(Backend):
    name, formats = "brute", ("brute",)

    def __init__(self, *, finishes=True):
        super().__init__()
        self.finishes, self.searches = finishes, 0

    def emit(self, problems, form=None):
        return {}

    def solve(self, problem, *, limit=1, optimise=False, seconds=60):
        self.searches += 1
        everything = every_assignment(problem)
        found = everything[evaluate.valid(problem, everything)]
        return Solutions(found[:limit], self.finishes and len(found) < limit)


def square(n, *rules):
    return Problem(model_from_text({"x": (["n", "n"], 1, "n")}, rules, {"n": n}))


ASKED = np.array([[1, 2, 2, 1], [1, 1, 2, 1], [1, 2, 2, 1], [1, 2, 2**62, 1], [2, 1, 2, 1]])


def test_verifying_takes_one_search_a_batch(monkeypatch):
    monkeypatch.setattr(protocol, "_BATCH", 3)
    backend = BruteForce()
    assert backend.verify(square(2, ROWS), ASKED) == [True, False, True, False, True]
    assert backend.searches == 2


def test_an_unfinished_search_rejects_nothing_and_proves_nothing():
    backend, problem = BruteForce(finishes=False), square(2, ROWS)
    assert backend.verify(problem, ASKED) == [True, None, True, None, True]
    assert backend.implies(problem, parse_rule(PAIRS)) is None


@pytest.mark.parametrize(
    ("known", "rule", "verdict"),
    [
        (ROWS, PAIRS, True),
        (PAIRS, ROWS, True),
        (ROWS, COLUMNS, False),
        (f"{PAIRS} if i + j + k < 23", ROWS, False),
        (PAIRS, "sum(x[i, j] for j in range(n)) == 45 for i in range(n)", True),
        (ROWS, "sum(x[i, j] for j in range(n) for i in range(n)) == 405", True),
        (ROWS, "any(x[i, j] == 5 for j in range(n)) for i in range(n)", True),
    ],
)
def test_large_and_pigeonhole_implications_are_decided(known, rule, verdict):
    assert load_backend("cpmpy").implies(square(9, known), parse_rule(rule), seconds=120) is verdict


def test_formats_lead_to_their_back_ends():
    assert backend_for_format("minizinc").name == "minizinc"
    assert backend_for_format("cfn").name == "cfn"
    with pytest.raises(InputError, match="choose from"):
        backend_for_format("lp")
