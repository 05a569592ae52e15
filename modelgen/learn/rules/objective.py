"""Find the objective: a sum of up to three terms that gives every example's stated value."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from modelgen.errors import InputError
from modelgen.ir import evaluate
from modelgen.ir.build import minus, plus, times
from modelgen.ir.model import Ints, Objective
from modelgen.ir.nodes import (
    ONCE,
    ZERO,
    Call,
    Const,
    Each,
    Expr,
    Function,
    Items,
    Op,
    is_boolean,
    names,
)
from modelgen.ir.problem import Problem
from modelgen.learn.rules.bench import Bench
from modelgen.learn.rules.grammar import Grammar, Quantity
from modelgen.learn.rules.vocabulary import Vocabulary

_EXAMPLES = 24
"""Of each instance, to find an equation. All the examples then have to satisfy it."""


@dataclass(frozen=True)
class Stated:
    """The examples of one instance, and the objective values that they state."""

    problem: Problem
    examples: Ints
    values: Ints


def find_objective(grammar: Grammar, stated: list[Stated], allowed: float) -> Expr | None:
    """The shortest expression that gives the stated value of all but a share of the examples."""
    total = sum(len(each.values) for each in stated)

    def holds(expr: Expr) -> bool:
        try:
            wrong = sum(
                int((evaluate.evaluate(s.problem, expr, s.examples)[:, 0] != s.values).sum())
                for s in stated
            )
        except InputError:
            return False
        return wrong <= allowed * total

    # A wrong value among the first examples would hide the equation, so try others too.
    for part in (slice(_EXAMPLES), slice(-_EXAMPLES // 4, None))[: 1 + bool(allowed)]:
        search = _Search(grammar.words, stated[:6], part)
        for least, most in ((0, 6), (6, 9), (9, 13)):
            search.extend([(e, cost) for e, cost in _terms(grammar, most) if least < cost <= most])
            if found := next(filter(holds, search.sums()), None):
                return found
    return None


def with_sense(expr: Expr, stated: list[Stated]) -> Objective:
    """Examples state a value, not a direction. It is shown only where the other one is trivial.

    Nobody minimises what doing nothing makes least, or maximises the largest of many things.
    """
    if isinstance(expr, Call) and expr.function in ("min", "max"):
        return Objective(expr, "minimize" if expr.function == "max" else "maximize")
    least, most = (all(_is_trivial(expr, each, sign) for each in stated) for sign in (-1, 1))
    return Objective(expr, "maximize" if least and not most else "minimize", open=least == most)


def _is_trivial(expr: Expr, stated: Stated, sign: int) -> bool:
    """Whether the objective's variables, all at one end of their domains, match the examples."""
    problem = stated.problem
    cells = np.concatenate(
        [problem.positions(name).ravel() for name in names(expr) & set(problem.shapes)]
    )
    trials = np.vstack([problem.lower, problem.upper, stated.examples[0], stated.examples[0]])
    trials[2:, cells] = trials[:2, cells]
    values = sign * evaluate.evaluate(problem, expr, trials)[:, 0].astype(np.int64)
    return bool((evaluate.valid(problem, trials) & (values >= (sign * stated.values).max())).any())


def _terms(grammar: Grammar, most: float) -> Iterator[tuple[Expr, float]]:
    for quantity in grammar.proposals:
        if isinstance(quantity, Quantity) and quantity.cost <= min(most, 9):
            yield from _totals(grammar.words, quantity)


def _totals(words: Vocabulary, quantity: Quantity) -> Iterator[tuple[Expr, float]]:
    expr, scope, cost = quantity.expr, quantity.scope, quantity.cost
    if not scope.loops:
        yield expr, cost
        return

    def over(function: Function, body: Expr) -> Expr:
        return Call(function, (Each(body, scope.generator),))

    yield over("sum", expr), cost + 0.5 + 2 * isinstance(expr, Call)
    if not is_boolean(expr):
        yield over("max", expr), cost + 1
        yield over("min", expr), cost + 1.5
        yield minus(over("max", expr), over("min", expr)), cost + 4
    used = Op("gt", (expr, ZERO))
    counted = isinstance(expr, Call) and expr.function == "sum"
    if counted:
        yield over("sum", used), cost + 2.5
        yield over("sum", times(expr, expr)), cost + 4
    for lookup in words.lookups(tuple(dict.fromkeys(scope.roles))):
        yield over("sum", times(lookup.ref, expr)), cost + 2
        yield over("max", times(lookup.ref, expr)), cost + 4
        excess = minus(expr, lookup.ref)
        yield over("sum", Call("max", (Items((ZERO, excess)),))), cost + 4.5
        yield over("sum", Op("abs", (excess,))), cost + 4.5
        yield over("max", excess), cost + 4.5
        yield over("sum", Op("eq", (expr, lookup.ref))), cost + 4
        if counted:
            yield over("sum", times(lookup.ref, used)), cost + 4


