"""Write one instance as XCSP3."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from modelgen.backend.render import render
from modelgen.ir.ground import ground_rule
from modelgen.ir.nodes import Cell
from modelgen.ir.problem import Problem
from modelgen.rewrite.recognise import recognise

from ..instances import legends, remark
from .instance import Instance

_DROPPED = ("intension", "extension")
"""The constraints that ACE may set aside as it reads them."""


class Printed(NamedTuple):
    """`evaluate.cost` is the value of the file's objective times `scale`."""

    text: str
    scale: int


def write(problem: Problem, templates: Path | None, *, costs: bool = True) -> Printed:
    """The file. Without `costs` it has no objective, so that a solver enumerates."""
    instance, blocks = Instance(problem), []

    def close(comment: str) -> None:
        if groups := instance.out.take():
            blocks.append((comment, groups))

    recognised = recognise(problem.model, [problem]).enforced
    for rule, posted in zip(problem.model.enforced, recognised, strict=True):
        for condition in ground_rule(problem, posted):
            instance.require(condition)
        close(remark(problem, rule))
    charges = [instance.charge(table, costs=costs) for table in problem.model.costs]
    close(f"Cost tables, in units of 10^-{problem.model.precision}.")
    goal = instance.goal(charges) if costs and problem.optimises else None
    close("The terms of the objective.")
    instance.anchor()
    close("Always true. A solver would not count the values of a variable in no constraint.")
    if goal and all(g.element.tag in _DROPPED for _, groups in blocks for g in groups):
        instance.out.within(Cell(0))
        close("Always true. ACE reads an objective only after a constraint that it keeps.")
    text = render(
        "xcsp3/model.xml.j2",
        templates,
        arrays=instance.variables.declarations(),
        legends=legends(problem),
        blocks=blocks,
        goal=goal,
    )
    return Printed(text, goal.scale if goal else 1)
