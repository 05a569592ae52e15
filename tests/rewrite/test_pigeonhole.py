import pytest

from modelgen.ir import evaluate
from modelgen.ir.build import model_from_text
from modelgen.ir.problem import Problem
from modelgen.rewrite.pigeonhole import with_counting
from modelgen.verify.assignments import every_assignment

DIFFERENT = "all_different(x[i] for i in range(4))"
PAIRS = "x[i] != x[j] for i in range(4) for j in range(i)"


@pytest.mark.parametrize(
    ("rule", "highest", "values", "added"),
    [
        (DIFFERENT, 2, False, 1),
        (DIFFERENT, 2, True, 2),
        (DIFFERENT, 3, True, 0),
        (PAIRS, 2, True, 3),
        (PAIRS, 3, True, 1),
    ],
)
def test_counting_adds_rules_and_keeps_the_solutions(rule, highest, values, added):
    problem = Problem(model_from_text({"x": ([4], -1, highest)}, [rule]))
    counted, everything = with_counting(problem, values=values), every_assignment(problem)
    assert len(counted.model.enforced) == 1 + added
    assert (evaluate.valid(counted, everything) == evaluate.valid(problem, everything)).all()
