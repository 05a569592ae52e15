import pytest

from modelgen.ir.build import model_from_text
from modelgen.ir.text import rule_text
from modelgen.rewrite.tidy import tidy


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x + 0 * n == 1 * y + 0", "x == y"),
        ("x + -2 * n <= y - -1", "x - 2 * n <= y + 1"),
        ("n <= x", "x >= n"),
        ("abs(x - y) >= 1", "x != y"),
        ("x - y <= -1", "x < y"),
        ("not x < y", "x >= y"),
        ("x or not y", "x != 0 or y == 0"),
        ("all_equal([x, y]) <= 0", "not all_equal([x, y])"),
        ("any([x, y > 1])", "any([x != 0, y > 1])"),
    ],
)
def test_rules_lose_their_noise(before, after):
    model = model_from_text({"x": ([], 0, 3), "y": ([], 0, 3)}, [before], {"n": 2})
    assert rule_text(tidy(model).rules[0]) == after
