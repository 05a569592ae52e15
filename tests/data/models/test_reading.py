import gzip
import itertools
import json
from dataclasses import replace

import numpy as np
import pytest

from modelgen.backend.registry import load_backend
from modelgen.data.models import read_model
from modelgen.errors import InputError, LimitError
from modelgen.ir import evaluate, modelfile
from modelgen.ir.build import model_from_text
from modelgen.ir.model import FORBIDDEN, CostTable
from modelgen.ir.nodes import Const, Ref
from modelgen.ir.problem import Problem

XCSP2 = """<instance><presentation format="XCSP 2.1"/>
<domains nbDomains="2"><domain name="D" nbValues="3">-1 1..2</domain>
<domain name="E">0..2</domain></domains>
<variables><variable name="a" domain="D"/><variable name="b" domain="E"/>
<variable name="c" domain="E"/></variables><relations>
<relation name="R" arity="2" nbTuples="4" semantics="supports">-1 0|1 1|2 1|0 2</relation>
<relation name="S" arity="2" nbTuples="1" semantics="conflicts">1 0</relation></relations>
<predicates><predicate name="P"><parameters>int p int q</parameters>
<expression><functional>le(add(p,q),3)</functional></expression></predicate></predicates>
<constraints nbConstraints="4"><constraint name="r" arity="2" scope="a b" reference="R"/>
<constraint name="s" scope="a c" reference="S"/>
<constraint name="p" scope="a c" reference="P"><parameters>a c</parameters></constraint>
<constraint name="d" scope="b c" reference="global:allDifferent"/></constraints></instance>"""
XCSP3 = """<instance format="XCSP3" type="CSP">
<variables><array id="x" size="[3]"><domain for="x[0]">0 2</domain>
<domain for="others">0..2</domain></array><var id="y">0 1</var></variables>
<constraints><block><extension id="t"><list>x[0..1]</list>
<supports>(0,*)(2,1)</supports></extension></block>
<group><intension>ne(%0,%1)</intension><args>x[1..2]</args><args>x[2] y</args></group>
<extension><list>x[2]</list><conflicts>1</conflicts></extension>
<allDifferent>x[0] x[1]</allDifferent>
<sum><list>x[] y</list><coeffs>1x3 2</coeffs><condition>(in,3..5)</condition></sum>
</constraints></instance>"""
WCSP = """demo 3 3 5 10
3 3 2
-2 0 1 10 3
0 1 0
1 2 0
2 2 0
2 1 0 10 -1
1 2 1 1
0 7
1 0 0 1
2 3
2 1 2 -1 knapsackv 1 2 1 2 1 2 0 1
"""
CFN = """# a comment
{"problem": {"name": "demo", "mustbe": "<10.0"},
 "variables": {"colour": ["red", "blue"], "seats": ["v5", "v2"], "roof": 2},
 "functions": {
  "f": {"scope": ["colour", "seats"], "costs": [0, inf, 1.5, -2]},
  "g": {"scope": ["roof", 0], "defaultcost": 0, "costs": [1, "red", "inf"]},
  "h": {"scope": ["roof", "seats"], "costs": "f"}}}"""
FILES = {"two.xml": XCSP2, "three.xml": XCSP3, "a.wcsp": WCSP, "a.cfn": CFN}


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_model(tmp_path / name)

    return write_and_read


def solutions(model):
    problem = Problem(model)
    rows = np.array([*itertools.product(*map(range, problem.lower, problem.upper + 1))])
    rows = rows[evaluate.valid(problem, rows)]
    costs = evaluate.cost(problem, rows) / 10**model.precision
    return dict(zip(map(tuple, rows.tolist()), costs.tolist(), strict=True))


def test_xcsp2(read):
    expected = [(-1, 0, 1), (-1, 0, 2), (1, 1, 2), (2, 1, 0)]
    assert list(solutions(read("a.xml", XCSP2))) == expected


def test_xcsp3(read):
    expected = [(0, 1, 0, 1), (0, 1, 2, 0), (0, 1, 2, 1), (0, 2, 0, 1), (2, 1, 0, 1), (2, 1, 2, 0)]
    assert list(solutions(read("a.xml", XCSP3))) == expected


def test_wcsp_and_its_bound_on_the_sum(read):
    assert solutions(read("a.wcsp", WCSP)) == {(2, 2, 1): 4}
    assert solutions(read("a.wcsp", WCSP.replace("0 7", "0 6"))) == {(2, 2, 0): 9, (2, 2, 1): 4}


def test_cfn(read):
    model = read("a.cfn", CFN)
    assert model.labels == {"colour": ("red", "blue")}
    assert solutions(model) == {(0, 5, 0): 0, (1, 2, 1): -4, (1, 5, 0): 1.5, (1, 5, 1): 3}


