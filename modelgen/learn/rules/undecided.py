"""Where walks are stuck, they cannot tell whether a candidate adds to the kept rules.

That is how it is with puzzles: a few rules leave no small change, though a solver would still find
other answers. Undecided keeps the rule, if it is true beyond doubt. Pruning has the last word.
"""

from __future__ import annotations

import numpy as np

from modelgen.ir.nodes import Call, Each, Index, Op, walk
from modelgen.learn.rules.candidate import Candidate
from modelgen.learn.rules.choose import add_from
from modelgen.learn.rules.judge import Choice, Judge
from modelgen.learn.rules.prices import MARGIN
from modelgen.learn.rules.weighing import Weighing

_BEYOND_DOUBT = 2
"""With no other rule, it has this many times the evidence that its length asks for."""
_LONG_LOOK = 8
"""The effort of a walk."""
_MOST = 8
"""A budget."""


def keep_undecided(choice: Choice, judge: Judge) -> Choice:
    """Look again at the candidates that are beyond doubt, but for what the kept rules may imply."""
    sure = [c for c in choice.waiting if not c.tally.slips and _beyond_doubt(c, choice, "alone")]
    if not sure or judge.deadline.passed():
        return choice
    weighing = judge.weigh(sure, choice.rules())
    if weighing.contrasts.stuck:
        return _unless_implied(choice, judge, weighing)
    # One that rejects anything at all is not implied, and a short walk may just not have got far.
    if needed := [c for c, row in zip(sure, weighing.rejections, strict=True) if row.any()]:
        return add_from(choice, judge, judge.weigh(needed, choice.rules(), _LONG_LOOK))
    return choice


def _beyond_doubt(candidate: Candidate, choice: Choice, measure: str) -> bool:
    verdict = choice.verdicts.get(candidate)
    return getattr(verdict, measure, 0) >= _BEYOND_DOUBT * (candidate.cost + MARGIN)


def _unless_implied(choice: Choice, judge: Judge, weighing: Weighing) -> Choice:
    """Keep what equals a number in the data, mirrors a kept rule, or bars a second solution."""
    near, limit = judge.neighbours(choice.rules()), len(choice.kept) + _MOST
    outlines = {_outline(c) for c in choice.kept if _beyond_doubt(c, choice, "evidence")}
    unique = weighing.contrasts.seconds(judge.sample)
    for row in np.argsort(judge.ranks(weighing.candidates, choice), kind="stable").tolist():
        candidate, verdict = weighing.candidates[row], weighing.verdicts[row]
        needed, among = weighing.rejections[row].any(), near.rejects
        wanted = _is_equation(candidate) or _outline(candidate) in outlines or (unique and needed)
        if not wanted or len(choice.kept) == limit:
            continue
        if needed or not any(near.covers(rule, among(candidate)) for rule in choice.kept):
            choice = judge.admit(choice, candidate, verdict._replace(expected=verdict.alone))
            weighing = weighing.given(row)
    return choice


def _is_equation(candidate: Candidate) -> bool:
    """Whether it equals what differs from tuple to tuple, which no accident would."""
    varies = any(isinstance(node, Index) for node in walk(candidate.bound))
    return candidate.explains or (candidate.relation == "eq" and varies and not candidate.variable)


def _outline(candidate: Candidate) -> tuple[object, ...]:
    """What a rule about rows has in common with the same rule about columns."""
    nodes = walk(Each(candidate.rule.expr, candidate.over))
    symbols = sorted(
        n.op if isinstance(n, Op) else n.function for n in nodes if isinstance(n, Op | Call)
    )
    return round(candidate.cost), *symbols
