"""What the examples leave open: rules that non-solutions settle, and formulas that tie."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from modelgen.errors import InputError
from modelgen.ir import evaluate
from modelgen.ir.model import Bools, Ints, Rule
from modelgen.ir.nodes import Expr, Index, Ref, names, walk
from modelgen.ir.problem import Problem
from modelgen.ir.space import Space
from modelgen.ir.text import text
from modelgen.learn.rules.candidate import Candidate
from modelgen.learn.rules.explore import STEPS
from modelgen.learn.rules.formulas import Formulas, constant
from modelgen.learn.rules.polish import with_plain_names
from modelgen.learn.rules.selection import Selection
from modelgen.learn.rules.vocabulary import Vocabulary

MOST_POSSIBLE = 3


def settle(selection: Selection, problems: list[Problem], non_solutions: list[Ints]) -> None:
    """Add the candidates that explain non-solutions which the rules so far accept."""

    def accepted(rules: list[Candidate], pools: list[Ints]) -> list[Bools]:
        plain = tuple(c.rule for c in rules)
        return [evaluate.satisfied(p, plain, x) for p, x in zip(problems, pools, strict=True)]

    while True:
        verdicts = accepted(selection.kept, non_solutions)
        non_solutions = [
            x[ok.all(axis=1)][:200] for x, ok in zip(non_solutions, verdicts, strict=True)
        ]
        left = sum(map(len, non_solutions))
        if not left:
            return
        candidates = [c for c in selection.exact if c not in selection.kept]
        candidates = [c for c in candidates if _rejects(c, problems, non_solutions)]
        if not candidates:
            return
        rejected = (~np.concatenate(accepted(candidates, non_solutions))).sum(axis=0)
        weighing = selection.weigh(candidates, STEPS)
        shares = weighing.rejections()
        shares = (shares.sum(axis=1) + 1) / (shares.shape[1] + 20)
        # Rejecting far more than its usual share of them is as unlikely by luck as this.
        surprise = rejected * np.log(np.maximum(rejected / (left * shares), 1))
        gains = weighing.gains() + surprise * (rejected >= left / 10)
        scores = gains - weighing.thresholds()
        if scores.max() < 0:
            return
        ranks = [c.rank for c in candidates]
        best = int(np.where(scores >= 0.9 * scores.max(), ranks, np.inf).argmin())
        selection.admit(candidates[best], float(gains[best]))


def _rejects(candidate: Candidate, problems: list[Problem], pools: list[Ints]) -> bool:
    try:
        pairs = [(p, x) for p, x in zip(problems, pools, strict=True) if len(x)]
        return sum(int((~evaluate.satisfied(p, (candidate.rule,), x)).sum()) for p, x in pairs) > 0
    except InputError:
        return False


def possible(selection: Selection) -> list[Candidate]:
    """The best candidates whose evidence pays for their length, but with no margin."""
    doubtful = [
        c for c in selection.waiting(selection.exact) if selection.gains.get(c, 0) >= c.cost + 1
    ]
    if selection.independence < 0.5:
        return []
    best: dict[tuple[Expr, str], Candidate] = {}
    for candidate in doubtful:
        best.setdefault((candidate.expr, candidate.relation), candidate)
    return list(best.values())[:MOST_POSSIBLE]


def ties(words: Vocabulary, formulas: Formulas, rule: Rule, solved: list[int]) -> Iterator[str]:
    """A sentence for each bound that another formula, about as short, would give as well."""
    for bound in dict.fromkeys(b for b in (rule.lb, rule.ub) if b is not None):
        if not _scalar(words, bound) or (rule.ub is None and rule.condition == rule.expr):
            continue
        wanted = [words.problems[number].constant(bound) for number in solved]
        equal = list(formulas.matching(solved, wanted, 12))[:50]
        if len(set(wanted)) == 1:
            equal.append(constant(wanted[0], 1))
        price = next((f.cost for f in equal if f.expr == bound), -math.inf)
        rivals = [f for f in equal if f.expr != bound and f.cost <= price + 1.5]
        if rivals:
            other = with_plain_names(min(rivals, key=lambda f: f.cost).expr, ())
            yield (
                f"The bound {_plain(bound)} of rule {rule.name} could also be {_plain(other)}: they"
                f" agree on every instance. {_settling(words.problems[solved[-1]], bound, other)}"
            )


def _plain(expr: Expr) -> str:
    return re.sub(r"name\('(.*?)'\)", r"\1", text(expr))


def _settling(problem: Problem, first: Expr, second: Expr) -> str:
    """What instance would tell two formulas apart."""
    scalars = [name for name in sorted(names(first, second)) if not problem.values[name].ndim]
    for step, name in itertools.product((1, 2, 3), scalars):
        values = {**problem.values, name: problem.values[name] + step}
        changed = Space(values, {}, problem.lower[:0], problem.upper[:0])
        with suppress(InputError):
            if changed.constant(first) != changed.constant(second):
                like = problem.binding.name
                return f"One like {like}, but with {name} = {values[name]}, would settle it."
    return "An instance where they differ would settle it."


def _scalar(words: Vocabulary, bound: Expr) -> bool:
    scalars = all(Ref(name) in words.scalars for name in names(bound))
    return scalars and not any(isinstance(node, Index) for node in walk(bound))