def test_a_cfn_that_maximises(read):
    functions = {"f": {"scope": ["x"], "costs": [1, 5, 3]}}
    document = {"problem": {"name": "p", "mustbe": ">1"}, "variables": {"x": 3}}
    text = json.dumps(document | {"functions": functions})
    assert solutions(read("a.cfn", text)) == {(1,): -5, (2,): -3}


@pytest.mark.parametrize("name", FILES)
def test_files_as_people_save_them(read, name):
    expected, text = solutions(model := read(name, FILES[name])), FILES[name]
    assert solutions(read(name.upper(), "\ufeff" + text.replace("\n", "\r\n\r\n"))) == expected
    assert solutions(read(name, text.encode("utf-16"))) == expected
    assert solutions(read(name, text.replace("\n", "\r"))) == expected
    assert solutions(read(f"{name}.gz", gzip.compress(text.encode()))) == expected
    assert solutions(read("model.json", modelfile.dumps(model))) == expected


@pytest.mark.parametrize("form", ["wcsp", "cfn"])
def test_our_own_files_are_read_back(read, form):
    rules = ["all_different(x[i] for i in range(4))", "x[0] + x[1] + 2 * x[2] + x[3] <= 15"]
    table = CostTable((Ref("x", (Const(1),)),), np.array([3, FORBIDDEN, 0, 5, 1]))
    model = replace(model_from_text({"x": ([4], 1, 5)}, rules), costs=(table,))
    (text,) = load_backend("wcsp").emit([Problem(model)], form).values()
    found = solutions(read(f"model.{form}", text))
    shift = form == "wcsp"
    assert {tuple(v + shift for v in row[:4]): c for row, c in found.items()} == solutions(model)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("two.xml", "<instance>", '<!DOCTYPE a [<!ENTITY e "x">]><instance>', "line 1: .*DOCTYPE"),
        ("two.xml", "</domains>", "", "line 13: mismatched tag"),
        ("two.xml", "|2 1|", "|2|", "line 6: each tuple needs 2"),
        ("two.xml", "|2 1|", "|", "line 6: nbTuples is 4, but there are 3"),
        ("two.xml", '"conflicts"', '"soft"', "line 7: .*'soft'"),
        ("two.xml", "global:allDifferent", "global:cumulative", "line 13: 'global:cumulative'"),
        ("two.xml", 'scope="a b"', 'scope="a z"', "line 10: 'z' is not a variable"),
        ("two.xml", "le(add", "le(hull", "line 12: .*'hull'"),
        ("three.xml", "allDifferent>", "grammar>", "line 8: .*<grammar>"),
        ("three.xml", "<allDifferent>", '<allDifferent type="soft">', "line 8: .*'type'"),
        ("three.xml", "x[1]</allD", "x[1]<except>0</except></allD", "line 8: "),
        ("three.xml", "</instance>", "<quantification/></instance>", "line 10: .*<quantif"),
        ("three.xml", "x[2] y<", "x[3] y<", "line 6: .*leaves its array"),
        ("three.xml", "(2,1)", "(2,1) 7", "line 4: '7' is not a tuple"),
        ("a.wcsp", "3 3 5", "3 3 4", "line 12: the header counts 4"),
        ("a.wcsp", "3 3 5", "3 3 6", "line 12: the file ends"),
        ("a.wcsp", "0 7", "0 0.5", "line 9: .*'0.5'"),
        ("a.wcsp", "0 7", "2 7", "line 9: .*outside its domain"),
        ("a.wcsp", "knapsackv", "slinear", "line 12: .*'slinear'"),
        ("a.cfn", '"red", "inf"', '"green", "inf"', "function 'g': 'green' is not a value"),
        ("a.cfn", ", -2]", "]", "function 'f': it has 3 costs for 4"),
        ("a.cfn", '"costs": "f"', '"type": "sum", "params": {}', "function 'h': .*'sum'"),
        ("a.cfn", '"costs": "f"', '"costs": "k"', "line 7: function 'h': no table is called 'k'"),
        ("a.cfn", '"roof": 2', '"roof: 2', 'line 3: this " has no partner'),
    ],
)
def test_what_cannot_be_read_is_an_error_with_its_place(read, name, old, new, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read(name, FILES[name].replace(old, new))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("two.xml", "0..2", "0..999999999999"),
        ("two.xml", "-1 1..2", "1 2 999999999999"),
        ("two.xml", "add(p,q)", "neg(" * 2000 + "p" + ")" * 2000),
        ("three.xml", '"[3]"', '"[99999][99999]"'),
        ("three.xml", "1x3", "1x999999999999"),
        ("three.xml", "<block>", "<block>" * 2000),
        ("a.wcsp", "3 3 2", "3 3 999999999999"),
        ("a.cfn", '"roof": 2', '"roof": 999999999999'),
    ],
    ids=range(8),
)
def test_limits(read, name, old, new):
    with pytest.raises(LimitError):
        read(name, FILES[name].replace(old, new))
