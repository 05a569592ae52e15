"""How names are spelt, and solutions written."""

from dataclasses import replace

import numpy as np
import pytest

from modelgen.data.zinc.solutions import solutions_text
from modelgen.data.zinc.spelling import Spelling
from modelgen.ir.build import model_from_text
from modelgen.ir.model import Binding, Model, Variable
from modelgen.ir.nodes import ONE, ZERO, Const
from modelgen.ir.problem import Problem
from modelgen.ir.schema import Axis, Set, Type

TWO = Const(2)


def coded(name, *labels):
    return Variable(name, (), ZERO, Const(len(labels) - 1), labels)


def written(model, *rows):
    known = np.array([[value is not None for value in row] for row in rows])
    values = np.array([[value or 0 for value in row] for row in rows])
    return solutions_text(Problem(model), values, known)


def test_only_real_clashes_are_renamed_and_they_come_back():
    model = Model(
        (
            coded("lamp", "hub", "grün", "it's"),
            coded("gear box", "hub", "lamp", "in"),
            coded("domain", "var", "1"),
        )
    )
    assert written(model, [0, 0, 0], [1, 1, 1], [2, 2, 0]).split("----------\n") == [
        "lamp = lamp_hub;\n'gear box' = 'gear box_hub';\ndomain_ = 'var';\n",
        "lamp = 'grün';\n'gear box' = 'gear box_lamp';\ndomain_ = '1';\n",
        "lamp = 'it\u2019s';\n'gear box' = 'gear box_in';\ndomain_ = 'var';\n",
    ]
    spelling = Spelling(model)
    assert [spelling.name(n) for n in ("domain_", "lamp", "other")] == ["domain", "lamp", "other"]
    labels = ("lamp_hub", "it\u2019s", "hub", "new")
    assert [spelling.label("lamp", label) for label in labels] == ["hub", "it's", "hub", "new"]


def test_a_member_gives_way_to_a_code_also_in_a_later_instance():
    shift = replace(coded("shift", "E", "L"), shape=(TWO,), axes=(Axis("cook"),))
    first, later = Binding(labels={"cook": ("A", "E")}), Binding(labels={"cook": ("L", "B")})
    model = Model((shift,), sets=(Set("cook", TWO, "name"),), instances=(first,))
    text = solutions_text(Problem(model, later), np.array([[0, 1]]), np.ones((1, 2), bool))
    assert text == "shift = [cook_L: E, B: L];\n"
    members = [Spelling(model).member("cook", name) for name in ("cook_E", "cook_L", "cook_X")]
    assert members == ["E", "L", "cook_X"]


@pytest.mark.parametrize(
    ("labels", "definition"),
    [
        (("idle", "Van(1)", "Van(2)"), "{idle} ++ Van(1..2)"),
        (("to_enum(Cook,1)", "to_enum(Cook,2)"), "anon_enum(2)"),
        (("Van(1)", "Van(3)"), "{'Van(1)', 'Van(3)'}"),
    ],
)
def test_labels_that_minizinc_made_are_made_again(labels, definition):
    model = Model((coded("x", *labels),))
    spelling = Spelling(model)
    assert spelling.definition(spelling.enums[0], Problem(model)) == definition


def test_arrays_have_their_index_sets_and_types():
    sets = Set("P", TWO, "name", members=("a", "b")), Set("Z", TWO, first=ZERO)
    p, z, plain = Axis("", entity="P"), Axis("", entity="Z"), Axis("")
    variables = (
        Variable("on", (TWO, TWO), ZERO, ONE, axes=(p, z), type=Type("truth")),
        Variable("s", (TWO, TWO), ZERO, ONE, axes=(z, p), type=Type("set", "P")),
        Variable("c", (TWO, TWO, ONE), ZERO, ONE, axes=(p, z, plain), type=Type("member", "P")),
    )
    assert written(Model(variables, sets=sets), [1, 0, 0, None, 1, 1, 0, None, 0, 1, 1, 0]) == (
        "on = [|\n  0: 1: |\n  a: true, false |\n  b: false, _ |];\n"
        "s = [0: {a, b}, 1: _];\n"
        "c = array3d(a..b, 0..1, 1..1, [a, b, b, a]);\n"
    )


def test_only_a_complete_solution_states_its_objective():
    model = model_from_text({"x": ([2], 0, 9), "y": ([], 0, 9)}, minimize="x[0] + y")
    assert written(model, [1, 2, 3], [4, None, None]) == (
        "x = [1, 2];\ny = 3;\n% _objective = 4;\n----------\nx = [4, _];\n"
    )
