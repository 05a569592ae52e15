"""Read examples for a model: in its order of cells, and with its codes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from modelgen.data.batch import Batch, take_cells
from modelgen.data.coding import decode
from modelgen.data.examples import Array, Dataset, Examples, Instance
from modelgen.data.fit import fit, fit_batch
from modelgen.data.load import batches_of, open_inputs
from modelgen.data.match import match
from modelgen.data.options import ReadOptions
from modelgen.data.read import challenges
from modelgen.data.recoding import examples_for
from modelgen.errors import InputError
from modelgen.ir.model import Binding, Ints, Model
from modelgen.ir.problem import Problem


def read_for(
    model: Model,
    source: Any,
    partial: bool = False,
    options: ReadOptions | None = None,
    base: Binding | None = None,
) -> list[tuple[Problem, Instance]]:
    """The examples in `source`, in file order, each with the problem of its size.

    `source` is whatever `read` takes, or a `Dataset`. In `partial` examples a blank cell is open.
    `base` has the input data that the source lacks. A value that the model does not know is put
    outside its domain. All examples but a challenge's are in `Instance.solutions`.
    """
    options = options or ReadOptions()
    if isinstance(source, Dataset):
        return [_of_instance(model, instance, base, partial) for instance in source.instances]
    opened = open_inputs(source, options, model)
    if dataset := challenges(opened, model, partial):
        places = zip(opened, dataset.instances, strict=True)
        return [_of_instance(model, i, base, partial, item.place) for item, i in places]
    batches = batches_of(opened, options, model, partial)
    return [_of_batch(model, batch, base, partial) for batch in batches]


def _of_instance(
    model: Model, instance: Instance, base: Binding | None, partial: bool, place: str = ""
) -> tuple[Problem, Instance]:
    found = match(model, _outline(instance, place), base, partial)
    lower, upper = (
        np.concatenate([getattr(a, end).ravel() for a in instance.arrays])
        for end in ("lower", "upper")
    )
    declared = all(array.declared and not array.labels for array in instance.arrays)
    if place and sum(cells.size for cells in found.cells.values()) < len(lower):
        extra = next(a.name for a in instance.arrays if a.name not in found.cells)
        raise InputError(
            f"{place}: the model has no array {extra!r}; check that they belong together"
        )
    arrays = tuple(
        Array(name, cells.shape, lower[cells], upper[cells], declared and bool(place))
        for name, cells in found.cells.items()
    )
    problem = fit(model, replace(instance, name=place or instance.name, arrays=arrays), base)
    problem.binding = replace(problem.binding, name=instance.name)
    return problem, _reordered(problem, instance, found.order(problem))


def align(model: Model, instance: Instance, binding: Binding | None = None) -> Instance:
    """An instance that is in memory, in the order of cells of `Problem(model, binding)`."""
    problem = Problem(model, binding)
    found = match(model, _outline(instance, ""), problem.binding, partial=True)
    return _reordered(problem, instance, found.order(problem))


def _outline(instance: Instance, place: str) -> Batch:
    """The arrays of an instance as a batch with no examples, to be matched like any other."""
    shapes = {array.name: array.shape for array in instance.arrays}
    cells = np.zeros((0, sum(array.lower.size for array in instance.arrays)), np.int64)
    axes = instance.arrays[0].axes if len(shapes) == 1 else ()
    return Batch(
        place or instance.name,
        instance.name,
        shapes,
        cells,
        None,
        {"layout": "json"},
        axes=axes,
        labels=instance.labels,
    )


def _reordered(problem: Problem, instance: Instance, order: Ints) -> Instance:
    owner = np.repeat(np.arange(len(instance.arrays)), [a.lower.size for a in instance.arrays])
    recoded = []
    for variable in (v for v in problem.model.variables if v.labels):
        cells = problem.positions(variable.name).ravel()
        for cell in np.unique(owner[order[cells]]):
            labels = instance.arrays[cell].labels
            if labels and labels != variable.labels:
                codes = [
                    len(variable.labels) if v is None else v
                    for v in decode(labels, variable.labels)
                ]
                recoded.append((cells[owner[order[cells]] == cell], np.array(codes)))

    def moved(examples: Examples) -> Examples:
        def take(matrix: Any) -> Any:
            return None if matrix is None else take_cells(matrix, order)

        values, known = take(examples.values), take(examples.known)
        values = values.astype(np.int64) if recoded else values
        for cells, codes in recoded:
            values[:, cells] = codes[values[:, cells]]
        if (order < 0).any():
            known = (np.ones(values.shape, bool) if known is None else known) & (order >= 0)
        if known is not None:
            values = np.where(known, values, problem.lower)
        return replace(
            examples,
            values=values,
            known=known,
            asked=take(examples.asked),
            probabilities=take(examples.probabilities),
        )

    groups = map(moved, (instance.solutions, instance.non_solutions, instance.tests))
    return Instance(
        instance.name,
        _arrays(problem, {}),
        next(groups),
        next(groups),
        next(groups),
        instance.data,
        problem.binding.labels,
    )


def _arrays(problem: Problem, strangers: dict[str, tuple[str, ...]]) -> tuple[Array, ...]:
    """The problem's arrays. The labels go on with the unknown words that the examples hold."""
    lower, upper = problem.split(problem.lower), problem.split(problem.upper)
    return tuple(
        Array(
            v.name,
            problem.shapes[v.name],
            lower[v.name],
            upper[v.name],
            labels=strangers.get(v.name, v.labels),
            axes=v.axes,
            columns=v.columns,
        )
        for v in problem.model.variables
    )


def _of_batch(
    model: Model, batch: Batch, base: Binding | None, partial: bool
) -> tuple[Problem, Instance]:
    if not len(batch.codes):
        if not partial:
            raise InputError(f"{batch.place}: no examples; add some, or check --range")
        # A header alone asks for one example.
        batch = replace(batch, codes=np.zeros((1, batch.codes.shape[1]), np.int8))
    problem, found = fit_batch(model, batch, base, partial)
    examples, labels = examples_for(problem, batch, found.order(problem), partial)
    nothing = Examples(np.zeros((0, problem.cells), np.int64))
    arrays = _arrays(problem, labels)
    return problem, Instance(
        batch.name, arrays, examples, nothing, nothing, labels=problem.binding.labels
    )
