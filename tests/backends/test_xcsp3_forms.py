"""The forms that an XCSP3 modeller would use. ACE and our own reader must agree with each."""

from dataclasses import replace

import pytest

from modelgen import Model
from modelgen.backend.registry import load_backend
from modelgen.ir.build import model_from_text
from modelgen.ir.problem import Problem
from modelgen.verify import conformance

LINE, GRID = {"x": ([5], 0, 2)}, {"g": ([3, 3], 0, 2)}
LOOK_UP = {"i": ([], 0, 1), "j": ([], 0, 2), "v": ([], 0, 3)}
DATA = {"pairs": [[0, 1], [1, 1], [1, 2], [2, 0]], "t": [[3, 1, 0], [1, 2, 2]], "some": [[0], [2]]}
ROW, COLUMN = "[g[{}, j] for j in range(3)]", "[g[j, {}] for j in range(3)]"


def lex(name, line, first="i", second="i + 1"):
    return f"{name}({line.format(first)}, {line.format(second)}) for i in range(2)"


def exported(model):
    return " ".join(load_backend("xcsp3").emit([Problem(model)])["model.xml"].split())


@pytest.mark.parametrize(
    ("variables", "rules", "expected"),
    [
        (LINE, ["x[i] != x[i + 1] for i in range(4)"], '<slide> <list collect="2"> x[] </list>'),
        (LINE, ["x[i] != x[mod(i + 1, 5)] for i in range(5)"], '<slide circular="true">'),
        (LINE, ["table([x[i + 1], x[i]], pairs) for i in range(4)"], "<list> %1 %0 </list>"),
        (LINE, ["x[i] * x[i + 1] != x[i + 2] for i in range(3)"], '<list collect="3"> x[] </list>'),
        (LINE, ["x[i] != x[i + 2] for i in range(3)"], "<args> x[0] x[2] </args>"),
        (LINE, ["x[i + 1] <= x[i] for i in range(4)"], "<list> x[] </list> <operator> ge"),
        (LINE, ["not (x[0] == 1 and x[3] == 2)"], "imp(eq(x[0],1),ne(x[3],2))"),
        (LINE, ["implies(x[i] == 0, x[i + 1] != 0) for i in range(4)"], "imp(eq(%0,0),ne(%1,0))"),
        (LINE, ["x[0] + -1 < x[1] - 1 - 1 + 2"], "lt(sub(x[0],1),x[1])"),
        (LINE, ["table([x[1]], some)", "x[0] < x[1]"], '<domain for="x[1]"> 0 2 </domain>'),
        (
            GRID,
            [f"all_different({line.format('i')}) for i in range(3)" for line in (ROW, COLUMN)],
            "<allDifferent> <matrix> g[][] </matrix> </allDifferent> </block> </constraints>",
        ),
        (
            {"g": ([3, 3], 0, 1)},
            [lex("lex_lesseq", ROW), lex("lex_lesseq", COLUMN)],
            "<matrix> g[][] </matrix> <operator> le",
        ),
        (
            {"g": ([3, 3], 0, 1)},
            [lex("lex_less", ROW, "i + 1", "i")],
            "<list> g[1][] </list> <list> g[2][] </list> <operator> gt",
        ),
        (LOOK_UP, ["t[i, j] == v"], "<matrix> (3,1,0)(1,2,2) </matrix> <index> i j </index>"),
        (LOOK_UP | {"g": ([2, 3], 0, 1)}, ["g[i, j] == v"], "<element> <matrix> g[][] </matrix>"),
    ],
)
def test_a_rule_takes_its_usual_form(variables, rules, expected):
    model = model_from_text(variables, rules, DATA)
    assert expected in exported(model)
    assert conformance.check(load_backend("xcsp3"), model) is None


def test_a_block_has_its_rules_sentence_and_role():
    model = model_from_text(LINE, ["x[0] < x[1]", "x[0] != x[1]"])
    first, second = model.rules
    rules = replace(first, role="symmetry", sentence='<"a">'), replace(second, role="redundant")
    text = exported(replace(model, rules=rules))
    assert '<block class="symmetryBreaking" note="&lt;&#34;a&#34;&gt;">' in text
    assert '<block class="redundantConstraints" note="x[0] != x[1]">' in text


def test_a_cfn_all_different_does_not_depend_on_the_names_of_values():
    model = model_from_text(
        {"x": ([3], 1, 4), "y": ([], 0, 3)}, ["all_different([x[0], x[1], x[2], y + 1])"]
    )
    assert conformance.check(load_backend("wcsp").for_format("cfn"), model) is None


def test_a_cost_network_comes_back_as_one_with_its_bound(tmp_path):
    big = 50_000_000
    functions = f"2 0 1 0 2 0 0 {big} 1 1 7\n2 2 1 3 2 0 0 {big} 1 0 {2 * big}\n1 2 4 1 1 9\n0 5 0"
    (tmp_path / "p.wcsp").write_text(f"p 3 2 4 {2 * big}\n2 2 2\n{functions}\n")
    network = Model.load(tmp_path / "p.wcsp")
    network.export("xcsp3", tmp_path)
    back = Model.load(tmp_path / "model.xml")
    assert "<element>" not in (tmp_path / "model.xml").read_text()
    assert back.ir.costs and back.ir.objective is None
    assert back.count().count == network.count().count == 5
    assert "cost 12.0, proved optimal" in str(back.solve())
    assert conformance.check(load_backend("xcsp3"), network.ir) is None
