"""The frame of a model: its variables and parameters, with shapes and domains as formulas."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

from modelgen.data.examples import Array, Dataset
from modelgen.data.sources import value_of
from modelgen.ir.build import minus, plus, times
from modelgen.ir.model import Binding, Model, Parameter, Source, Variable
from modelgen.ir.nodes import Const, Expr, Node, Op, Ref, names
from modelgen.learn import records
from modelgen.learn.records import Sizes


def frame(dataset: Dataset) -> Model:
    """The model with no rules, every usable parameter, and one binding for each instance."""
    builder = _Builder(dataset)
    by_array = list(zip(*(instance.arrays for instance in dataset.instances), strict=True))
    shapes = [builder.shape(arrays) for arrays in by_array]
    variables = tuple(map(builder.variable, by_array, shapes))
    builder.add_arrays()
    parameters = tuple(builder.parameters.values())
    bindings = tuple(
        Binding(i.name, {p.name: value_of(p, i) for p in parameters}, i.labels)
        for i in dataset.instances
    )
    return Model(variables, parameters=parameters, instances=bindings, reading=dataset.reading)


def trim(model: Model) -> Model:
    """The model without the parameters that nothing uses."""
    parts: list[Node | None] = [model.objective.expr if model.objective else None]
    parts += [e for v in model.variables for e in (*v.shape, v.lower, v.upper)]
    parts += [e for rule in model.rules for e in (rule.expr, rule.over, rule.lb, rule.ub)]
    used = names(*(part for part in parts if part is not None))
    model = _tie_squares(model, used)
    for parameter in reversed(model.parameters):
        if parameter.name in used:
            used |= names(*parameter.shape, parameter.formula or Const(0))
    given = used - {p.name for p in model.parameters if p.formula is not None}
    return replace(
        model,
        parameters=tuple(p for p in model.parameters if p.name in used),
        instances=tuple(
            replace(b, values={name: v for name, v in b.values.items() if name in given})
            for b in model.instances
        ),
    )


def _tie_squares(model: Model, used: set[str]) -> Model:
    """Once a rule uses the root of a length, a new size has to move both."""
    extents = {e.name for v in model.variables for e in v.shape if isinstance(e, Ref)}
    parameters = {p.name: p for p in model.parameters}
    for root in model.parameters:
        if root.name in used and root.source and root.source.kind == "root":
            parameters = {root.name: root} | parameters
            for name in extents & set(model.instances[0].values):
                if all(b.values[name] == b.values[root.name] ** 2 for b in model.instances):
                    parameters[name] = Parameter(
                        name, formula=times(Ref(root.name), Ref(root.name))
                    )
    return replace(model, parameters=tuple(parameters.values()))


class _Builder:
    def __init__(self, dataset: Dataset) -> None:
        self.data = records.shared_data(dataset.instances)
        self.taken = {array.name for array in dataset.instances[0].arrays}
        self.parameters: dict[str, Parameter] = {}
        self.scalars: dict[Expr, Sizes] = {}
        self.sizes_of_things: set[Sizes] = set()
        self.extents: dict[tuple[str, Sizes], Expr] = {}
        for name, values in self.data.items():
            if not values[0].ndim:
                self.scalars[self.add(name, Source("data", name))] = tuple(map(int, values))

    def add(self, wanted: str, source: Source, shape: tuple[Expr, ...] = ()) -> Ref:
        def free(name: str) -> bool:
            return name not in self.taken and (name not in self.data or name == source.name)

        spellings = itertools.chain([wanted], (f"{wanted}{k}" for k in itertools.count(2)))
        name = next(filter(free, spellings))
        self.taken.add(name)
        self.parameters[name] = Parameter(name, shape, source)
        return Ref(name)

    def formula(self, sizes: Sizes) -> Expr | None:
        """A formula that gives these sizes, if the instances bear it out."""
        varied = len(set(sizes))
        for level in self._levels(varied):
            matches = [expr for expr, values in level if tuple(values) == sizes]
            if matches:
                return matches[0] if varied > 1 or len(matches) == 1 else None
        return None

    def _levels(self, varied: int) -> Iterator[list[tuple[Expr, list[int]]]]:
        known = self.scalars.items()
        yield [(p, list(values)) for p, values in known]
        yield [(times(p, p), [v * v for v in values]) for p, values in known]
        if varied > 1:
            yield [(plus(p, c), [v + c for v in values]) for p, values in known for c in (-1, 1)]
            yield [
                (times(p, q), [a * b for a, b in zip(left, right, strict=True)])
                for (p, left), (q, right) in itertools.combinations(known, 2)
            ]
        if varied > 2:
            yield [(times(Const(2), p), [2 * v for v in values]) for p, values in known]
            yield [(Op("div", (p, Const(2))), [v // 2 for v in values]) for p, values in known]

    def extent(self, sizes: Sizes, wanted: str, source: Source, key: str = "") -> Expr:
        """The length of an axis. Axes with different keys are tied only if their sizes vary."""
        if source.kind == "length" and key and sizes not in self.sizes_of_things:
            self.scalars[own := self.extents.get((key, sizes)) or self.add(wanted, source)] = sizes
            return self.extents.setdefault((key, sizes), own)
        key = key if len(set(sizes)) == 1 else ""
        if (key, sizes) not in self.extents:
            found = None if key else self.formula(sizes)
            if source.kind == "length" and found not in self.scalars and not source.keys:
                found = None  # How much data there is may follow a formula by habit alone.
            if found is None:
                found = self.add(wanted, source)
                self.scalars[found] = sizes
            self.extents[key, sizes] = found
        return self.extents[key, sizes]

    def shape(self, arrays: tuple[Array, ...]) -> tuple[Expr, ...]:
        first, shape = arrays[0], []
        for axis in range(len(first.shape)):
            sizes = tuple(array.shape[axis] for array in arrays)
            key = first.axes[axis].key if first.axes else ""
            wanted = f"n_{key}" if key else next((c for c in "nmpq" if c not in self.taken), "n")
            shape.append(self.extent(sizes, wanted, Source("extent", first.name, axis), key))
            ordered = not first.axes or first.axes[axis].ordered
            if ordered and min(sizes) >= 4 and all(math.isqrt(size) ** 2 == size for size in sizes):
                roots = tuple(map(math.isqrt, sizes))
                if roots not in self.scalars.values():
                    self.scalars[self.add("side", Source("root", first.name, axis))] = roots
        return tuple(shape)

    def variable(self, arrays: tuple[Array, ...], shape: tuple[Expr, ...]) -> Variable:
        first = arrays[0]
        lower = self._limit(arrays, shape, None)
        upper = self._limit(arrays, shape, lower)
        return Variable(first.name, shape, lower, upper, first.labels, first.axes, first.columns)

    def _limit(self, arrays: tuple[Array, ...], shape: tuple[Expr, ...], low: Expr | None) -> Expr:
        first = arrays[0]
        source = Source("lower" if low is None else "upper", first.name)
        wanted = f"{'min' if low is None else 'max'}_{first.name}"
        limits = [array.lower if low is None else array.upper for array in arrays]
        if any(limit.size and limit.min() != limit.max() for limit in limits):
            return self.add(wanted, source, shape)
        sizes = tuple(int(limit.max()) if limit.size else 0 for limit in limits)
        fixed = len(set(sizes)) == 1
        if fixed and (first.labels or sizes[0] in (0, 1) or not shape):
            return Const(sizes[0])
        if isinstance(low, Const):
            counts = tuple(size - low.value + 1 for size in sizes)
            axes = (expr for (_, known), expr in self.extents.items() if known == counts)
            if low.value in (0, 1) and (count := next(axes, None) or self.formula(counts)):
                return minus(count, 1 - low.value)
        if found := self.formula(sizes):
            return found
        if fixed and not first.declared:
            return Const(sizes[0])
        self.scalars[limit := self.add(wanted, source)] = sizes
        return limit

    def add_arrays(self) -> None:
        tables = records.tables(self.data)
        self.sizes_of_things = {sizes for _, sizes in self.extents} | set(self.scalars.values())
        for table, fields in tables.items():
            keys = records.key_fields(fields, self.data, self.sizes_of_things)
            keys = keys if all(self.data[field][0].ndim == 1 for field in fields) else {}
            for name in fields:
                if name in keys:
                    continue
                field = name.rpartition(".")[2]
                unique = sum(other.rpartition(".")[2] == field for other in self.data) == 1
                short = unique and field not in self.taken and not records.is_ragged(fields)
                self._array(name, field if short else name, table, keys)
        for name, values in self.data.items():
            if values[0].ndim and name not in itertools.chain(*tables.values()):
                self._array(name, name, name, {})

    def _array(self, name: str, wanted: str, table: str, keys: dict[str, Sizes]) -> None:
        values = self.data[name]
        axes = list(keys.values()) or list(zip(*(v.shape for v in values), strict=True))
        shape = []
        for axis, sizes in enumerate(axes):
            source = Source("length", name, axis, tuple(keys))
            # Plain records are as many as the variables only by luck, unless the sizes vary.
            listed = table != name or (len(axes) == 2 and set(axes[1]) == {2})
            key = table if listed and not keys and not axis else ""
            entries = "_entries" if f"{table}.list" in self.data else ""
            counted = (wanted if axis else table).replace(".", "_")
            shape.append(self.extent(sizes, f"n_{counted}{entries}", source, key))
        self.add(wanted, Source("data", name, keys=tuple(keys)), tuple(shape))
