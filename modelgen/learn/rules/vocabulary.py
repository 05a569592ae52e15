"""What rules can be made of: the arrays, scalars and input data, and how their sizes fit.

No name means anything. A field may be an index if its values fit an axis in every instance, and
may be looked up if its axes have the sizes of some loops; the examples decide the rest.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from modelgen.ir.build import minus, plus
from modelgen.ir.model import Ints, Model, Parameter, Source, Variable
from modelgen.ir.nodes import ZERO, Const, Expr, Op, Ref, names
from modelgen.ir.problem import Problem
from modelgen.learn.records import Sizes
from modelgen.learn.rules.scope import Role, Scope, Span, loops

REACH = 0.55
"""Small numbers fit any long axis, so positions must on average reach this far along it."""


@dataclass(frozen=True, eq=False)
class Field:
    """An array of input data, with its value in each instance."""

    name: str
    spans: tuple[Span, ...]
    values: tuple[Ints, ...]

    @cached_property
    def lowest(self) -> int:
        """Its smallest value in any instance."""
        return min((int(v.min()) for v in self.values if v.size), default=0)

    @cached_property
    def highest(self) -> Sizes:
        """Its largest value in each instance."""
        return tuple(int(v.max(initial=self.lowest)) for v in self.values)

    @property
    def is_flag(self) -> bool:
        """Whether it holds only 0 and 1."""
        return self.lowest >= 0 and max(self.highest) <= 1

    def cell(self, *indices: Expr) -> Ref:
        """One of its cells."""
        return Ref(self.name, indices)

    def bases(self, sizes: Sizes, reach: float = REACH) -> list[int]:
        """0, 1 or both, if counting from there its values are positions among `sizes`."""
        pairs = [(top, size) for top, size in zip(self.highest, sizes, strict=True) if size]
        return [
            base
            for base in (0, 1)
            if self.lowest >= base
            and all(top - base < size for top, size in pairs)
            and sum((top - base + 1) / size for top, size in pairs) >= reach * len(pairs)
        ]


@dataclass(frozen=True)
class Lookup:
    """One cell of an array, indexed by some roles and by the loops of `extra`."""

    ref: Ref
    used: tuple[int, ...]
    extra: Scope


class Vocabulary:
    """The words for one data set. `model` is its frame, with the limits of data groups added."""

    def __init__(self, frame: Model) -> None:
        self.model = frame
        self.problems = [Problem(frame, binding) for binding in frame.instances]
        self.scalars: dict[Expr, Sizes] = {
            Ref(p.name): self.sizes(Ref(p.name)) for p in frame.parameters if not p.shape
        }
        shapes = [e for p in frame.parameters for e in p.shape]
        shapes += [e for v in frame.variables for e in v.shape]
        domains = [e for v in frame.variables for e in (v.lower, v.upper)]
        roots = {p.name for p in frame.parameters if p.source and p.source.kind == "root"}
        self.dimensions = {Ref(name) for name in names(*shapes, *domains) | roots}
        self.extents = {self.sizes(extent): extent for extent in shapes}
        self.fields = {
            p.name: Field(
                p.name,
                tuple(self.span(f"#{p.name}{k}", ZERO, e) for k, e in enumerate(p.shape)),
                tuple(problem.values[p.name] for problem in self.problems),
            )
            for p in frame.parameters
            if p.shape and (p.source is None or p.source.kind == "data")
        }
        self.axes = {variable.name: self._axes(variable) for variable in frame.variables}
        given = [
            self.fields[p.name] for p in frame.parameters if p.source and p.name in self.fields
        ]
        self.groups = {f.name: g for f in given if (g := self._groups(f))}

    def sizes(self, expr: Expr) -> Sizes:
        """The value of an expression in each instance."""
        return tuple(problem.constant(expr) for problem in self.problems)

    def span(self, name: str, start: Expr, stop: Expr, *, ordered: bool = True) -> Span:
        """The span between two expressions."""
        return Span(name, start, stop, self.sizes(minus(stop, start)), ordered)

    def _axes(self, variable: Variable) -> tuple[Span, ...]:
        hints = [(a.name, a.ordered) for a in variable.axes] or [("", True)] * len(variable.shape)
        return tuple(
            self.span(f"{hint}#{axis}", ZERO, extent, ordered=ordered)
            for axis, (extent, (hint, ordered)) in enumerate(
                zip(variable.shape, hints, strict=True)
            )
        )

    def values(self, variable: Variable) -> Span:
        """The values of a variable array."""
        ends: list[Expr] = [variable.lower, variable.upper]
        for side, pick in enumerate((min, max)):
            end = ends[side]
            if isinstance(end, Ref) and end not in self.scalars:
                cells = [problem.values[end.name] for problem in self.problems]
                ends[side] = Const(pick(pick(each.ravel().tolist(), default=0) for each in cells))
        return self.span("v#value", ends[0], plus(ends[1], 1), ordered=not variable.labels)

    def _groups(self, field: Field) -> Span | None:
        """The numbers of the groups, if the field's values could be that."""
        entries = sum(values.size for values in field.values)
        distinct = sum(len(np.unique(values)) for values in field.values)
        start = max(field.lowest, 0)
        counts = tuple(top - start + 1 for top in field.highest)
        if entries < 1.3 * distinct or distinct < 0.6 * sum(counts) or max(counts) < 2:
            return None
        lengths = {p.name for p in self.model.parameters if p.source and p.source.kind == "length"}
        known = self.extents | {sizes: name for name, sizes in self.scalars.items()}
        known = {sizes: count for sizes, count in known.items() if not names(count) & lengths}
        for sizes, count in known.items():
            slack = [size - used for size, used in zip(sizes, counts, strict=True)]
            # The last group may be empty in some instance. One size alone may match by luck.
            if min(slack) == 0 and 2 * slack.count(0) > len(slack) and len(set(sizes)) > 1:
                return Span(f"g#{field.name}", Const(start), plus(count, start), sizes)
        return Span(f"g#{field.name}", Const(start), plus(self._highest(field), 1), counts)

    def _highest(self, field: Field) -> Ref:
        source = next(p.source for p in self.model.parameters if p.name == field.name)
        assert source is not None
        tops = [np.asarray(top) for top in field.highest]
        return self.add(f"last_{field.name}", tops, source=Source("highest", source.name))

    def add(self, name: str, values: list[Ints], **fields: object) -> Ref:
        """Add a parameter with these values in the instances."""
        while name in self.problems[0].values or name in self.problems[0].shapes:
            name += "_"
        bindings = zip(self.model.instances, values, strict=True)
        self.model = replace(
            self.model,
            parameters=(*self.model.parameters, Parameter(name, **fields)),  # type: ignore[arg-type]
            instances=tuple(replace(b, values={**b.values, name: v}) for b, v in bindings),
        )
        self.problems = [Problem(self.model, binding) for binding in self.model.instances]
        return Ref(name)

    def lookups(self, roles: tuple[Role, ...], spare: int = 0) -> Iterator[tuple[Field, Lookup]]:
        """Each way to index input data by the roles, with up to `spare` new loops."""
        for field in self.fields.values():
            for lookup in index_by(field.name, field.spans, roles, spare):
                yield field, lookup

    def bases(self, field: Field, span: Span, reach: float) -> list[int]:
        """What a field could count from, if it names positions of `span`."""
        bases = field.bases(span.sizes, reach)
        due = sum(v.size / max(n, 1) for v, n in zip(field.values, span.sizes, strict=True))
        siblings = (f for f in self.fields.values() if f.spans[0].sizes == field.spans[0].sizes)
        # Where records count from 0, some field of theirs would have shown a 0 by now.
        return [1] if len(bases) > 1 and due >= 2 and all(f.lowest for f in siblings) else bases

    def lengths(self, span: Span) -> Iterator[tuple[Expr, Sizes]]:
        """The scalars that could be a length within `span`: of a window, a block or a gap."""
        for scalar, values in self.scalars.items():
            fits = all(1 <= v <= size for v, size in zip(values, span.sizes, strict=True))
            if fits and values != span.sizes and max(values) > 1:
                yield scalar, values

    def quotient(self, whole: Expr, part: Expr) -> Expr:
        """`whole div part`, as a plain factor where `whole` is a product."""
        if isinstance(whole, Op) and whole.op == "mul" and part in whole.args:
            return whole.args[1 - whole.args.index(part)]
        return Op("div", (whole, part))

    def blank(self, field: Field, cell: Expr) -> Iterator[Expr]:
        """Tests that pick out the cells of data that are filled in, or set, or unset."""
        if field.is_flag:
            yield from (Op("eq", (cell, Const(value))) for value in (1, 0))
        elif field.lowest <= 0:
            blanks = sum(int((values == field.lowest).sum()) for values in field.values)
            if blanks >= 0.2 * sum(values.size for values in field.values):
                yield Op("ne", (cell, Const(field.lowest)))


def index_by(
    name: str, spans: tuple[Span, ...], roles: tuple[Role, ...], spare: int = 0
) -> Iterator[Lookup]:
    """Each way to index the array `name` by different roles, with up to `spare` new loops."""
    options = [
        [k for k, role in enumerate(roles) if role.sizes == span.sizes] + [-1] * bool(spare)
        for span in spans
    ]
    for choice in itertools.product(*options):
        used = tuple(k for k in choice if k >= 0)
        if used and len(set(used)) == len(used) and len(choice) - len(used) <= spare:
            pairs = list(zip(choice, spans, strict=True))
            indices = tuple(roles[k].position if k >= 0 else span.index for k, span in pairs)
            yield Lookup(Ref(name, indices), used, loops(span for k, span in pairs if k < 0))
