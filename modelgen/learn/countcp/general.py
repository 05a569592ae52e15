"""Step 5: the widest bounds within a group, and then across the instances."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from modelgen import limits
from modelgen.ir.model import Ints, Rule, Variable
from modelgen.ir.nodes import Call, Op
from modelgen.ir.problem import Problem
from modelgen.learn.countcp.grammar import DISTANCE, Form, bounded, columns_of, forms
from modelgen.learn.countcp.groups import Group, cell_groups, every_cell, pair_groups

Solved = Sequence[tuple[Problem, Ints]]
"""Instances, each with its solutions."""
PAIRS = 4_000_000
"""Each rule on all the pairs of an array has this many terms at most."""


def general_rules(solved: Solved) -> Iterator[Rule]:
    """The bounds of each expression on each group of each array."""
    model, columns = solved[0][0].model, [columns_of(solutions) for _, solutions in solved]
    problems = [problem for problem, _ in solved]
    for variable in model.variables:
        cells = max(math.prod(problem.shapes[variable.name]) for problem in problems)
        limits.require(
            math.comb(cells, 2), PAIRS, f"pairs of cells of {variable.name} for COUNT-CP"
        )
        signed = any((p.split(p.lower)[variable.name] < 0).any() for p in problems)
        for arity, groups in ((1, cell_groups(variable)), (2, pair_groups(variable, model))):
            scoped = [(g, scopes) for g in groups if (scopes := _scopes(problems, variable, g))]
            for form in forms(arity, signed=signed):
                if form is DISTANCE or not variable.labels:
                    ranges = [(g, _range(form, problems, columns, scopes)) for g, scopes in scoped]
                    yield from _rules(variable, form, groups[0], ranges)


def _scopes(problems: list[Problem], variable: Variable, group: Group) -> list[Ints] | None:
    """The group's cells [tuples, arity] in each instance, if they exist."""
    scopes = []
    for problem in problems:
        tuples = problem.expand(group.over)[0]
        places = np.stack([problem.static(place, tuples) for place in group.places], axis=1)
        if ((places < 0) | (places >= math.prod(problem.shapes[variable.name]))).any():
            return None
        scopes.append(places + problem.offsets[variable.name])
    return scopes if any(map(len, scopes)) else None


def _range(
    form: Form, problems: list[Problem], columns: list[Ints], scopes: list[Ints]
) -> tuple[int | None, int | None]:
    """The widest bounds, or None for one that the domains give on every instance."""
    reached = np.hstack([form.reached(*each) for each in zip(columns, scopes, strict=True)])
    given = np.hstack(
        [form.possible(p.lower, p.upper, some) for p, some in zip(problems, scopes, strict=True)]
    )
    lb, ub = int(reached[0].min()), int(reached[1].max())
    return lb if lb > given[0].min() else None, ub if ub < given[1].max() else None


def _rules(
    variable: Variable,
    form: Form,
    whole: Group,
    ranges: list[tuple[Group, tuple[int | None, int | None]]],
) -> Iterator[Rule]:
    said = dict(ranges).get(whole, (None, None))
    for group, ends in ranges:
        lb, ub = (
            ends
            if group == whole
            else (None if a == b else a for a, b in zip(ends, said, strict=True))
        )
        cells = group.cells(variable)
        if form is DISTANCE and lb and (lb == 1 or variable.labels):
            clique = Rule(Call("all_different", (every_cell(variable),)))
            yield clique if group == whole else Rule(Op("ne", tuple(cells)), group.over)
            lb = None
        if (lb is not None or ub is not None) and not variable.labels:
            yield bounded(form.of(*cells), lb, ub, group.over)
