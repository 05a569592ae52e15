"""Choose the rules: add what the rules so far do not explain, then review them, until settled."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from modelgen.learn.rules.candidate import PROMISE, Candidate
from modelgen.learn.rules.grammar import Grammar
from modelgen.learn.rules.judge import Choice, Judge
from modelgen.learn.rules.review import CLOSE_LOOK, in_reach, review
from modelgen.learn.rules.screen import screen
from modelgen.learn.rules.tallies import Counter
from modelgen.learn.rules.weighing import Weighing
from modelgen.parallel import Executor

MOST_RULES = 60
"""Nobody reads more, and a model that needs more lacks the rule behind them."""
_ROUNDS = 3
"""Of adding and reviewing. Noise could keep a doubtful rule coming and going for ever."""
_ENOUGH = 40
"""With fewer contrasts left, they are drawn again before the next choice."""
_TIERS = (0, 4, 7, math.inf)
"""Proposals are tried by cost. The plain rules of one tier rule out most of the next quickly."""
_SCREENED = 64
"""Contrasts of each instance that a proposal is screened on."""
_PAIRED = 2
"""The most candidates that are tried as the first of a pair."""
_TRUSTED, _TRUSTED_IF_STATED = 4.5, 9
"""The ranks of a bound on one cell, and of a weighted sum that the data bounds."""


def propose(choice: Choice, judge: Judge, grammar: Grammar, executor: Executor) -> Choice:
    """Screen the grammar's proposals, tier by tier, and keep what is plainly true on the way."""
    contrasts, walked = judge.sample.draws[:, :0], Choice().rules()
    # Until every proposal is in, no candidate can claim to be what some data is for.
    early = replace(judge, prices=replace(judge.prices, data=frozenset()))
    for least, most in itertools.pairwise(_TIERS):
        if (rules := choice.rules()) != walked:
            found, walked = judge.walker.walk(rules), rules
            if not found.alive.any():
                break
            contrasts = found.columns[:, :_SCREENED]
        proposals = grammar.between(least, most, [rule.rule for rule in choice.kept])
        counter = Counter(judge.sample, contrasts, judge.nearly)
        choice = choice.offered(screen(grammar.words, proposals, counter, judge.deadline, executor))
        if most < math.inf:
            if not all(rule.plain for rule in choice.kept):
                # A stronger form of a kept rule goes first, or others would make up for it.
                choice = review(choice.noting(judge.weigh(choice.open, rules)), judge)
            choice = _grow(choice, early, _is_trusted, look_closely=False)
    return choice


def _is_trusted(candidate: Candidate) -> bool:
    """Whether a bias in the examples could hardly have made it up."""
    most = _TRUSTED_IF_STATED if candidate.stated else _TRUSTED
    return candidate.plain or (candidate.rank <= most and not candidate.tally.slips)


def choose(choice: Choice, judge: Judge) -> Choice:
    """Settle on the rules that hold on every example, then on those that nearly do."""
    choice = _grow(choice, judge, lambda candidate: not candidate.tally.slips)
    choice = _grow(choice, judge, lambda candidate: True)
    for _ in range(_ROUNDS):
        reviewed = review(choice, judge)
        if reviewed.kept == choice.kept:
            return reviewed
        choice = _grow(reviewed, judge, lambda candidate: True)
    return review(choice, judge)


def _grow(
    choice: Choice, judge: Judge, wanted: Callable[[Candidate], bool], *, look_closely: bool = True
) -> Choice:
    """Keep wanted candidates while any has the evidence."""
    while len(choice.kept) < MOST_RULES and not judge.deadline.passed():
        if not (waiting := list(filter(wanted, choice.open))):
            break
        before = choice
        choice = _add_from(choice, judge, weighing := judge.weigh(waiting, choice.rules()))
        if choice.waiting == before.waiting and look_closely:
            gains = np.array(list(map(choice.gain, waiting)))
            hopeful = [c for c, gain in zip(waiting, gains, strict=True) if gain > 0]
            near = in_reach(gains[gains > 0], judge.thresholds(hopeful, choice))
            near |= weighing.contrasts.stuck
            if close := [c for c, is_near in zip(hopeful, near, strict=True) if is_near]:
                choice = _add_from(choice, judge, judge.weigh(close, choice.rules(), CLOSE_LOOK))
                if choice.waiting == before.waiting:
                    choice = _add_pair(choice, judge, close)
        if choice.waiting == before.waiting:
            break
    return choice


def _add_from(choice: Choice, judge: Judge, weighing: Weighing) -> Choice:
    """Keep candidates for as long as one set of contrasts can tell."""
    candidates, before = weighing.candidates, choice.kept
    open_, choice = np.ones(len(candidates), bool), choice.noting(weighing)
    while (ready := open_ & judge.ready(weighing, choice)).any():
        ranks, rejections = judge.ranks(candidates, choice), weighing.rejections
        row = weighing.best(ranks, ready)
        # A simpler candidate may lack only fresh contrasts.
        simpler = open_ & ~ready & (ranks < ranks[row] - 1) & (rejections.mean(axis=1) > 0.1)
        if choice.kept != before and (rejections.shape[1] < _ENOUGH or simpler.any()):
            return choice
        open_[row] = False
        choice = judge.admit(choice, candidates[row], weighing.verdicts[row])
        if candidates[row] in choice.kept:
            if candidates[row].tally.slips:
                return choice
            weighing = weighing.given(row)
    return choice


def _add_pair(choice: Choice, judge: Judge, close: list[Candidate]) -> Choice:
    """Keep two variants that have the evidence together, as a square's two diagonals may.

    The second is short once the first is kept, and they need the margin only once.
    """
    # What a review has dropped would only be dropped again.
    close = [candidate for candidate in close if candidate not in choice.basis]
    lacking = judge.thresholds(close, choice) - list(map(choice.gain, close))
    rules = choice.rules()
    for row in np.argsort(lacking)[:_PAIRED].tolist():
        first = close[row]
        if first.tally.slips or choice.verdicts[first].next_to < PROMISE:
            continue
        lengths = {c: judge.prices.length(c, (*rules, first)) for c in close if c is not first}
        needs = {c: length + max(lacking[row], 1) for c, length in lengths.items()}
        variants = [c for c in lengths if lengths[c] < judge.prices.length(c, rules)]
        if variants := [c for c in variants if choice.gain(c) >= needs[c] and not c.tally.slips]:
            one = judge.admit(choice, first, choice.verdicts[first])
            weighing = judge.weigh(variants, one.rules(), CLOSE_LOOK)
            for second, verdict in zip(variants, weighing.verdicts, strict=True):
                if verdict.evidence >= needs[second] and verdict.next_to >= PROMISE:
                    both = judge.admit(one, second, verdict)
                    if len(both.kept) == len(choice.kept) + 2:
                        return both
    return choice
