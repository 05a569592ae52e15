"""Weigh each kept rule against all the others. Drop it, or swap it for a stronger form."""

from __future__ import annotations

import numpy as np

from modelgen.learn.rules.candidate import Candidate
from modelgen.learn.rules.explore import DEEP, STEPS
from modelgen.learn.rules.selection import Selection

_RIVALS = 30
_LONE = 2
"""So few exceptions are mistakes, and a rule that only they reach is none."""


def review(selection: Selection) -> bool:
    """Review the rules, the longest first, and say if any changed."""
    before = list(selection.kept)
    for rule in sorted(before, key=lambda c: (not c.exceptions, c.rank), reverse=True):
        if not selection.deadline.passed():
            _review(selection, rule)
    return selection.kept != before


def _review(selection: Selection, rule: Candidate) -> None:
    kept = selection.kept
    rivals = [] if rule.basic else selection.waiting(selection.exact)
    rivals = [c for c in rivals if selection.gains.get(c, 0) > 0 or c.completes(kept)]
    tried = [rule, *rivals[:_RIVALS]]
    weighing = selection.weigh(tried, 0, rule)
    if not weighing.witness(0):
        if not rule.exceptions and any(c.exceptions > _LONE for c in kept):
            return  # What is often broken may be a habit, and this the real limit behind it.
        if _weaker_form(selection, rule):
            kept.remove(rule)
            return
    gains, threshold = weighing.gains(), rule.threshold(kept)
    if gains[0] < 1.5 * threshold and not (rule.basic and weighing.witness(0)):
        gains = (weighing := selection.weigh(tried, 2 * STEPS, rule)).gains()
    if not rule.basic and selection.in_reach(rule, gains[0]):
        gains = (weighing := selection.weigh(tried, DEEP, rule)).gains()
    if witness := weighing.witness(0):
        selection.witnesses[rule] = witness
    if gains[0] >= threshold or not rule.basic:
        selection.gains[rule] = float(gains[0])
    if rule.basic:
        return  # Moves cannot reach everything, so only a solver may call such a rule implied.

    scores = gains - weighing.thresholds()
    best = weighing.strongest_form(0, gains, np.ones(len(tried), bool))
    better = scores[best] > scores[0] or weighing.ranks()[best] < weighing.ranks()[0]
    swapped = better and scores[best] > 0 and selection.admit(tried[best], float(gains[best]))
    # A second bound has just had its close look, which noise alone must not undo.
    if swapped or scores[0] < -int(rule.completes(kept)):
        kept.remove(rule)


def _weaker_form(selection: Selection, rule: Candidate) -> bool:
    """Whether all that a rule rejects is rejected by one other rule, as a circuit does for
    all-different; or, for a total, by the finer totals that add up to it.

    Any move breaks an exact sum, which so seems to imply everything, and is not believed.
    """
    kept, row = selection.kept, selection.kept.index(rule)
    judged = [explorer.judged(kept) for explorer in selection.explorers]
    accept = np.concatenate([verdicts[:, ~verdicts[row]] for verdicts in judged], axis=1)
    if rule.exact_sum:
        tuples = [selection.samples[0].bench.expand(c.over)[0].count for c in kept]
        finer = [c.linear and count > tuples[row] for c, count in zip(kept, tuples, strict=True)]
        return rule.linear and any(finer) and not accept[finer].all(axis=0).any()
    others = [c is not rule and not c.exact_sum for c in kept]
    return bool(accept.size) and not accept[others].any(axis=1).all()
