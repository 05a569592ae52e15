"""Choose the rules: add what the rules so far do not explain, then review them, until settled."""

from __future__ import annotations

import numpy as np

from modelgen.ir.model import Ints
from modelgen.learn.rules.candidate import Candidate
from modelgen.learn.rules.explore import DEEP, STEPS
from modelgen.learn.rules.review import review
from modelgen.learn.rules.samples import RIVALS
from modelgen.learn.rules.selection import Selection
from modelgen.learn.rules.weighing import Weighing

MOST_RULES = 60
_ROUNDS = 4
_ENOUGH = 40
"""With fewer assignments left in the pools, they are drawn again before the next choice."""


def offer(selection: Selection, candidates: list[Candidate]) -> list[Ints] | None:
    """Take more candidates, and keep the plainly true ones at once.

    If there are any, the answer holds, for each sample, assignments that they allow.
    """
    selection.exact += [c for c in candidates if not c.exceptions]
    selection.inexact += [c for c in candidates if c.exceptions]
    trusted, added = {c for c in candidates if c.trusted}, False
    while trusted and not selection.deadline.passed():
        waiting = [c for c in selection.exact if c in trusted and c not in selection.kept]
        weighing = selection.weigh(waiting, STEPS)
        if not _add_from(selection, weighing):
            return [pool.mixed(RIVALS) for pool in weighing.pools] if added else None
        added = True
    return None


def choose(selection: Selection) -> None:
    """Settle on the rules that hold on every example, then look for ones that nearly do."""
    _grow(selection, [selection.exact])
    _settle(selection, [selection.exact])
    if selection.inexact and _grow(selection, [selection.inexact]):
        _grow(selection, [selection.exact])
        _settle(selection, [selection.exact, selection.inexact])


def _settle(selection: Selection, sources: list[list[Candidate]]) -> None:
    seen: list[set[Candidate]] = []
    while review(selection) and len(seen) < _ROUNDS and set(selection.kept) not in seen:
        seen.append(set(selection.kept))
        if not _grow(selection, sources):
            return


def _grow(selection: Selection, sources: list[list[Candidate]]) -> bool:
    """Keep candidates while any has the evidence, and say if there were any."""
    before = len(selection.kept)
    while len(selection.kept) < MOST_RULES and not selection.deadline.passed():
        waiting = [c for source in sources for c in source if c not in selection.kept]
        if not waiting:
            break
        if not _add_from(selection, selection.weigh(waiting, STEPS)):
            waiting = [c for source in sources for c in source if c not in selection.kept]
            close = [c for c in waiting if selection.in_reach(c, selection.gains.get(c, 0))]
            if not close or not _add_from(selection, selection.weigh(close, DEEP)):
                break
    return len(selection.kept) > before


def _add_from(selection: Selection, weighing: Weighing) -> bool:
    """Keep candidates for as long as one pool can tell, and say if there were any."""
    candidates, added = weighing.candidates, False
    open_, gains = np.ones(len(candidates), bool), weighing.gains()
    while (ready := open_ & (gains >= weighing.thresholds())).any():
        row, ranks, rejections = (
            weighing.best(gains, ready),
            weighing.ranks(),
            weighing.rejections(),
        )
        # A simpler candidate may lack only a fuller pool.
        simpler = open_ & ~ready & (ranks < ranks[row] - 1) & (rejections.mean(axis=1) > 0.1)
        if added and (rejections.shape[1] < _ENOUGH or simpler.any()):
            return True
        open_[row] = False
        if selection.admit(candidates[row], float(gains[row])):
            added = True
            weighing.enforce(row)
            gains = weighing.gains()
    selection.gains.update({candidates[row]: float(gains[row]) for row in np.flatnonzero(open_)})
    return added
