"""Find what could bound a quantity: a constant, a formula, the data, an index or a variable."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from modelgen.ir.build import plus, times
from modelgen.ir.model import Ints
from modelgen.ir.nodes import ONE, ZERO, Expr, names
from modelgen.learn.rules.bench import subtract
from modelgen.learn.rules.candidate import MARGIN, Candidate
from modelgen.learn.rules.chance import Luck
from modelgen.learn.rules.formulas import Formula, Formulas, constant
from modelgen.learn.rules.grammar import Quantity
from modelgen.learn.rules.samples import DRAWS, Sample
from modelgen.learn.rules.vocabulary import Vocabulary


@dataclass(frozen=True)
class Base:
    """What a quantity is measured against. A bound is a base plus a formula."""

    expr: Expr
    cost: float
    reach: int = 1
    """The largest constant that may be added to it."""
    stated: bool = False
    variable: bool = False


NOTHING = Base(ZERO, 0)


def bases(words: Vocabulary, quantity: Quantity) -> list[Base]:
    """The bases that the loops of a quantity can index."""
    roles = tuple(dict.fromkeys(quantity.scope.roles))
    found = [NOTHING]
    cells = [cell for cell in words.lookups(roles) if cell.ref != quantity.expr]
    found += [Base(cell.ref, 1 + math.log(len(cells)) / 2, stated=True) for cell in cells]
    if quantity.cost <= 5.5:
        found += [Base(role.position, 2.5, reach=3) for role in roles]
    own = names(quantity.expr)
    for variable in (v for v in words.model.variables if not words.is_nominal(v)):
        array = words.arrays[variable.name]
        for ref in [cell.ref for cell in array.lookups(roles)] if array.spans else [array.cell()]:
            # Within one array, only a count can stand for a cell, as in a magic sequence.
            if variable.name in own and not (quantity.cost <= 4 and "v#value" in _loops(quantity)):
                continue
            found.append(Base(ref, 2.5, reach=0, variable=True))
            if variable.upper == ONE:
                sizes = [cell.ref for cell in cells] + words.settings
                found += [Base(times(size, ref), 4, reach=0, variable=True) for size in sizes]
    return found


def _loops(quantity: Quantity) -> set[str]:
    return {loop.name for loop in quantity.scope.loops}


@dataclass
class Side:
    """How far a quantity rises above a base (`sign` 1) or falls below it (-1), in each sample."""

    base: Base
    sign: int
    samples: list[Sample] = field(default_factory=list)
    heights: list[Ints] = field(default_factory=list)
    """[tuples, columns]"""
    peaks: list[Ints] = field(default_factory=list)
    """[columns]"""
    promise: float = 0

    def add(self, sample: Sample, values: Ints, allowed: int) -> bool:
        """Take in one more sample, and say whether a bound is still worth looking for."""
        heights = values if self.sign > 0 else -values
        peaks = heights.max(axis=0)
        self.samples.append(sample)
        self.heights.append(heights)
        self.peaks.append(peaks)
        own = np.sort(peaks[: sample.count])
        top = own[-1 - min(allowed, sample.count // 10)]
        if self.base is not NOTHING and top > self.base.reach and sample.count > allowed:
            return False
        drawn = peaks[sample.count + DRAWS :]
        self.promise += (sample.count + 10) * int(np.count_nonzero(drawn > top)) / len(drawn)
        return len(self.samples) < 2 or self.promise >= len(self.samples)

    @property
    def tops(self) -> list[int]:
        """The highest that the examples reach in each sample."""
        return [int(p[: s.count].max()) for s, p in zip(self.samples, self.peaks, strict=True)]


class Fitter:
    """Turns quantities into candidates. `allowed` examples may break one that nearly holds."""

    def __init__(self, words: Vocabulary, formulas: Formulas, samples: list[Sample], allowed: int):
        self.words, self.formulas, self.samples, self.allowed = words, formulas, samples, allowed
        self._instances = len(words.problems)

    def fit(self, quantity: Quantity) -> Iterator[Candidate]:
        """The bounds that the examples obey and random assignments do not."""
        over = quantity.scope.generator
        sides = [Side(base, sign) for base in bases(self.words, quantity) for sign in (1, -1)]
        for sample in self.samples:
            values = sample.bench.compiled(quantity.expr, over).values(sample.columns)
            if values.shape[1] == 1:
                return
            if not len(values):
                continue
            above = {
                base: values
                if base is NOTHING
                else subtract(values, sample.bench.compiled(base.expr, over).values(sample.columns))
                for base in {side.base for side in sides}
            }
            sides = [side for side in sides if side.add(sample, above[side.base], self.allowed)]
            # Most long quantities show at the first look that nothing bounds them.
            sides = [
                side
                for side in sides
                if side.promise or (quantity.cost <= 8.5 and len(self.samples) > 1)
            ]
            if not sides:
                return
        for _, group in itertools.groupby(sides, lambda side: side.base):
            both = [side for side in group if side.samples]
            exact = list(self._equalities(quantity, both[0])) if both else []
            yield from exact
            if not exact or exact[0].exceptions:
                for side in both:
                    yield from self._inequalities(quantity, side)

    def _exact(self, side: Side, wanted: list[int], most: float) -> list[Formula]:
        """The shortest formulas that give just these heights."""
        wanted = [side.sign * height for height in wanted]
        same = [constant(wanted[0], self._instances)] if len(set(wanted)) == 1 else []
        if side.base is not NOTHING:
            return same if abs(wanted[0]) <= side.base.reach else []
        numbers = [sample.number for sample in side.samples]
        found = self.formulas.matching(numbers, wanted, same[0].cost if same else most)
        # Instances outside the samples may yet tell the first from the second.
        return [*itertools.islice(found, 1 if len(numbers) == self._instances else 2), *same]

    def _equalities(self, quantity: Quantity, side: Side) -> Iterator[Candidate]:
        levels, exceptions, luck = [], 0, Luck()
        for sample, heights in zip(side.samples, side.heights, strict=True):
            level = int(
                np.sort(heights[:, : sample.count], axis=None)[len(heights) * sample.count // 2]
            )
            broken = (heights != level).any(axis=0)
            exceptions += int(broken[: sample.count].sum())
            if exceptions > self.allowed:
                return
            levels.append(level)
            luck.add(sample, broken)
        for formula in (
            self._exact(side, levels, 6 + 2.5 * len(set(levels)))
            if luck.surprising(exceptions)
            else ()
        ):
            bound, cost = _bound(side.base, formula)
            yield Candidate(
                quantity.expr,
                quantity.scope.generator,
                quantity.cost + cost,
                quantity.cost + 0.3 * cost,
                "eq",
                bound,
                exceptions,
                math.inf if side.base.stated or formula.stated else luck.ceiling,
                variable=side.base.variable,
                stated=side.base.stated or formula.stated,
                stark=luck.stark,
            )

    def _limits(self, side: Side) -> Iterator[Formula]:
        """What might be added to the base to bound this side."""
        tops = side.tops
        yield from self._exact(side, tops, 2 + 1.2 * len(set(tops)))
        peaks = np.concatenate(
            [p[: s.count] for s, p in zip(side.samples, side.peaks, strict=True)]
        )
        peaks.sort()
        heights = {max(tops)} if len(set(tops)) > 1 else set()
        # A quantity may exist in only a few instances, with no more examples than may break it.
        if 0 < self.allowed < len(peaks):
            heights.add(int(peaks[-1 - self.allowed]))
        if side.base is not NOTHING:
            heights = {h for h in (*heights, 0) if abs(h) <= side.base.reach}
        yield from (constant(side.sign * h, self._instances) for h in sorted(heights))
        if side.base is NOTHING:
            yield from self.formulas.atoms

    def _inequalities(self, quantity: Quantity, side: Side) -> Iterator[Candidate]:
        seen = set()
        for formula in self._limits(side):
            if formula.expr not in seen and (found := self._inequality(quantity, side, formula)):
                yield found
            seen.add(formula.expr)

    def _inequality(self, quantity: Quantity, side: Side, formula: Formula) -> Candidate | None:
        limits = [side.sign * int(formula.values[sample.number]) for sample in side.samples]
        rows = list(zip(side.samples, side.heights, side.peaks, limits, strict=True))
        exceptions, luck = 0, Luck()
        for sample, _, peaks, limit in rows:
            broken = peaks > limit
            exceptions += int(np.count_nonzero(broken[: sample.count]))
            if exceptions > self.allowed:
                return None
            luck.add(sample, broken)
        stated = formula.stated or (side.base.stated and formula.expr == ZERO)
        if luck.expected <= (exceptions > 1) * exceptions or not (
            stated or luck.ceiling >= quantity.cost
        ):
            return None

        pressing, close, at, below = {}, 0, 0, 0
        for sample, heights, peaks, limit in rows:
            own, inside = heights[:, : sample.count], peaks[: sample.count]
            inside = inside[inside <= limit]
            top = int(inside.max()) if len(inside) else limit
            pressing[sample.number] = int(np.count_nonzero(inside == top)), top - limit
            close += limit - top <= 0.35 * (top - int(own.min()))
            at += int(np.count_nonzero(own == limit))
            if not stated and len(lower := own[own < limit]):
                below += int(np.count_nonzero(lower == lower.max()))
        if 2 * close < len(rows) or (exceptions and not stated and at < 5 * exceptions):
            return None
        # A tail that thins out by itself would put this many beyond the bound.
        cliff = at * at / (below + 1) if below else at
        ceiling = math.inf if stated else min(luck.ceiling, cliff)
        bound, cost = _bound(side.base, formula)
        varied = len(set(limits)) if side.base is NOTHING else len(limits)
        if not stated:
            # A true bound is reached in every instance.
            cost += 4 * sum(excess < 0 for _, excess in pressing.values()) / len(rows)
        if ceiling < MARGIN + cost:
            return None
        return Candidate(
            quantity.expr,
            quantity.scope.generator,
            quantity.cost + cost,
            quantity.cost + cost + 0.5,
            "le" if side.sign > 0 else "ge",
            bound,
            exceptions,
            ceiling,
            tuple(pressing.get(sample.number, (0, 0)) for sample in self.samples),
            side.base.variable,
            stated,
            2 * varied if stated and varied > 1 and not any(e for _, e in pressing.values()) else 0,
        )


def _bound(base: Base, formula: Formula) -> tuple[Expr, float]:
    if base is NOTHING:
        return formula.expr, formula.cost
    return plus(base.expr, formula.expr), base.cost + (formula.expr != ZERO) * (formula.cost + 0.7)
