"""Try each proposal on the samples, and keep what holds there as candidates."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from modelgen.errors import InputError
from modelgen.ir.build import minus, plus, times
from modelgen.ir.model import Bools
from modelgen.ir.nodes import ZERO, Const, Expr, Generator, Loop, Op
from modelgen.learn.expressions import every
from modelgen.learn.rules.bounds import NOTHING, Fitter, bases
from modelgen.learn.rules.candidate import Candidate
from modelgen.learn.rules.chance import Luck
from modelgen.learn.rules.formulas import constant, formulas_of
from modelgen.learn.rules.grammar import Pattern, Proposal, Quantity, Statement
from modelgen.learn.rules.samples import Sample
from modelgen.learn.rules.vocabulary import Vocabulary
from modelgen.parallel import Deadline, Executor

_SHARDS = 8
_SMALL_GAPS = 6
"""The largest constant that a quantity is thought to avoid."""


@dataclass(frozen=True)
class _Job:
    words: Vocabulary
    samples: list[Sample]
    proposals: list[Proposal]
    allowed: int
    deadline: Deadline


def screen(
    words: Vocabulary,
    proposals: list[Proposal],
    samples: list[Sample],
    allowed: int,
    deadline: Deadline,
    executor: Executor,
) -> list[Candidate]:
    """The candidates that at most `allowed` of the samples' examples break."""
    step = max(len(proposals) // _SHARDS + 1, 4 if samples[0].large else 300)
    shards = (proposals[start : start + step] for start in range(0, len(proposals), step))
    jobs = [_Job(words, samples, shard, allowed, deadline) for shard in shards]
    return [candidate for found in executor.map(_shard, jobs) for candidate in found]


def _shard(job: _Job) -> list[Candidate]:
    proposals = job.proposals
    if any(sample.large for sample in job.samples):
        scouts = _Screen(job.words, [sample.scout() for sample in job.samples], job.allowed)
        proposals = [proposal for proposal in proposals if scouts.run([proposal], job.deadline)]
    return _Screen(job.words, job.samples, job.allowed).run(proposals, job.deadline)


class _Screen:
    def __init__(self, words: Vocabulary, samples: list[Sample], allowed: int) -> None:
        self.words, self.samples, self.allowed = words, samples, allowed
        self.fitter = Fitter(words, formulas_of(words), samples, allowed)

    def run(self, proposals: list[Proposal], deadline: Deadline) -> list[Candidate]:
        found: list[Candidate] = []
        for proposal in proposals:
            if deadline.passed():
                break
            try:
                found += list(self._candidates(proposal))
            except InputError:
                continue  # It is undefined or too large on some instance, so it is no rule.
        return found

    def _candidates(self, proposal: Proposal) -> Iterator[Candidate]:
        if isinstance(proposal, Statement):
            yield from self._statement(proposal)
        elif isinstance(proposal, Pattern):
            yield from self._pattern(proposal)
        else:
            yield from self.fitter.fit(proposal)
            yield from self._gaps(proposal) if proposal.gaps else ()

    def _holding(self, candidate: Candidate, *, stated: bool = False) -> Iterator[Candidate]:
        exceptions, luck = 0, Luck()
        for sample in self.samples:
            excess = sample.bench.excess(candidate, sample.columns)
            if excess.shape[1] == 1:
                return
            broken = np.asarray(excess.any(axis=0))
            exceptions += int(np.count_nonzero(broken[: sample.count]))
            if exceptions > self.allowed:
                return
            luck.add(sample, broken)
        if luck.surprising(exceptions) and (stated or luck.ceiling >= candidate.cost):
            ceiling = math.inf if stated else luck.ceiling
            yield replace(
                candidate, exceptions=exceptions, ceiling=ceiling, stated=stated, stark=luck.stark
            )

    def _statement(self, statement: Statement) -> Iterator[Candidate]:
        cost, over, first = statement.cost, statement.scope.generator, self.samples[0]
        candidate = Candidate(statement.expr, over, cost, cost)
        values = first.bench.compiled(statement.expr, over).values(first.columns)
        failing = values[:, : first.count] == 0
        if np.count_nonzero(failing.any(axis=0)) <= self.allowed:
            yield from self._holding(candidate)
        if cost <= 7 and 0 < 2 * np.count_nonzero(tuples := failing.any(axis=1)) < len(tuples):
            for narrowed in self._without_an_end(candidate, tuples):
                yield from self._holding(narrowed)

    def _without_an_end(self, candidate: Candidate, failing: Bools) -> Iterator[Candidate]:
        """The statement without the first or last round of a loop, if only that one fails."""
        tuples, loops = self.samples[0].bench.expand(candidate.over)[0], candidate.over.loops
        for place, loop in enumerate(loops):
            index = tuples.indices[loop.name]
            for end, shorter in (
                (index.min(), Loop(loop.name, plus(loop.start, 1), loop.stop)),
                (index.max(), Loop(loop.name, loop.start, minus(loop.stop, 1))),
            ):
                if (index[failing] == end).all():
                    over = Generator(
                        (*loops[:place], shorter, *loops[place + 1 :]), candidate.over.where
                    )
                    yield Candidate(candidate.expr, over, candidate.cost + 3, candidate.cost + 3)

    def _unseen(self, expr: Expr, proposal: Proposal, values: range) -> list[int]:
        """The values that `expr` takes in hardly any example."""
        counts = np.zeros(len(values), np.int64)
        for sample in self.samples:
            term = sample.bench.compiled(expr, proposal.scope.generator)
            taken = term.values(sample.columns[:, : sample.count])
            for place in np.flatnonzero(counts <= self.allowed):
                counts[place] += np.count_nonzero((taken == values[place]).any(axis=0))
        return [value for value, count in zip(values, counts, strict=True) if count <= self.allowed]

    def _gaps(self, quantity: Quantity) -> Iterator[Candidate]:
        over = quantity.scope.generator

        def avoiding(bound: Expr, cost: float, *, stated: bool = False) -> Iterator[Candidate]:
            cost += quantity.cost + 0.5
            candidate = Candidate(quantity.expr, over, cost, cost, "ne", bound)
            return self._holding(candidate, stated=stated)

        if quantity.cost <= 8:
            term = self.samples[0].bench.compiled(quantity.expr, over)
            low, high = int(term.lower.min(initial=0)), int(term.upper.max(initial=0))
            small = range(max(low + 1, -_SMALL_GAPS), min(high, _SMALL_GAPS + 1))
            for value in self._unseen(quantity.expr, quantity, small):
                yield from avoiding(Const(value), constant(value, 1).cost + 0.5)
            for atom in self.fitter.formulas.atoms:
                yield from avoiding(atom.expr, atom.cost + 1) if atom.stated else ()
        for base in bases(self.words, quantity):
            for offset in (0, 1, -1) if base is not NOTHING and not base.variable else ():
                cost = base.cost + 1.5 * abs(offset)
                yield from avoiding(plus(base.expr, offset), cost, stated=base.stated)

    def _pattern(self, pattern: Pattern) -> Iterator[Candidate]:
        size, width = len(pattern.values), len(pattern.cells)
        code: Expr = ZERO
        for cell in pattern.cells:
            code = plus(times(code, Const(size)), minus(cell, pattern.values.start))
        unseen = np.zeros(size**width, bool)
        unseen[self._unseen(code, pattern, range(size**width))] = True
        grid = unseen.reshape((size,) * width)
        # A value that never occurs, or a shorter pattern, explains all the patterns that hold it.
        explained = grid.all(axis=0, keepdims=True) | grid.all(axis=-1, keepdims=True)
        options = [[("eq", int(k)) for k in place] for place in np.argwhere(grid & ~explained)]
        for first in range(size) if width == 2 and size > 2 else ():
            if (~grid[first]).sum() == 1:
                options.append([("eq", first), ("ne", int(grid[first].argmin()))])
            if (~grid[:, first]).sum() == 1:
                options.append([("ne", int(grid[:, first].argmin())), ("eq", first)])
        cost = pattern.cost + width * math.log(size)
        for option in options:
            tests: list[Expr] = [
                Op("eq" if op == "eq" else "ne", (cell, Const(pattern.values[k])))
                for cell, (op, k) in zip(pattern.cells, option, strict=True)
            ]
            never = Op("not", (every(tests),))
            yield from self._holding(Candidate(never, pattern.scope.generator, cost, cost + 1))
