"""What the globals refuse, and the parts of them that small random models do not reach."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from scipy import ndimage

from modelgen.errors import InputError
from modelgen.ir import evaluate, nodes
from modelgen.ir.build import model_from_text
from modelgen.ir.globals import GLOBALS
from modelgen.ir.globals.regular import forbidden
from modelgen.ir.members import by_name
from modelgen.ir.model import Binding
from modelgen.ir.parse import parse
from modelgen.ir.problem import Problem
from modelgen.ir.schema import Set, Type
from modelgen.ir.text import rule_text

X = "[x[i] for i in range(3)]"


def test_each_function_is_an_aggregate_or_has_a_definition():
    assert set(get_args(nodes.Function)) == nodes.AGGREGATES | set(GLOBALS)


def test_a_definition_builds_its_node():
    items = nodes.Items((nodes.Ref("a"),))
    built = GLOBALS["cumulative"](items, items, items, nodes.Const(2))
    assert built == parse("cumulative([a], [a], [a], 2)")


@pytest.mark.parametrize(
    ("rule", "advice"),
    [
        (f"cumulative({X}, {X}, 2)", r"cumulative\(\[starts\], \[durations\], \[needs\], capacity\)"),
        (f"cumulative({X}, {X}, [1, 1], 2)", "starts and needs of one length"),
        (f"inverse({X}, [0])", "xs and ys of one length"),
        (f"all_different_except({X}, x[0])", "value of all_different_except cannot use variables"),
        (f"connected({X}, [0], [3])", r"number them 0\.\.2"),
        (f"connected({X}, [0], [x[0]])", "targets of connected cannot use variables"),
        (f"connected_grid({X}, 2)", "whole rows of 3 cells"),
        (f"connected_grid({X}, 0)", "whole rows of 3 cells"),
        (f"regular({X}, [0, 0, 0], [1, 1])", "a row of transitions"),
        (f"regular({X}, [], [])", "needs a state"),
        (f"regular({X}, [0, 1], [1])", "leaves its states"),
    ],
)  # fmt: skip
def test_arguments_that_mean_nothing_are_refused(rule, advice):
    with pytest.raises(InputError, match=advice):
        problem = Problem(model_from_text({"x": ([3], 0, 2)}, [rule]))
        evaluate.valid(problem, np.zeros((1, 3), int))


def test_regions_of_many_grids_agree_with_image_labelling():
    rule = (
        "connected_grid([x[i, j] == v for i in range(7) for j in range(width)], width)"
        " for v in range(2) for width in range(5, 7)"
    )
    problem = Problem(model_from_text({"x": ([7, 6], 0, 1)}, [rule]))
    grids = np.random.default_rng(0).random((301, 7, 6)) < 0.8
    found = evaluate.holds(problem, problem.model.rules[0], grids.reshape(301, -1).astype(int))
    regions = [[ndimage.label(g[:, :w] == v)[1] for v in (0, 1) for w in (5, 6)] for g in grids]
    assert 0.2 < found.mean() < 0.8
    assert (found == (np.array(regions) <= 1)).all()


def test_loads_and_ends_do_not_wrap_in_narrow_types():
    rule = f"cumulative({X}, [100, 100, 100], [100, 100, 100], 250)"
    problem = Problem(model_from_text({"x": ([3], 0, 120)}, [rule]))
    asked = np.array([[110, 115, 120], [0, 100, 120]])
    assert evaluate.valid(problem, asked).tolist() == [False, True]


def test_the_shortest_stretches_that_an_automaton_forbids():
    no_1_after_2_nor_three_2s = [0, 0, 1, 0, -1, 2, 0, -1, -1]
    assert list(forbidden(no_1_after_2_nor_three_2s, [1, 1, 1])) == [(2, 1), (2, 2, 2)]
    assert list(forbidden([0, 1, 1, 1], [1, 0])) == [(1,)]


def of_vans(rule):
    model = model_from_text({"x": ([3], 0, "n - 1")}, [rule], {"n": 2})
    return by_name(
        replace(
            model,
            variables=(replace(model.variables[0], type=Type("member", "van")),),
            sets=(Set("van", nodes.Ref("n"), "name"),),
            instances=(Binding("monday", {"n": np.array(2)}, {"van": ("red", "hired")}),),
        )
    )


def test_the_value_that_may_repeat_follows_its_member():
    (rule,) = of_vans(f"all_different_except({X}, 1)").rules
    assert rule_text(rule).startswith(f"all_different_except({X}, hired)")


def test_the_values_of_an_automaton_become_fixed_codes():
    assert of_vans(f"regular({X}, [0, 1, 0, -1], [1, 1])").labels == {"x": ("red", "hired")}
