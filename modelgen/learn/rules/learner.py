"""Learn the rules of shaped arrays from their solutions.

    frame -> grammar -> proposals -> screen -> candidates -> choose -> rules

COUNT-CP (Kumar, Kolb and Guns, CP 2022) keeps every bound that the examples obey. Here a
candidate stays only if it rejects more than luck explains of what the other rules allow.
"""

from __future__ import annotations

import gc
import itertools
import math
import operator
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from modelgen.data.examples import Dataset
from modelgen.errors import InputError
from modelgen.ir import evaluate
from modelgen.ir.model import Bools, Evidence, Ints, Model, Rule, Status
from modelgen.ir.problem import Problem
from modelgen.learn.frame import frame
from modelgen.learn.rules import doubts, polish
from modelgen.learn.rules.candidate import Candidate
from modelgen.learn.rules.choose import choose, offer
from modelgen.learn.rules.corpus import Corpus
from modelgen.learn.rules.formulas import formulas_of
from modelgen.learn.rules.grammar import Grammar
from modelgen.learn.rules.objective import Stated, find_objective, with_sense
from modelgen.learn.rules.quotas import by_weekday, with_quotas
from modelgen.learn.rules.samples import draw_samples
from modelgen.learn.rules.screen import screen
from modelgen.learn.rules.selection import Selection
from modelgen.learn.rules.vocabulary import Vocabulary
from modelgen.learn.trim import trim
from modelgen.parallel import SERIAL, Deadline, Executor

NEARLY = 0.1
"""A rule that up to this share of the examples break is reported."""
_TIERS = (0, 4, 7, math.inf)
"""Proposals are tried by cost. The plain rules of one tier rule out most of the next quickly."""


def learn_rules(
    dataset: Dataset,
    *,
    tolerate: float = 0.0,
    seed: int = 0,
    deadline: Deadline | None = None,
    executor: Executor = SERIAL,
) -> Model:
    """The model of a data set. Up to the share `tolerate` of its examples may be set aside."""
    with _without_collection():
        run = _Run(dataset, max(tolerate, NEARLY), seed, deadline or Deadline(), executor)
    broken = [candidate.rule for candidate in run.selection.kept if candidate.exceptions]
    if broken and tolerate:
        aside = run.corpus.breaking(broken)
        if sum(rows.sum() for rows in aside) <= tolerate * sum(map(len, aside)) + 1e-9:
            run = _Run(dataset, 0, seed, run.deadline, executor, aside)
    return run.model()


