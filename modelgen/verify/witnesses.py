"""Give each rule that pruning keeps a witness: an assignment that it alone rejects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from modelgen.backend.protocol import Backend
from modelgen.errors import LimitError, SolverError
from modelgen.ir.model import Model
from modelgen.ir.problem import Problem
from modelgen.parallel import Deadline
from modelgen.verify.redundancy import Faults, negated

CELLS = 5000
"""The most cells of a witness."""
_EFFORT = 1000
"""Cells in all the searches together. A count, unlike a time, is the same on any machine."""
_SECONDS = 0.5
"""For one search. After one that finds nothing, no other is started."""


def search_witnesses(
    problem: Problem,
    numbers: Sequence[int],
    pruned: set[int],
    faults: Faults,
    backend: Backend,
    deadline: Deadline,
) -> None:
    """Add to `faults` a solution of `others and not rule` for each learned rule that lacks one."""
    rules, known = problem.model.enforced, faults.witnesses(pruned)
    lacking = [k for k in numbers if k not in known and rules[k].evidence]
    for number in lacking[: _EFFORT // max(problem.cells, 1)]:
        if deadline.passed():
            return
        others = [rule for k, rule in enumerate(rules) if k != number and k not in pruned]
        question = problem.with_rules([*others, negated([rules[number]])])
        try:
            found = backend.solve(question, seconds=deadline.left(_SECONDS))
        except (LimitError, SolverError):
            return
        if not len(found.assignments):
            return
        faults.add(problem, found.assignments)


def with_witnesses(model: Model, faults: Faults, pruned: set[int]) -> Model:
    """The unpruned model, in which each kept rule has a true witness or none."""
    found, rules = faults.witnesses(pruned), list(model.rules)
    places = [place for place, rule in enumerate(rules) if rule.status == "enforced"]
    for number, place in enumerate(places):
        evidence = rules[place].evidence
        if evidence is None or number in pruned:
            continue
        if number not in found:
            evidence = replace_fields(evidence, witness=())
        elif len(found[number][1]) <= CELLS:
            problem, row = found[number]
            witness = tuple(row.tolist())
            evidence = replace_fields(evidence, instance=problem.binding.name, witness=witness)
        rules[place] = replace(rules[place], evidence=evidence)
    return replace(model, rules=tuple(rules))
