"""A plain sentence for each rule, in the user's words."""

from __future__ import annotations

from modelgen.ir.model import Model, Rule
from modelgen.ir.text import rule_text, text


def sentence(model: Model, rule: Rule) -> str:
    """What `rule` says."""
    return rule_text(rule, model.labels)


def objective_sentence(model: Model) -> str:
    """What the objective asks for."""
    assert model.objective is not None
    return f"{model.objective.sense} {text(model.objective.expr)}"
