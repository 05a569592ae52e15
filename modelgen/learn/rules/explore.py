"""Find assignments that some rules allow: near the examples, and by walking away from them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from modelgen.ir.model import Bools, Ints
from modelgen.ir.nodes import Ref
from modelgen.ir.terms import Term
from modelgen.learn.rules.candidate import Candidate
from modelgen.learn.rules.moves import moves
from modelgen.learn.rules.samples import LARGE, Sample

STEPS = 40
DEEP = 150
"""A walk this long is also wider. It is for a close look at what hangs in the balance."""


@dataclass(frozen=True, eq=False)
class Pool:
    """Different assignments, one a row. `far` marks those that a walk ended on."""

    assignments: Ints
    far: Bools

    def mixed(self, count: int) -> Ints:
        """Up to `count` of them, half from walks if there are that many."""
        far, near = self.assignments[self.far], self.assignments[~self.far]
        far = far[: max(count // 2, count - len(near))]
        return np.concatenate([far, near[: count - len(far)]])


class Explorer:
    """Explores one sample. `effort` is its share of the work, 1 being all of it."""

    def __init__(self, sample: Sample, effort: float, rng: np.random.Generator) -> None:
        self.sample, self._rng = sample, rng
        self._bench, self._moves = sample.bench, moves(sample.bench)
        cells = sample.bench.cells
        self._neighbours = int(np.clip(3e6 * effort / cells, 240 * effort, 30_000 * effort))
        self._chains = int(np.clip(1e5 * effort / cells, 8, 120 * effort**0.3))
        self._size = int(np.clip(2e5 * effort / cells, 16, 200))
        self._hash = rng.random(cells, np.float32 if cells > 5000 else np.float64)
        self._definitions: list[Candidate] | None = None
        self._verdicts: dict[Candidate, Bools] = {}
        self._terms: dict[Candidate, Term] = {}
        self._low, self._high = self._bench.columns(
            np.stack([sample.bench.lower, sample.bench.upper])
        ).T.copy()
        self._near, self._kinds = sample.examples, np.zeros(0, np.int64)

    def accepts(self, rules: list[Candidate], assignments: Ints) -> Bools:
        """[rules, assignments]"""
        result = np.ones((len(rules), len(assignments)), bool)
        step = max(32, 300_000 // self._bench.cells)
        for start in range(0, len(assignments) if rules else 0, step):
            columns = self._bench.columns(assignments[start : start + step])
            for row, rule in enumerate(rules):
                if rule not in self._terms:
                    self._terms[rule] = self._bench.compiled(rule.rule.condition, rule.over)
                result[row, start : start + step] = self._terms[rule].values(columns).all(axis=0)
        return result

    def _moved(self, kind: int, origins: Ints) -> tuple[Ints, Bools]:
        """The assignments after one move, and which of them are new and within the domains."""
        x, bench = origins.copy(), self._bench
        self._moves[kind](x, self._rng)
        inside = ((x >= self._low) & (x <= self._high)).all(axis=1)
        x[~inside] = origins[~inside]
        # A variable that a rule computes from others follows them, or no move would be allowed.
        for rule in self._definitions or ():
            assert isinstance(rule.bound, Ref)
            tuples = bench.expand(rule.over)[0]
            cells = bench.address(rule.bound, tuples).lower + bench.offsets[rule.bound.name]
            values = bench.term(rule.expr, tuples).values(bench.columns(x)).T
            x[:, cells] = np.clip(values, bench.lower[cells], bench.upper[cells])
        return x, (x != origins).any(axis=1)

    def _distinct(self, assignments: Ints) -> Ints:
        return np.sort(np.unique(assignments @ self._hash, return_index=True)[1])

    def judged(self, rules: list[Candidate]) -> Bools:
        """Which rules accept which neighbours of the examples."""
        definitions = [rule for rule in rules if rule.defines]
        if definitions != self._definitions:
            self._definitions, self._verdicts = definitions, {}
            examples, each = self.sample.examples, max(4, self._neighbours // len(self._moves))
            parts = [
                self._moved(kind, examples[self._rng.integers(len(examples), size=each)])
                for kind in range(len(self._moves))
            ]
            near = np.concatenate([x[new] for x, new in parts])
            kinds = np.repeat(np.arange(len(parts)), [new.sum() for _, new in parts])
            order = self._rng.permutation(self._distinct(near))
            self._near, self._kinds = near[order], kinds[order]
        if unknown := [rule for rule in rules if rule not in self._verdicts]:
            self._verdicts.update(zip(unknown, self.accepts(unknown, self._near), strict=True))
        return np.array([self._verdicts[r] for r in rules], bool).reshape(
            len(rules), len(self._near)
        )

    def witness(self, rules: list[Candidate], rule: Candidate) -> Ints | None:
        """A neighbour of an example that only `rule` rejects."""
        verdicts = self.judged(rules)
        alone = np.flatnonzero(((~verdicts).sum(axis=0) == 1) & ~verdicts[rules.index(rule)])
        return self._near[alone[0]] if len(alone) else None

    def pool(self, rules: list[Candidate], steps: int, without: Candidate | None = None) -> Pool:
        """Assignments that the rules accept, leaving one out if asked, from a walk of `steps`."""
        verdicts = self.judged(rules)[[rule is not without for rule in rules]]
        rules = [rule for rule in rules if rule is not without]
        allowed = np.flatnonzero(verdicts.all(axis=0))
        near = self._near[allowed[: self._size]]
        far = self._walk(rules, allowed, steps, without) if steps else near[:0]
        both = np.concatenate([far, near])
        keep = self._distinct(both)
        return Pool(both[keep], keep < len(far))

    def _walk(
        self, rules: list[Candidate], allowed: Ints, steps: int, without: Candidate | None
    ) -> Ints:
        examples = self.sample.examples
        if any(rule.exceptions for rule in rules):
            examples = examples[self.accepts(rules, examples).all(axis=0)]
        starts = np.concatenate([examples, self._near[allowed[: self._chains]]])
        if not len(starts):
            return starts
        wide = 4 if steps >= DEEP else 1
        steps *= 1 if self._bench.cells < LARGE else 3
        state = starts[self._rng.integers(len(starts), size=self._chains * wide)]
        tried = np.bincount(self._kinds, minlength=len(self._moves))
        passed = np.bincount(self._kinds[allowed], minlength=len(self._moves))
        # A move that always passes is mostly a symmetry, which leads nowhere new.
        share = (passed + 0.02) / (tried + 1)
        weights = np.sqrt(share * (1.1 - share)) * (tried > 0) + 1e-9
        definitions = self._definitions
        self._definitions = [rule for rule in definitions or () if rule is not without]
        moved, passed_by = np.zeros(len(state), bool), [state[:0]]
        for step, kind in enumerate(
            self._rng.choice(len(weights), steps, p=weights / weights.sum())
        ):
            x, new = self._moved(kind, state)
            rows = np.flatnonzero(new)
            rows = rows[self.accepts(rules, x[rows]).all(axis=0)]
            state[rows], moved[rows] = x[rows], True
            if step in (steps * 3 // 5, steps * 4 // 5):
                passed_by.append(state[moved])
        self._definitions = definitions
        return np.concatenate([state[moved], *passed_by[::-1]])[: self._size * wide**2]
