"""Match the cells of a file to the variables of a model."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from modelgen.data.batch import Batch
from modelgen.data.layouts.rows import gathered
from modelgen.data.words import fold
from modelgen.errors import InputError
from modelgen.ir.model import Binding, Ints, Model, Variable
from modelgen.ir.problem import Problem
from modelgen.ir.schema import Axis


@dataclass
class Match:
    """For each variable array that a batch holds, the batch's cell for each of its own.

    -1 marks a cell that the batch lacks.
    """

    cells: dict[str, Ints]
    labels: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def order(self, problem: Problem) -> Ints:
        """The batch's cell for each flat position of the problem."""
        order = np.full(problem.cells, -1)
        for name, cells in self.cells.items():
            order[problem.offsets[name] : problem.offsets[name] + cells.size] = cells.ravel()
        return order


def match(model: Model, batch: Batch, base: Binding | None = None, partial: bool = False) -> Match:
    """By name where the batch has names, and otherwise by position."""
    bindings = [base] if base else list(reversed(model.instances)) or [Binding()]
    if _is_single_array(model, batch):
        return _by_axes(model.variables[0], batch, bindings, partial)
    cells = _by_name(model, batch, bindings[0]) if batch.named else {}
    if not cells:
        return _by_position(model, batch, bindings)
    for variable in model.variables if not partial else ():
        found = cells.get(variable.name)
        if found is None or found.min(initial=0) < 0:
            name = variable.name if found is None else variable.columns[int(found.argmin())]
            raise InputError(f"{batch.place}: the model needs {name!r}, which is not here; add it")
    axes = model.variables[0].axes
    alike = len(axes) == len(batch.axes) == 1 and batch.axes[0].key in batch.labels
    return Match(cells, {axes[0].key: batch.labels[batch.axes[0].key]} if alike else {})


def _is_single_array(model: Model, batch: Batch) -> bool:
    if len(model.variables) != 1 or len(batch.shapes) != 1:
        return False
    variable, (name, shape) = model.variables[0], next(iter(batch.shapes.items()))
    # The rows of a hidden grid need not be those of the user's sheet.
    comparable = not variable.columns or (batch.named and name == variable.name)
    return comparable and len(shape) == len(variable.shape) > 0


def _by_name(model: Model, batch: Batch, binding: Binding) -> dict[str, Ints]:
    scalars = [name for name, shape in batch.shapes.items() if not shape]
    starts = np.array([batch.spans[name].start for name in scalars], np.int64)
    exact = {name: starts[columns] for name, columns in gathered(scalars).items()}
    exact |= {name: batch.positions(name) for name in batch.shapes}
    folded = {fold(name): cells for name, cells in exact.items()}
    own = {name for v in model.variables for name in (v.name, *v.columns)}
    taken = {fold(name) for name in own & exact.keys()}

    def find(name: str, rank: int) -> Ints | None:
        cells = exact.get(name, None if fold(name) in taken else folded.get(fold(name)))
        return cells if cells is not None and cells.ndim == rank else None

    found = {}
    for variable in model.variables:
        columns = [find(column, 0) for column in variable.columns]
        if any(cell is not None for cell in columns):
            flat = np.array([-1 if cell is None else int(cell) for cell in columns])
            found[variable.name] = flat.reshape(_hidden_shape(model, variable, binding))
        elif (cells := find(variable.name, len(variable.shape))) is not None:
            found[variable.name] = cells
    return found


def _hidden_shape(model: Model, variable: Variable, binding: Binding) -> tuple[int, ...]:
    for candidate in (binding, *model.instances):
        shape = Problem(model, candidate).shapes[variable.name]
        if math.prod(shape) == len(variable.columns):
            return shape
    raise InputError(
        f"the columns of {variable.name!r} do not fit its shape; learn the model again"
    )


