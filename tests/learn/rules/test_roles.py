"""A value is used only as what it is. Each test has a control, in which the same use is right."""

import re
from pathlib import Path

import numpy as np
import pytest

from modelgen.ir.text import rule_text
from modelgen.learn.rules.learner import learn_rules


@pytest.mark.parametrize(("values", "ordered"), [("0123", True), (["off", "E", "L", "N"], False)])
def test_a_code_has_no_order(cli, values, ordered):
    grids = np.sort(np.random.default_rng(0).integers(4, size=(20, 6, 5)), axis=2)
    lines = ["plan,nurse,day,shift"]
    lines += [f"p{p},Nurse {n},{d + 1},{values[v]}" for (p, n, d), v in np.ndenumerate(grids)]
    Path("past.csv").write_text("\n".join(lines))
    options = ("--axes", "nurse,day", "--value", "shift", "--no-prune", "--no-verify", "--jobs", 1)
    learned = cli("learn", "past.csv", *options, "--json").json
    texts = [rule["text"] for status in ("rules", "nearly", "possible") for rule in learned[status]]
    assert learned["rules"]
    assert any(re.search(r"\] [<>]|[<>]=? shift\[|\] [-+] shift\[", t) for t in texts) == ordered


@pytest.mark.parametrize("added", [False, True])
def test_an_amount_is_no_index(truth, added):
    """Each fee happens to be the position of a cell that differs."""
    rule, total = "x[i] != x[fee[i]] for i in range(n)", "sum(fee[i] * x[i] for i in range(n))"
    problem = truth({"x": (["n"], 0, 2)}, [rule], total if added else None)
    rng = np.random.default_rng(0)
    data = [{"n": n, "fee": (np.arange(n) + rng.integers(1, n, n)) % n} for n in (6, 7, 8, 9)]
    model = learn_rules(problem.dataset(*data, count=20))
    assert (model.objective is not None) == added
    assert any("x[fee[" in rule_text(rule) for rule in model.rules) != added


def test_a_setting_may_name_a_cell(truth):
    problem = truth({"x": (["n"], 0, "n - 1")}, ["x[start] == end"])
    data = [{"n": 5, "start": 1, "end": 3}, {"n": 4, "start": 2, "end": 0}]
    data += [{"n": 5, "start": 4, "end": 2}, {"n": 4, "start": 0, "end": 1}]
    problem.assert_exact(learn_rules(problem.dataset(*data)), {"n": 5, "start": 3, "end": 4})
