"""Ask about many assignments in one search, by a variable that selects one of them."""

from __future__ import annotations

import numpy as np

from modelgen.ir.model import Ints, Rule
from modelgen.ir.nodes import ZERO, Generator, Index, Loop, Op, Ref
from modelgen.ir.problem import Problem
from modelgen.rewrite.extend import Extension


def select_one_of(problem: Problem, assignments: Ints) -> Problem:
    """The problem whose solutions are the valid assignments, each followed by its row number.

    No rule is reified, so this runs exactly the constraints that a user would.
    """
    extension = Extension(problem)
    chosen = extension.choice("example", len(assignments))
    # The solver judges the domains too, but a wild value must not make the model too large for it.
    near = np.clip(assignments, problem.lower - 1, problem.upper + 1)
    for variable in problem.model.variables:
        values = np.moveaxis(near[:, problem.positions(variable.name)], 0, -1)
        if values.size:
            given = extension.data(f"{variable.name} examples", values)
            loops = tuple(Loop(f"i{k}", ZERO, n) for k, n in enumerate(variable.shape, 1))
            place = tuple(Index(loop.name) for loop in loops)
            tie = Op("eq", (Ref(variable.name, place), Ref(given, (*place, chosen))))
            extension.rules.append(Rule(tie, Generator(loops)))
    return extension.problem()
