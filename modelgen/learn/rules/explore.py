"""Find assignments that some rules allow: near the examples, and by walking away from them."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from modelgen.ir.model import Bools, Ints
from modelgen.ir.nodes import Ref
from modelgen.ir.terms import Term
from modelgen.learn.rules.candidate import Candidate
from modelgen.learn.rules.samples import Sample
from modelgen.learn.statistics import Floats
from modelgen.verify.moves import moves

STEPS = 40
DEEP = 200
"""A walk this long is also wider. It is for a close look at what hangs in the balance."""
_WATCHED = 8
"""With no more candidates than this, a walk favours the moves that they care about."""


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


@dataclass(frozen=True, eq=False)
class _Neighbours:
    """Assignments one move from an example, with the kind of that move."""

    assignments: Ints
    kinds: Ints
    verdicts: dict[Candidate, Bools] = field(default_factory=dict)


class Explorer:
    """Explores one sample. `effort` is its share of the work, 1 being all of it."""

    def __init__(self, sample: Sample, effort: float, rng: np.random.Generator) -> None:
        self.sample, self._rng = sample, rng
        self._bench, self._moves = sample.bench, moves(sample.bench)
        cells = sample.bench.cells
        self._reach = int(effort * max(min(3e6 / cells, 30_000), min(2e7 / cells, 2400), 600))
        self._chains = int(np.clip(1e5 * effort / cells, 16, 120 * effort**0.3))
        self._size = int(np.clip(2e5 * effort / cells, 48, 200))
        self._hash = rng.integers(2**62, size=cells)
        self._low = self._bench.lower.astype(self._bench.dtype)
        self._high = self._bench.upper.astype(self._bench.dtype)
        self._terms: dict[Candidate, Term] = {}
        self._known: dict[tuple[Candidate, ...], _Neighbours] = {}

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

    def judged(self, candidates: list[Candidate], rules: list[Candidate] | None = None) -> Bools:
        """Which candidates accept which neighbours, as `rules` (or they) shape the moves."""
        near = self._neighbours(candidates if rules is None else rules)
        if unknown := [c for c in candidates if c not in near.verdicts]:
            near.verdicts.update(zip(unknown, self.accepts(unknown, near.assignments), strict=True))
        verdicts = np.array([near.verdicts[c] for c in candidates], bool)
        return verdicts.reshape(len(candidates), len(near.kinds))

    def witness(self, others: list[Candidate], rule: Candidate) -> Ints | None:
        """A neighbour of an example that `rule` rejects and the others accept."""
        alone = np.flatnonzero(self.judged(others).all(axis=0) & ~self.judged([rule], others)[0])
        return self._neighbours(others).assignments[alone[0]] if len(alone) else None

    def pool(self, rules: list[Candidate], steps: int, candidates: list[Candidate]) -> Pool:
        """Assignments that the rules accept, on which to try the candidates."""
        allowed = np.asarray(self.judged(rules).all(axis=0))
        near = self._neighbours(rules).assignments[np.flatnonzero(allowed)[: self._size]]
        far = near[:0]
        if steps:
            watched = candidates if len(candidates) <= _WATCHED else []
            far = self._walk(rules, near, steps, self._odds(rules, allowed, watched))
        both = np.concatenate([far, near])
        keep = self._distinct(both)
        return Pool(both[keep], keep < len(far))

    def _distinct(self, assignments: Ints) -> Ints:
        keys = np.einsum("ac,c->a", assignments, self._hash)
        return np.sort(np.unique(keys, return_index=True)[1])

    def _neighbours(self, rules: list[Candidate]) -> _Neighbours:
        definitions = tuple(rule for rule in rules if rule.defines)
        if definitions not in self._known:
            examples, each = self.sample.examples, max(4, self._reach // len(self._moves))
            parts = [
                self._moved(kind, examples[self._rng.integers(len(examples), size=each)], rules)
                for kind in range(len(self._moves))
            ]
            near = np.concatenate([x[new] for x, new in parts])
            kinds = np.repeat(np.arange(len(parts)), [new.sum() for _, new in parts])
            order = self._rng.permutation(self._distinct(near))
            self._known[definitions] = _Neighbours(near[order], kinds[order])
        return self._known[definitions]

    def _moved(self, kind: int, origins: Ints, rules: list[Candidate]) -> tuple[Ints, Bools]:
        """The assignments after one move, and which of them are new and within the domains."""
        x, bench = origins.copy(), self._bench
        self._moves[kind](x, self._rng)
        outside = ((x < self._low) | (x > self._high)).any(axis=1)
        x[outside] = origins[outside]
        # A variable that a rule computes from others follows them, or no move would be allowed.
        for rule in rules:
            if rule.defines and isinstance(rule.bound, Ref):
                tuples = bench.expand(rule.over)[0]
                cells = bench.address(rule.bound, tuples).lower + bench.offsets[rule.bound.name]
                values = bench.term(rule.expr, tuples).values(bench.columns(x)).T
                x[:, cells] = np.clip(values, bench.lower[cells], bench.upper[cells])
        return x, (x != origins).any(axis=1)

    def _odds(self, rules: list[Candidate], allowed: Bools, watched: list[Candidate]) -> Floats:
        """How often a walk should try each kind of move."""
        kinds = self._neighbours(rules).kinds
        tried, passed, telling = (
            np.bincount(kinds, which, len(self._moves))
            for which in (None, allowed, allowed & ~self.judged(watched, rules).all(axis=0))
        )
        share = (passed + 0.02) / (tried + 1)
        # A move that always passes is mostly a symmetry, which leads nowhere new.
        odds = np.sqrt(share * (1.03 - share)) * (tried > 0) + 1e-9
        favoured = np.sqrt(telling / (tried + 1))
        odds = odds / odds.sum() + favoured / max(favoured.sum(), 1e-9)
        result: Floats = odds / odds.sum()
        return result

    def _walk(self, rules: list[Candidate], near: Ints, steps: int, odds: Floats) -> Ints:
        examples = self.sample.examples
        if any(rule.exceptions for rule in rules):
            examples = examples[self.accepts(rules, examples).all(axis=0)]
        starts = np.concatenate([examples, near[: self._chains]])
        if not len(starts):
            return starts
        wide = 4 if steps >= DEEP else 1
        if self.sample.large:
            wide, steps = 1, min(2 * steps, int(6e5 * steps / self._chains / self._bench.cells) + 1)
        state = starts[self._rng.integers(len(starts), size=self._chains * wide)]
        moved, passed_by = np.zeros(len(state), bool), []
        # Each kind gets its due share of the steps, as random draws would not ensure.
        kinds = np.searchsorted(np.cumsum(odds), (np.arange(steps) + self._rng.random()) / steps)
        for step, kind in enumerate(self._rng.permutation(np.minimum(kinds, len(odds) - 1))):
            x, new = self._moved(kind, state, rules)
            rows = np.flatnonzero(new)
            rows = rows[self.accepts(rules, x[rows]).all(axis=0)]
            state[rows], moved[rows] = x[rows], True
            if step in (steps * 3 // 5, steps * 4 // 5, steps - 1):
                passed_by.append(state[moved])
        return np.concatenate(passed_by[::-1])[: self._size * wide**2]
