"""The instances on which an implication must hold before a rule is pruned.

A rule can follow from the others by accident: at these sizes, or for these weights. So the input
data becomes variables, which puts all data in a wide range to the solver at once, and the sizes
are varied.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from modelgen.data.bind import resize
from modelgen.errors import InputError
from modelgen.ir.model import FORBIDDEN, Binding, Model, Rule, Variable
from modelgen.ir.nodes import Const, Each, Expr, Ref, names, transform, walk
from modelgen.ir.problem import Problem
from modelgen.ir.terms import magnitude_of

LARGEST = 20_000
"""Cells of a resized instance. A rule that needs a larger one stays undecided."""


@dataclass(frozen=True, eq=False)
class Trial:
    """An instance with no rules of its own."""

    problem: Problem
    larger: bool = False
    """It is larger than any instance of the model."""


class Trials:
    """`rules` holds, by number, the enforced rules that still make sense with the data free.
    Data that picks cells or filters a loop cannot be a variable, so rules that use it are absent.
    """

    def __init__(self, model: Model) -> None:
        bindings = model.instances or (Binding(),)
        self.sizes, data = _roles(model)
        self.frees_data = bool(data)
        self.model = _free(model, data, bindings)
        self.rules: dict[int, Rule] = {}
        self._resized: dict[tuple[tuple[str, int], ...], Problem | None] = {}
        self.own: list[Trial] = []
        self._enforced = len(model.enforced)
        self._forbids = any((table.costs == FORBIDDEN).any() for table in model.costs)
        if data & names(*(end for v in model.variables for end in (v.lower, v.upper))):
            return  # the domains themselves are data
        sized = {tuple(int(b.values[name]) for name in self.sizes): b for b in bindings}
        problems = [Problem(self.model, binding) for binding in sized.values()]
        self.own = [Trial(problem) for problem in sorted(problems, key=lambda p: p.cells)]
        for number, rule in enumerate(model.enforced):
            free = _inline(model, rule, data)
            if not data or all(_compiles(problem, free) for problem in problems):
                self.rules[number] = free

    @property
    def single(self) -> bool:
        """Whether the model has just one instance, now and in future."""
        return not self.sizes and not self.frees_data

    @property
    def whole(self) -> bool:
        """Whether the trials have every constraint. If not, a counterexample proves nothing."""
        return len(self.rules) == self._enforced and not self._forbids

    def of(self, rule: Rule) -> list[Trial] | None:
        """The trials for a rule, smallest first, or None if one would be too large."""
        base = {name: int(self.own[-1].problem.values[name]) for name in self.sizes}
        if not base:
            return self.own
        # A constant in the rule may only start to matter at sizes beyond it.
        far, top = _largest_constant([rule]) + 2, max(base.values()) + 1
        grown = [
            {name: size + 1 for name, size in base.items()},
            {name: max(size + size // 2 + 1, far) for name, size in base.items()},
            *({name: top} for name in base),
        ]
        halved = self._resize({name: (size + 1) // 2 for name, size in base.items()})
        larger = list(dict.fromkeys(p for change in grown if (p := self._resize(change))))
        if far > LARGEST or any(problem.cells > LARGEST for problem in larger):
            return None
        trials = [*self.own, *(Trial(problem, larger=True) for problem in larger)]
        trials += [Trial(halved)] if halved else []
        return sorted(trials, key=lambda trial: trial.problem.cells)

    def _resize(self, change: dict[str, int]) -> Problem | None:
        """The largest instance at other sizes, if the model has a meaning there."""
        key = tuple(change.items())
        if key not in self._resized:
            try:
                binding = resize(self.model, change, self.own[-1].problem.binding)
                problem = Problem(self.model, binding)
                fits = problem.cells > LARGEST or all(
                    _compiles(problem, r) for r in self.rules.values()
                )
                self._resized[key] = problem if fits else None
            except InputError:
                self._resized[key] = None
        return self._resized[key]


def _compiles(problem: Problem, rule: Rule) -> bool:
    """Whether the rule has a meaning on this instance."""
    try:
        problem.term(rule.condition, problem.expand(rule.over)[0])
    except InputError:
        return False
    return True


def _roles(model: Model) -> tuple[list[str], set[str]]:
    """The parameters that set sizes, and those that are input data. The rest never change."""
    formulas = {p.name: p.formula for p in model.parameters if p.formula is not None}

    def below(exprs: Iterable[Expr | Each]) -> set[str]:
        found = names(*exprs)
        return found.union(*(below([formulas[name]]) for name in found & formulas.keys()))

    framing = below(e for v in model.variables for e in (*v.shape, v.lower, v.upper))
    used = framing | below(Each(rule.condition, rule.over) for rule in model.enforced)
    framing |= below(e for p in model.parameters if p.name in used for e in p.shape)
    given = [p for p in model.parameters if p.formula is None and p.name in used | framing]
    kinds = {p.name: p.source.kind if p.source else "" for p in given}
    sizes = [
        p.name
        for p in given
        if not p.shape and (p.name in framing or kinds[p.name] in ("extent", "root", "length"))
    ]
    return sizes, {name for name, kind in kinds.items() if kind and name not in sizes}


def _free(model: Model, data: set[str], bindings: tuple[Binding, ...]) -> Model:
    """The model's frame, with a variable in place of each piece of data."""
    seen = magnitude_of(*(binding.values[name] for binding in bindings for name in data))
    reach = 2 * max(seen, _largest_constant(model.enforced) if data else 0) + 2
    free = [
        Variable(p.name, p.shape, Const(-reach), Const(reach))
        for p in model.parameters
        if p.name in data
    ]
    used = names(*(Each(rule.condition, rule.over) for rule in model.enforced))
    gone, kept = set(data), []
    for p in model.parameters:
        if (p.shape and p.name not in used) or (p.formula and names(p.formula) & gone):
            gone.add(p.name)
        elif p.name not in gone:
            kept.append(p)
    limits = names(*(end for v in model.variables for end in (v.lower, v.upper)))
    kept += [p for p in model.parameters if p.name in gone & limits]
    return Model((*model.variables, *free), parameters=tuple(kept), instances=bindings)


def _inline(model: Model, rule: Rule, data: set[str]) -> Rule:
    """The rule as one truth value, as bounds and formula parameters cannot use variables."""
    formulas = {p.name: p.formula for p in model.parameters if p.formula is not None}

    def expand(expr: Expr) -> Expr:
        known = formulas.get(expr.name) if isinstance(expr, Ref) else None
        return expr if known is None else transform(known, expand)

    return Rule(transform(rule.condition, expand), rule.over, name=rule.name) if data else rule


def _largest_constant(rules: Iterable[Rule]) -> int:
    parts = (part for rule in rules for part in walk(Each(rule.condition, rule.over)))
    return max((abs(part.value) for part in parts if isinstance(part, Const)), default=0)
