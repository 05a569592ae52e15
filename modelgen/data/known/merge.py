"""Add known constraints to the model that a learner found on the same examples."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from modelgen.data.known.rename import cells_by_name, fresh, restated
from modelgen.ir.model import FORBIDDEN, CostTable, Model, Rule
from modelgen.ir.nodes import Const, Each, Ref, names
from modelgen.ir.problem import Problem
from modelgen.ir.terms import dtype_for, magnitude_of


def add_known(learned: Model, joined: Model) -> Model:
    """One model with the rules and costs of both. `joined` is what `join_known` gave."""
    ours, theirs = Problem(learned), Problem(joined)
    arrays = {variable.name: Ref(variable.name) for variable in learned.variables}
    # A learner may have found a grid in the columns.
    for grid in (variable for variable in learned.variables if variable.columns):
        arrays |= cells_by_name(grid.name, ours.shapes[grid.name], grid.columns)
    places = {name: arrays[name] for name in theirs.shapes if name in arrays}
    shared = _shared(learned, joined)
    known = restated(joined, places | shared, {*ours.shapes, *ours.values}, {})
    own = tuple(p for p in known.parameters if Ref(p.name) not in shared.values())
    used = {p.source.name for p in own if p.source}
    pairs = zip(theirs.shapes, known.variables, strict=True)
    bindings = zip(learned.instances or known.instances, known.instances, strict=True)
    merged = replace(
        learned,
        variables=(*learned.variables, *(new for old, new in pairs if old not in places)),
        parameters=(*learned.parameters, *own),
        unused=tuple(p for p in learned.unused if p.name not in used),
        instances=tuple(replace(a, values={**a.values, **b.values}) for a, b in bindings),
        objective=learned.objective or known.objective,
        precision=max(learned.precision, known.precision),
        notes=tuple(dict.fromkeys((*known.notes, *learned.notes))),
    )
    problem, rules = Problem(merged), list(known.rules)
    for name, place in places.items():
        if place.indices:  # the cells of a grid share one domain
            cell, here = theirs.offsets[name], _position(problem, place)
            low, high = int(theirs.lower[cell]), int(theirs.upper[cell])
            if low > problem.lower[here] or high < problem.upper[here]:
                rules.append(Rule(place, lb=Const(low), ub=Const(high), name=f"domain of {name}"))
    taken = {rule.name for rule in learned.rules if rule.name}
    costs = [scaled(table, merged.precision - learned.precision) for table in learned.costs]
    for old, new in zip(joined.costs, known.costs, strict=True):
        costs.append(
            scaled(_refitted(old, new, theirs, problem), merged.precision - known.precision)
        )
    rules = [replace(rule, name=fresh(rule.name, taken)) for rule in rules]
    return replace(merged, rules=(*rules, *_news(learned, joined)), costs=tuple(costs))


def _shared(learned: Model, joined: Model) -> dict[str, Ref]:
    """The known parameters that are the schema's own: the same data, or the same size."""
    pairs = list(zip(learned.instances, joined.instances, strict=False))
    return {
        theirs.name: Ref(ours.name)
        for theirs in joined.parameters
        for ours in learned.parameters
        if ours.source
        and theirs.source
        and (ours.source == theirs.source or ours.name == theirs.name)
        and all(np.array_equal(a.values[ours.name], b.values[theirs.name]) for a, b in pairs)
    }


def _news(learned: Model, joined: Model) -> list[Rule]:
    """The learned rules, less those that are known word for word and on the same data."""
    pairs = zip(learned.instances, joined.instances, strict=False)
    problems = [(Problem(learned, ours), Problem(joined, theirs)) for ours, theirs in pairs]
    stated = {Each(rule.condition, rule.over) for rule in joined.enforced}

    def repeats(statement: Each) -> bool:
        return statement in stated and all(
            np.array_equal(ours.values.get(name, ()), theirs.values.get(name, ()))
            for ours, theirs in problems
            for name in names(statement)
        )

    return [rule for rule in learned.rules if not repeats(Each(rule.condition, rule.over))]


def _position(problem: Problem, cell: Ref) -> int:
    return int(problem.positions(cell.name)[tuple(map(problem.constant, cell.indices))])


def _refitted(old: CostTable, new: CostTable, before: Problem, after: Problem) -> CostTable:
    """The table over its cells' domains in the merged model."""
    costs = np.pad(old.costs, (0, 1), constant_values=FORBIDDEN)
    for axis, (was, cell) in enumerate(zip(before.scope(old), new.scope, strict=True)):
        now = _position(after, cell)
        steps = np.arange(after.lower[now], after.upper[now] + 1) - before.lower[was]
        costs = costs.take(steps.clip(-1, old.costs.shape[axis]), axis)
    return CostTable(new.scope, costs)


def scaled(table: CostTable, digits: int) -> CostTable:
    """The table in units that are `digits` decimals finer."""
    finite = table.costs != FORBIDDEN
    dtype_for(magnitude_of(table.costs[finite]) * 10**digits)
    return CostTable(table.scope, np.where(finite, table.costs * 10**digits, FORBIDDEN))