def column_order(problem: Problem) -> tuple[list[str], Ints] | None:
    """For a model of flat rows at its own size: the training columns, and each one's position."""
    position: dict[str, int] = {}
    for variable in problem.model.variables:
        size = math.prod(problem.shapes[variable.name])
        names = variable.columns or (() if variable.shape else (variable.name,))
        if len(names) != size:
            return None
        position |= {name: problem.offsets[variable.name] + k for k, name in enumerate(names)}
    columns = [name for name in problem.model.reading.get("columns", ()) if name in position]
    columns = list(dict.fromkeys([*columns, *position]))
    return columns, np.array([position[name] for name in columns], np.int64)


def _by_position(model: Model, batch: Batch, bindings: Sequence[Binding]) -> Match:
    width = batch.codes.shape[1]
    problems = [Problem(model, binding) for binding in bindings]
    flat = column_order(problems[0])
    if batch.named and (flat is not None or any(batch.shapes.values())):
        wanted = ", ".join((flat[0] if flat else [v.name for v in model.variables])[:4])
        raise InputError(
            f"{batch.place}: found {', '.join(list(batch.shapes)[:4])}, but the model has"
            f" {wanted}; use the model's names"
        )
    for problem in problems:
        flat = column_order(problem)
        # Variables that only the known constraints have come after the examples' own columns.
        trained = len(model.reading.get("columns", ())) if flat else -1
        if width in (problem.cells, trained):
            order = np.full(problem.cells, -1)
            order[flat[1][:width] if flat else slice(None)] = np.arange(width)
            return Match(problem.split(order))
    if (
        len(model.variables) == 1
        and not model.variables[0].columns
        and not any(batch.shapes.values())
    ):
        variable = model.variables[0]
        rank = len(variable.shape)
        side = round(width ** (1 / max(rank, 1)))
        if len(set(variable.shape)) == 1 and side**rank == width:
            return Match({variable.name: np.arange(width).reshape((side,) * rank)})
    raise InputError(
        f"{batch.place}: examples of {width} cells, but the model has {problems[0].cells};"
        " check the file, or say how to read it with --layout"
    )


def _by_axes(variable: Variable, batch: Batch, bindings: Sequence[Binding], partial: bool) -> Match:
    cells = batch.positions(next(iter(batch.shapes)))
    if not variable.axes or not batch.axes:
        return Match({variable.name: cells})
    turn = axis_order(variable.axes, batch.axes)
    cells = cells.transpose(turn)
    found = Match({})
    # A list leaves out what it does not know yet, whole rounds and people included.
    may_lack = partial and batch.reading["layout"] in ("long", "tuples")
    for number, axis in enumerate(variable.axes):
        labels = batch.labels.get(batch.axes[turn[number]].key)
        if labels is None:
            continue
        places = {fold(label): k for k, label in enumerate(labels)}
        for known in (binding.labels.get(axis.key, ()) for binding in bindings):
            fits = len(known) == len(labels) or may_lack
            if fits and len(places) == len(labels) and places.keys() <= set(map(fold, known)):
                index = np.array([places.get(fold(label), -1) for label in known], np.int64)
                padding = [(0, int(k == number)) for k in range(cells.ndim)]
                cells = np.take(np.pad(cells, padding, constant_values=-1), index, number)
                labels = known
                break
        found.labels[axis.key] = labels
    found.cells[variable.name] = cells
    return found


def axis_order(wanted: Sequence[Axis], found: Sequence[Axis]) -> list[int]:
    """For each axis of a model, the axis of a file: by name, or else people to people."""
    names = [fold(axis.name) for axis in found]
    generic = {"row", "column"} & set(names)
    if not generic and sorted(names) == sorted({fold(axis.name) for axis in wanted}):
        return [names.index(fold(axis.name)) for axis in wanted]
    order = list(range(len(wanted)))
    if sorted(a.ordered for a in wanted) == sorted(a.ordered for a in found):
        mine = sorted(order, key=lambda k: wanted[k].ordered)
        theirs = sorted(order, key=lambda k: found[k].ordered)
        return [theirs[mine.index(k)] for k in order]
    return order
