"""Read examples for a model: in its order of cells, and with its codes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from modelgen.data.batch import Batch, take_cells, working
from modelgen.data.bind import fit, fit_batch
from modelgen.data.coding import decode, worded_cells
from modelgen.data.examples import Array, Dataset, Examples, Instance
from modelgen.data.load import batches_of, open_inputs
from modelgen.data.match import match
from modelgen.data.options import ReadOptions
from modelgen.data.read import challenges
from modelgen.data.words import ASKED, OFF, flags, identity, narrowest
from modelgen.errors import InputError
from modelgen.ir.model import Binding, Bools, Ints, Model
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
    if dataset := challenges(opened, model.reading, partial):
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
    if partial and not len(batch.codes) and batch.spots is not None:
        # A header alone asks for one example.
        batch = replace(batch, codes=np.zeros((1, batch.codes.shape[1]), np.int8))
    problem, found = fit_batch(model, batch, base, partial)
    order = found.order(problem)
    strangers: dict[str, tuple[str, ...]] = {}
    if batch.probabilities is not None:
        examples = _uncertain(problem, batch, order)
    else:
        codes = take_cells(
            batch.codes if batch.codes.size else np.zeros((len(batch.codes), 1), np.int8), order
        )
        values = _values(problem, replace(batch, codes=codes), strangers)
        examples = Examples(working(values), batch.objective, batch.names)
        if partial:
            examples = _opened(problem, batch, codes, examples, order >= 0)
        else:
            _require_filled(problem, batch, order)
    nothing = Examples(np.zeros((0, problem.cells), np.int64))
    arrays = _arrays(problem, strangers)
    return problem, Instance(
        batch.name, arrays, examples, nothing, nothing, labels=problem.binding.labels
    )


def _pools(problem: Problem) -> Iterator[tuple[tuple[str, ...], list[str], Ints]]:
    """Each list of labels, the arrays that have it, and their cells. Numbers have no labels."""
    pools: dict[tuple[str, ...], list[str]] = {}
    for variable in problem.model.variables:
        pools.setdefault(variable.labels, []).append(variable.name)
    for labels, names in pools.items():
        yield labels, names, np.concatenate([problem.positions(name).ravel() for name in names])


def _values(problem: Problem, batch: Batch, strangers: dict[str, tuple[str, ...]]) -> Ints:
    """The values of a batch whose cells are in the problem's order."""
    if batch.words is None and (batch.spots is not None or not problem.model.labels):
        return batch.codes
    words, codes = worded_cells(batch)
    blocks = []
    for labels, names, cells in _pools(problem):
        block = take_cells(codes, cells)
        table = decode(words, labels)
        if batch.words is None and labels and not any(table):
            # An array of plain numbers, as `-o FILE.npy` writes, holds the codes themselves.
            table = decode(words, ())
        if labels:
            used = np.bincount(block.ravel(), minlength=len(words)) > 0
            unknown = [k for k, value in enumerate(table) if value is None and used[k]]
            for number, k in enumerate(unknown):
                table[k] = len(labels) + number
            strangers |= dict.fromkeys(names, (*labels, *(words[k] or OFF for k in unknown)))
        elif batch.labels:  # In a roster of numbers, off is 0.
            table = [
                0 if identity(w) in ("", OFF) else v for w, v in zip(words, table, strict=True)
            ]
        outside = int(problem.upper[cells].max(initial=0)) + 1
        numbers = [outside if value is None else value for value in table]
        dtype = narrowest(min(numbers, default=0), max(numbers, default=0))
        blocks.append((cells, np.array(numbers, dtype)[block]))
    if len(blocks) == 1:
        return blocks[0][1]
    values = np.empty(codes.shape, np.result_type(*(block for _, block in blocks)))
    for cells, block in blocks:
        values[:, cells] = block
    return values


def _marked(words: Sequence[str] | None, codes: Ints, marks: Sequence[str]) -> Bools:
    return np.zeros(codes.shape, bool) if words is None else flags(words, marks)[codes]


def _opened(
    problem: Problem, batch: Batch, codes: Ints, examples: Examples, held: Bools
) -> Examples:
    """The examples, with the cells that are still open marked so."""
    values = examples.values
    asked = _marked(batch.words, codes, [ASKED]) & held
    known = ~_marked(batch.words, codes, ["", ASKED]) & held
    if batch.reading["layout"] == "tuples":
        known &= values == 1
    # Puzzles mark their open cells with a dot, or with a 0 that is no value.
    outside = (values < problem.lower) | (values > problem.upper)
    known &= ~(outside & ((values == 0) | _marked(batch.words, codes, [".", "_"])))
    values = np.where(known, values, problem.lower)
    return replace(
        examples, values=values, objective=None, known=known, asked=asked if asked.any() else None
    )


def _require_filled(problem: Problem, batch: Batch, order: Ints) -> None:
    if (order < 0).any():
        name = problem.locate(int(order.argmin()))[0]
        raise InputError(f"{batch.place}: the model needs {name!r}, which is not here; add it")


def _uncertain(problem: Problem, batch: Batch, order: Ints) -> Examples:
    assert batch.probabilities is not None
    held = order >= 0
    width = batch.probabilities.shape[2]
    counts = (problem.upper - problem.lower + 1)[held]
    chances = take_cells(batch.probabilities, order)
    if width != counts.max(initial=0):
        raise InputError(
            f"{batch.place}: {width} probabilities a cell, but the model's cells have up to"
            f" {counts.max(initial=0)} values; give one for each value, in order"
        )
    if not held.all():
        chances = chances * held[:, None]
    known = chances.any(axis=2)
    return Examples(problem.lower + chances.argmax(axis=2), known=known, probabilities=chances)
