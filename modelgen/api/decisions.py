"""Carry what the user decided about an earlier model over to one that is learned again."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from modelgen.api.goal import directed, is_open
from modelgen.api.rules import worded
from modelgen.api.succession import form, is_same
from modelgen.data import sizes
from modelgen.data.examples import Dataset
from modelgen.errors import InputError
from modelgen.ir import modelfile
from modelgen.ir.model import Model, Rule
from modelgen.ir.modelfile_check import checked
from modelgen.ir.nodes import Expr, names
from modelgen.learn.frame import frame


def earlier_model(path: Path) -> Model | None:
    """The model that is about to be replaced, if there is one that can be read."""
    try:
        return modelfile.load(path) if path.is_file() else None
    except InputError:
        return None


def carried_over(model: Model, earlier: Model | None, dataset: Dataset) -> Model:
    """`model` with the rules that the user dropped, confirmed or weighted in `earlier`."""
    arrays = [{variable.name for variable in each.variables} for each in (model, earlier or model)]
    if earlier is None or arrays[0] != arrays[1]:
        return model
    goal, new = earlier.objective, model.objective
    if goal and new and is_open(model) and not goal.open and form(goal.expr) == form(new.expr):
        model = directed(model, goal.sense)
    for decided in (rule for rule in worded(earlier).rules if rule.by == "user"):
        twins = [rule for rule in model.rules if is_same(rule, decided)]
        if twins:
            kept = {"status": decided.status, "weight": decided.weight, "by": decided.by}
            rules = (replace(rule, **kept) if rule in twins else rule for rule in model.rules)  # type: ignore[arg-type]
            model = replace(model, rules=tuple(rules))
        else:
            model = _with_rule(model, decided, earlier, dataset)
    return model


def _with_rule(model: Model, rule: Rule, earlier: Model, dataset: Dataset) -> Model:
    """The model with a rule that was not learned this time, and with the data that it needs."""
    taken = {each.name for each in model.rules}
    rule = replace(rule, name=rule.name + "_" * (rule.name in taken), evidence=None)
    while rule.name in taken:
        rule = replace(rule, name=f"{rule.name}_")
    wider = _with_parameters(model, rule.condition, rule, earlier, dataset)
    try:
        if all(
            earlier.codes.get(name) == wider.codes.get(name) for name in names(rule.expr, rule.over)
        ):
            return checked(replace(wider, rules=(*wider.rules, rule)))
    except InputError:
        pass
    note = f"Your decision on this rule no longer fits the examples' codes or data: {rule.sentence}"
    return replace(model, notes=(*model.notes, note))


def _with_parameters(
    model: Model, expr: Expr, rule: Rule, earlier: Model, dataset: Dataset
) -> Model:
    lacking = names(expr, rule.over) - model.names
    if not lacking:
        return model
    whole = frame(dataset)
    members = [p for p in earlier.parameters if p.source and p.source.kind == "member"]
    added = tuple(p for p in (*whole.parameters, *members) if p.name in lacking)
    values = {binding.name: binding.values for binding in whole.instances}
    model = replace(model, parameters=(*model.parameters, *added))
    bindings = []
    for binding in model.instances:
        own = {name: value for name, value in values[binding.name].items() if name in lacking}
        own = sizes.with_members(model, {**binding.values, **own}, binding.labels, keep=True)
        bindings.append(replace(binding, values=own))
    return replace(model, instances=tuple(bindings))
