"""The declarations of a MiniZinc model, as sets, parameters and variables."""

import numpy as np
import pytest

from modelgen.data.zinc.declarations import read_declarations
from modelgen.errors import InputError
from modelgen.ir.model import Binding, Source
from modelgen.ir.nodes import ONE, ZERO, Const, Ref
from modelgen.ir.problem import Problem
from modelgen.ir.schema import Axis, Set, Type
from modelgen.ir.text import rule_text, text


@pytest.fixture
def declare(tmp_path):
    def read(source):
        (tmp_path / "m.mzn").write_text(source, encoding="utf-8")
        return read_declarations(tmp_path / "m.mzn")

    return read


def by_name(things):
    return {thing.name: thing for thing in things}


def test_sets_keep_their_names_and_bases(declare):
    model = declare(
        """array[VANS, 0..k, Stop] of var Colour: paint; int: k; set of int: VANS = 1..2 * k;
        enum Stop; enum Colour = {red, 'sky blue'}; set of int: Zone; var Zone: home;"""
    )
    sets = by_name(model.sets)
    assert (text(sets["VANS"].size), sets["VANS"].origin) == ("2 * k", "named")
    assert (text(sets["0..k"].size), sets["0..k"].first) == ("k + 1", ZERO)
    assert sets["Stop"] == Set("Stop", Ref("n_stop"), "name", origin="data")
    assert sets["Zone"] == Set("Zone", Ref("n_zone"), origin="data")
    assert sets["Colour"].members == ("red", "sky blue")
    assert by_name(model.parameters)["n_stop"].source == Source("count", "Stop")
    paint, home = model.variables
    assert paint.axes == (
        Axis("van", entity="VANS"),
        Axis("", entity="0..k"),
        Axis("stop", ordered=False, entity="Stop"),
    )
    assert (paint.labels, paint.lower, paint.upper) == (("red", "sky blue"), ZERO, ONE)
    assert paint.type == Type("code", "Colour", ordered=True)
    assert (home.type, home.lower, home.upper) == (Type("member", "Zone"), ONE, Ref("n_zone"))


def test_types(declare):
    model = declare(
        """enum P; array[P] of float: rate; array[P] of set of P: likes; bool: strict; P: boss;
        array[int] of 0..9: size; array[P] of string: title; set of int: banned; opt int: cap;
        var P: chair; var set of 2..4: rooms; array[P] of var bool: comes; var int: profit;"""
    )
    data, variables = by_name(model.parameters), by_name(model.variables)
    assert [data[name].type for name in ("rate", "likes", "strict", "boss", "size")] == [
        Type(places=-1),
        Type("set", "P"),
        Type("truth"),
        Type("member", "P"),
        Type(),
    ]
    assert data["likes"].shape == (Ref("n_p"), Ref("n_p"))
    assert data["n_size"].source == Source("length", "size")
    assert [(p.name, p.type.kind, len(p.axes)) for p in model.unused] == [
        ("title", "text", 1),
        ("banned", "set", 1),
        ("cap", "quantity", 0),
    ]
    assert (variables["chair"].lower, text(variables["chair"].upper)) == (ZERO, "n_p - 1")
    assert (variables["rooms"].shape, variables["rooms"].type) == ((Const(3),), Type("set", "2..4"))
    assert variables["comes"].type == Type("truth")
    assert variables["profit"].type.guessed == ("lower", "upper")


@pytest.mark.parametrize(
    ("bound", "value"),
    [
        ("sum(w)", 12),
        ("max(w) - min(w)", 3),
        ("w[0] * w[n - 1]", 15),
        ("sum(i in S where i > 0)(i * w[i])", 14),
        ("max([w[i] + j | i in index_set(w), j in 1..i])", 7),
        ("card(S) + length(w) + max(S)", 8),
        ("pow(n, 2) div 2 + n mod 2", 5),
        ("if n > 2 then max(n, 7) else 1 endif", 7),
        ("later", 13),
    ],
)
def test_bounds_are_computed_as_minizinc_would(declare, bound, value):
    model = declare(
        f"""var 0..{bound}: x; int: later; later = 1 + total; int: total = sum(w);
        array[S] of int: w; set of int: S = 0..n - 1; int: n;"""
    )
    binding = Binding("", {"n": np.array(3), "w": np.array([3, 4, 5 + ("max(w)" in bound)])})
    assert Problem(model, binding).upper.tolist() == [value]


@pytest.mark.parametrize(
    ("domain", "ends", "rule"),
    [
        ("{5, 1}", (1, 5), "any([x[i1] == 5, x[i1] == 1]) for i1 in range(2)"),
        ("ODD", (1, 3), "any([x[i1] == 1, x[i1] == 3]) for i1 in range(2)"),
        ("{0} union 2..2", (0, 2), "any([x[i1] == 0, x[i1] == 2]) for i1 in range(2)"),
        ("b..c", (0, 2), "any([x[i1] == 1, x[i1] == 2]) for i1 in range(2)"),
        ("{2, 3}", (2, 3), None),
    ],
)
def test_a_domain_with_holes_is_its_hull_and_a_rule(declare, domain, ends, rule):
    model = declare(
        f"enum E = {{a, b, c}}; set of int: ODD = {{1, 3}}; array[1..2] of var {domain}: x"
    )
    assert (model.variables[0].lower.value, model.variables[0].upper.value) == ends
    assert [(rule_text(r), r.by) for r in model.rules] == ([(rule, "schema")] if rule else [])


def test_a_whole_model_may_be_given(declare):
    model = declare(
        r"""include "globals.mzn"; % var 1..2: no;
        int: n :: doc_comment("a; b"); array[1..n] of var 1..n: x :: add_to_output;
        array[1..2] of int: table = [3, 4]; int: odd = let { int: a = 1; } in a;
        var int: total = sum(x); var bool: apart(var int: a) = let { var int: b; } in a > b;
        predicate p(var int: a) = a > 1; constraint forall(i in 1..n)(let { var 1..2: y; } in p(y));
        solve :: int_search(x, input_order, indomain) minimize total;
        output ["x = \(join(";", [show(i) | i in x]));\n"]"""
    )
    assert model.names == {"n", "x"}
    assert not model.rules and not model.instances and model.objective is None


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("var 0.0..1.0: x;", "line 2: 'x' is a variable of type float"),
        ("var opt 1..3: x;", "line 2: 'x' is an optional variable"),
        ("var set of int: x;", "line 2: 'x' is a set variable with no range"),
        ("var 1..h: x;\nint: h = ceil(log2(n));", "line 3: 'h' uses `log2`"),
        ("var 1..m: x;", "line 2: 'x' uses 'm'"),
        ("int: a = b; int: b = a; var 1..a: x;", "line 2: 'a' is defined by itself"),
        ("array[1..n] var 1..2: x;", "line 2: expected 'of'"),
        ("int: n;", "line 2: 'n' is declared twice"),
        ("", "no variable is declared"),
    ],
)
def test_what_is_unsupported_is_named(declare, source, message):
    with pytest.raises(InputError, match=message):
        declare(f"int: n;\n{source}")