class _Search:
    """Terms with their values on a few examples, and the sums of them that match."""

    def __init__(self, words: Vocabulary, stated: list[Stated], part: slice) -> None:
        self._benches = [(b := Bench(s.problem), b.columns(s.examples[part])) for s in stated]
        self._target = np.concatenate([s.values[part] for s in stated]).astype(np.int64)
        self._factors = words.settings
        self._weights = np.random.default_rng(0).integers(2**62, size=len(self._target))
        self._terms: dict[int, tuple[Expr, float, Ints]] = {}

    def _values(self, expr: Expr) -> Ints:
        return np.concatenate(
            [
                np.broadcast_to(bench.compiled(expr, ONCE).values(columns)[0], columns.shape[1])
                for bench, columns in self._benches
            ]
        ).astype(np.int64)

    def extend(self, terms: list[tuple[Expr, float]]) -> None:
        for term, cost in terms:
            scaled = [(times(f, term), cost + 2) for f in self._factors if cost <= 7]
            for expr, price in [(term, cost), *scaled]:
                try:
                    values = self._values(expr)
                except InputError:
                    break
                # The hash is linear, and wraps: that of a sum is the sum of those of its terms.
                key = int(values @ self._weights)
                if values.any() and (key not in self._terms or price < self._terms[key][1]):
                    self._terms[key] = expr, price, values

    def sums(self) -> Iterator[Expr]:
        """Expressions that match the target on these examples, the shorter ones first."""
        order = sorted(self._terms, key=lambda key: self._terms[key][1])
        target = int(self._target @ self._weights)
        if target in self._terms:
            yield self._terms[target][0]
        if not order:
            return
        keys = np.array(order, np.int64)
        signed = np.concatenate([keys, -keys])
        few = signed[np.argsort(np.tile(np.arange(len(keys)), 2), kind="stable")[:900]]
        for heads in (keys[:, None], np.stack(np.meshgrid(keys[:450], few), -1).reshape(-1, 2)):
            rest = np.int64(target) - heads.sum(axis=1)
            hits = np.flatnonzero(np.isin(rest, signed))[:2000]
            found = [[*heads[hit].tolist(), int(rest[hit])] for hit in hits]
            yield from map(self._written, sorted(found, key=self._price)[:5])
            if heads.shape[1] == 1:
                yield from self._scaled(order[:500])

    def _price(self, keys: list[int]) -> float:
        return sum(self._terms[k][1] if k in self._terms else self._terms[-k][1] + 2 for k in keys)

    def _written(self, keys: list[int]) -> Expr:
        total: Expr = ZERO
        for key in sorted(keys, key=lambda key: key not in self._terms):
            total = (
                plus(total, self._terms[key][0])
                if key in self._terms
                else minus(total, self._terms[-key][0])
            )
        return total

    def _scaled(self, keys: list[int]) -> Iterator[Expr]:
        """One or two terms with whole coefficients, and a constant, by least squares."""
        values = np.array([self._terms[key][2] for key in keys], float)
        centred, goal = (
            values - values.mean(axis=1, keepdims=True),
            self._target - self._target.mean(),
        )
        if len(goal) < 12 or not goal.any():
            return
        units = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)
        along, overlap = units @ goal / np.linalg.norm(goal), units @ units.T
        explained = along[:, None] ** 2 + (along - overlap * along[:, None]) ** 2 / np.maximum(
            1 - overlap**2, 1e-6
        )
        fits = [[k] for k in np.flatnonzero(along**2 > 1 - 1e-9).tolist()]
        fits += sorted(np.argwhere(np.triu(abs(explained - 1) < 1e-9, 1)).tolist(), key=sum)
        for rows in fits[:8]:
            design = np.vstack([values[rows], np.ones(len(goal))]).T
            *factors, shift = np.linalg.lstsq(design, self._target)[0].round().astype(int).tolist()
            parts = [
                times(Const(f), self._terms[keys[r]][0]) for f, r in zip(factors, rows, strict=True)
            ]
            yield plus(reduce(plus, parts), shift)
