"""Familiar rules: the forms that planners use, tried wherever the types of a plan allow them.

They are few, so each needs less evidence than one of the open grammar, and they are chosen first.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from modelgen.data.examples import Dataset
from modelgen.errors import InputError
from modelgen.ir.model import Model
from modelgen.ir.nodes import names
from modelgen.learn.features.vocabulary import Vocabulary
from modelgen.learn.rules.candidate import Candidate
from modelgen.learn.rules.familiar.counts import counts
from modelgen.learn.rules.familiar.exclusions import exclusions
from modelgen.learn.rules.familiar.implication import Implications
from modelgen.learn.rules.familiar.intervals import intervals
from modelgen.learn.rules.familiar.lines import lines
from modelgen.learn.rules.familiar.members import with_members
from modelgen.learn.rules.familiar.plans import Plan, plans
from modelgen.learn.rules.familiar.ranks import ranks
from modelgen.learn.rules.familiar.selections import selections
from modelgen.learn.rules.familiar.sequences import sequences
from modelgen.learn.rules.familiar.sifting import sift
from modelgen.learn.rules.familiar.spells import spells
from modelgen.learn.rules.familiar.trying import tried
from modelgen.learn.rules.judge import Choice, Judge
from modelgen.learn.rules.sample import Batch
from modelgen.learn.rules.tallies import Counter

_EXAMPLES = 30
"""Of each instance: enough to show whom a rule may be about."""


def with_named_members(frame: Model, dataset: Dataset) -> Model:
    """The frame with a parameter for each member whom some rule may name."""
    if not plans(Vocabulary(frame)):
        return frame
    words, wanted = Vocabulary(with_members(frame)), set[str]()
    pairs = zip(words.problems, dataset.instances, strict=True)
    solved = [(p, each.solutions.values[:_EXAMPLES]) for p, each in pairs if len(each.solutions)]
    for plan in plans(words) if solved else ():
        with suppress(InputError):
            for claim in exclusions(plan, Batch.of(*zip(*solved, strict=True))):
                wanted |= names(claim.expr, claim.scope.generator)
    # A set that never changes costs nothing to name, and a rule may list the others of it.
    steady = {
        s.name for s in frame.sets if len({b.labels.get(s.name) for b in frame.instances}) == 1
    }
    wanted.update(member.name for name in steady for member in words.members(name))
    sources = filter(None, map(words.source_of, wanted))
    return with_members(frame, {(s.name, s.keys[0]) for s in sources if s.kind == "member"})


def choose_familiar(choice: Choice, judge: Judge, words: Vocabulary, *, slips: bool) -> Choice:
    """With the familiar rules that are sure, which the later stages take as known."""
    counter = Counter(judge.sample, judge.sample.draws[:, :0], judge.nearly)
    found: dict[object, Candidate] = {}
    proposed = (each for plan in plans(words) for each in _candidates(plan, counter))
    with judge.sample.stack.generous():
        for candidate in itertools.takewhile(lambda _: not judge.deadline.passed(), proposed):
            known = found.setdefault(candidate.rule, candidate)
            found[candidate.rule] = min(known, candidate, key=lambda each: each.rank)
    return sift(choice, judge.afresh(), list(found.values()), slips=slips) if found else choice


def reviewed(choice: Choice, judge: Judge) -> Choice:
    """With the settled rules among those that are kept, unless the later ones imply them."""
    settled = [rule for rule in choice.known if rule.familiar]
    known = tuple(rule for rule in choice.known if not rule.familiar)
    if settled and choice.kept:
        settled = Implications(judge, (*known, *choice.kept)).needed(settled)
    return replace(choice, known=known, kept=(*settled, *choice.kept))


def _candidates(plan: Plan, counter: Counter) -> Iterator[Candidate]:
    groups = selections(plan)
    timed = list(lines(groups, counter.sample))
    for form in (
        _tables(plan, counter),
        counts(plan, groups, counter),
        sequences(timed, counter),
        spells(timed, counter),
        intervals(plan, counter),
        ranks(plan, counter),
    ):
        with suppress(InputError):  # The plan is too large for this form.
            yield from form


def _tables(plan: Plan, counter: Counter) -> Iterator[Candidate]:
    for claim in exclusions(plan, counter.sample):
        found = tried(counter, claim.expr, claim.scope, claim.cost, claim.expected)
        yield from (replace(each, rank=each.rank - claim.sooner) for each in found)