@contextmanager
def _without_collection() -> Iterator[None]:
    """The search makes a million small objects and few cycles, so collecting only slows it."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


class _Run:
    """One pass of the learner, over the examples that are not set aside."""

    def __init__(
        self,
        dataset: Dataset,
        share: float,
        seed: int,
        deadline: Deadline,
        executor: Executor,
        aside: list[Bools] | None = None,
    ) -> None:
        self.deadline, self.aside = deadline, aside
        self.words = Vocabulary(with_quotas(frame(dataset), dataset, NEARLY))
        self.corpus = corpus = Corpus(dataset, self.words.problems, aside)
        rng = np.random.default_rng(seed)
        samples = draw_samples(corpus.problems, corpus.solutions, rng)
        if not samples:
            raise InputError("there is no solution to learn from; add at least one")
        grammar = Grammar(self.words)
        self.stated = self._stated()
        self.objective = find_objective(grammar, self.stated, share) if self.stated else None

        def confirm(candidate: Candidate, kept: list[Candidate]) -> float | None:
            # Mistakes are few in all, not just few for each rule.
            rules = [candidate, *(c for c in kept if c.exceptions and candidate.exceptions)]
            counts = corpus.exceptions([c.rule for c in rules], int(share * corpus.size))
            sizes = (max(len(rows), 1) for rows in corpus.rows)
            return None if counts is None else max(map(operator.truediv, counts, sizes))

        self.selection = Selection(samples, confirm, rng, deadline)
        allowed = int(share * sum(sample.count for sample in samples))
        for least, most in itertools.pairwise(_TIERS):
            proposals = grammar.between(least, most, [c.rule for c in self.selection.kept])
            found = screen(self.words, proposals, samples, allowed, deadline, executor)
            if (rivals := offer(self.selection, found)) is not None:
                samples = [s.against(pool) for s, pool in zip(samples, rivals, strict=True)]
                if not any(map(len, rivals)):
                    break
        choose(self.selection)
        if not deadline.passed():
            doubts.settle(self.selection, corpus.problems, self._unexplained())
        self.possible = [c for c in doubts.possible(self.selection) if confirm(c, []) == 0]

    def _stated(self) -> list[Stated]:
        corpus = self.corpus
        stated = (each.solutions.objective for each in corpus.instances)
        decimal = any(values is not None and values.dtype.kind == "f" for values in stated)
        unit = 10 ** max((p.type.places for p in self.words.model.parameters if decimal), default=0)
        parts = zip(corpus.instances, corpus.problems, corpus.rows, corpus.solutions, strict=True)
        return [
            Stated(
                problem,
                solutions,
                np.rint(instance.solutions.objective[rows] * unit).astype(int)
                if unit > 1
                else instance.solutions.objective[rows],
            )
            for instance, problem, rows, solutions in parts
            if instance.solutions.objective is not None and len(rows)
        ]

    def _unexplained(self) -> list[Ints]:
        """The non-solutions that neither a domain nor a wrong objective value explains."""
        found = []
        for instance, problem in zip(self.corpus.instances, self.corpus.problems, strict=True):
            values, stated = instance.non_solutions.values, instance.non_solutions.objective
            open_ = np.asarray(evaluate.in_domain(problem, values).all(axis=1))
            if stated is not None and self.objective is None:
                open_[:] = False
            elif stated is not None and self.objective is not None:
                open_ &= evaluate.evaluate(problem, self.objective, values)[:, 0] == stated
            found.append(values[open_])
        return found

    def model(self) -> Model:
        base = self.words.model
        taken = base.names
        kept = [
            c for c in (*self.selection.exact, *self.selection.inexact) if c in self.selection.kept
        ]
        groups: list[tuple[list[Candidate], Status]] = [
            (g, "nearly" if g[0].exceptions else "enforced") for g in polish.merged(kept)
        ]
        groups += [([candidate], "possible") for candidate in self.possible]
        found = (
            r
            for group, status in groups
            for r in by_weekday(base, self._rule(group, status, taken))
        )
        rules = tuple(replace(rule, name=f"r{number}") for number, rule in enumerate(found, 1))
        model = replace(base, rules=rules, notes=tuple(self._notes(rules)))
        if self.objective is not None:
            stated = [replace(s, problem=Problem(model, s.problem.binding)) for s in self.stated]
            objective = with_sense(polish.with_plain_names(self.objective, taken), stated)
            model = replace(model, objective=objective)
        # The default instance is the last, so end on one that has solutions.
        order = sorted(range(len(base.instances)), key=lambda k: bool(len(self.corpus.rows[k])))
        return trim(replace(model, instances=tuple(base.instances[k] for k in order)))

    def _rule(self, group: list[Candidate], status: Status, taken: set[str]) -> Rule:
        rule, corpus = polish.as_rule(group, taken), self.corpus
        broken = status == "nearly" or self.aside is not None
        exceptions = corpus.names(corpus.breaking([rule])) if broken else ()
        gain = sum(self.selection.gains[candidate] for candidate in group)
        failing = corpus.exceptions([rule], corpus.size) if status == "nearly" else None
        evidence = Evidence(
            corpus.size - sum(failing or []),
            round(-gain / math.log(10), 1),
            exceptions,
        )
        return replace(rule, status=status, evidence=evidence)

    def _notes(self, rules: tuple[Rule, ...]) -> list[str]:
        solved = [number for number, rows in enumerate(self.corpus.rows) if len(rows)]
        formulas = formulas_of(self.words)
        notes = [
            note
            for rule in rules
            if rule.status == "enforced"
            for note in doubts.ties(self.words, formulas, rule, solved)
        ]
        if self.stated and self.objective is None:
            notes.append("No formula gives the stated objective values, so they are not checked.")
        if self.deadline.passed():
            notes.append("Time ran out: each rule holds on the examples, but some may be missing.")
        return notes
