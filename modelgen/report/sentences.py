"""A plain sentence for each rule, in the user's words."""

from __future__ import annotations

from functools import lru_cache

from modelgen.ir.model import Model, Rule
from modelgen.ir.nodes import ONCE
from modelgen.report.speech import (
    amounts,
    bookings,
    counts,
    intervals,
    occasions,
    plans,
    readings,
    regions,
    scans,
    sequences,
    sweeps,
    tables,
    timelines,
    wishes,
)
from modelgen.report.speech.forms import Forms
from modelgen.report.speech.literal import Phrases, Speaker

_PHRASES = (
    occasions.personal,
    counts.count,
    counts.among,
    counts.appearances,
    counts.total,
    counts.load,
    counts.variety,
    counts.monotony,
    counts.global_on_group,
    sequences.pattern,
    sequences.exclusion,
    sequences.run,
    sequences.order,
    sequences.changes,
    sequences.mirror,
    tables.combinations,
)
"""Each words a rule of its own shape, and gives None for any other."""
_WITH_INDICES = (
    regions.area,
    regions.nodes,
    regions.edges,
    regions.edge_count,
    scans.listed_runs,
    counts.purity,
)
"""The same, and these can name an index."""

_OF_PLANS = (
    plans.table,
    plans.appearances,
    plans.kinds,
    plans.band,
    timelines.spell,
    timelines.succession,
    timelines.rest,
    timelines.company,
    bookings.sharing,
)
"""The same, for arrays whose axes have names."""

_OPENINGS = (
    "each ", "no ", "the ", "for ", "if ", "it ", "in ", "on ", "at week", "at each ", "outside ",
    "round each ", "with ", "either ", "keep ", "avoid ", "prefer ", "where ",
)  # fmt: skip

_FORMS = Phrases(Forms(scans.FORMS, intervals.FORMS, amounts.FORMS), sweeps.SWEEPS, sweeps.PARTS)


@lru_cache(maxsize=1)
def _speaker(model: Model) -> Speaker:
    return Speaker(model, _FORMS)


def sentence(model: Model, rule: Rule) -> str:
    """What `rule` says."""
    speaker = _speaker(model)
    soft = rule.status == "soft" or rule.is_amount
    if words := timelines.whole_weekends(speaker, rule):
        return _finished(words)
    days, rule = occasions.occasion(speaker, wishes.without_presence(speaker, rule))
    if soft and (words := wishes.wish(speaker, rule)):
        return _finished(", ".join(filter(None, (days, words))))
    more_days, rule = occasions.occasion(speaker, speaker.plain.rule(rule))
    days = " and ".join(filter(None, (days, more_days)))
    reading, speaker, rule = readings.reading(speaker, rule)
    # A set phrase names no index, so it cannot say a bound that depends on one.
    bounds = [bound for bound in (rule.lb, rule.ub) if bound is not None]
    phrases = _PHRASES if bounds and all(map(speaker.is_fixed, bounds)) else ()
    words = next(
        filter(None, (say(speaker, rule) for say in (*_WITH_INDICES, *phrases, *_OF_PLANS))), None
    )
    words = words or speaker.rule(rule)
    return _finished(", ".join(filter(None, (reading, days, words))))


def _finished(words: str) -> str:
    # The user's own names keep their letter case.
    return (words[0].upper() + words[1:] if words.startswith(_OPENINGS) else words) + "."


def objective_sentence(model: Model) -> str:
    """What the model's objective asks for."""
    assert model.objective is not None
    speaker = _speaker(model)
    expr = speaker.plain.expr(model.objective.expr)
    amount = counts.weighted(speaker, expr, ONCE) or speaker.number(expr)
    if model.objective.open:
        return f"Minimize or maximize {amount}; --sense says which."
    return f"{model.objective.sense.capitalize()} {amount}."
