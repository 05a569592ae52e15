"""Gather batches of examples into the instances of one problem."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from modelgen import limits
from modelgen.data.batch import NON_SOLUTION, SOLUTION, TEST, Batch, take_cells, working
from modelgen.data.coding import Coding, code
from modelgen.data.examples import Array, Dataset, Examples, Instance
from modelgen.data.options import ReadOptions
from modelgen.data.words import fold, narrowest
from modelgen.errors import InputError
from modelgen.ir.model import Ints


def assemble(batches: Sequence[Batch], options: ReadOptions) -> Dataset:
    """One instance for each size, and for each set of names along an axis."""
    batches = [_like_first(batch, batches[0]) for batch in batches]
    if not any(batch.codes.size for batch in batches):
        raise InputError(f"{batches[0].place}: no examples; add some, or check --range")
    limits.require(sum(len(batch.codes) for batch in batches), limits.EXAMPLES, "examples")
    coding = code(batches)
    groups: dict[Any, list[int]] = {}
    for number, batch in enumerate(batches):
        named = [batch.labels.get(axis.key, ()) for axis in batch.axes if not axis.ordered]
        key = (tuple(batch.shapes.values()), tuple(tuple(map(fold, labels)) for labels in named))
        groups.setdefault(key, []).append(number)
    instances: list[Instance] = []
    for numbers in groups.values():
        members = [batches[k] for k in numbers]
        values = [_in_domain(batches[k], coding.values[k], coding, options) for k in numbers]
        name = (
            members[0].names[0]
            if len(groups) > 1 and len(members[0].names) == 1
            else members[0].name
        )
        while name in (instance.name for instance in instances):
            name = f"{name}_{len(instances) + 1}"
        instances.append(_instance(name, members, values, coding, options))
    return Dataset(tuple(instances), reading=_reading(batches[0], coding, options))


def _like_first(batch: Batch, first: Batch) -> Batch:
    """The batch with the arrays and axes of the first, in the same order."""
    if batch is first:
        return batch
    spelled = {fold(name): name for name in batch.shapes}
    names = [name if name in batch.shapes else spelled.get(fold(name), "") for name in first.shapes]
    if len(batch.shapes) == len(first.shapes) and not (batch.named and first.named) and "" in names:
        names = list(batch.shapes)
    ranks = [len(batch.shapes[name]) for name in names if name]
    if len(batch.shapes) != len(names) or ranks != [len(s) for s in first.shapes.values()]:
        odd = sorted(set(batch.shapes) ^ set(first.shapes))
        how = f"{odd[0]!r} is in only one of them" if odd else "the arrays have other axes"
        raise InputError(
            f"{batch.place} does not go with {first.place}: {how}; give the examples of one"
            " problem, or choose with --sheet or --layout"
        )
    if (batch.probabilities is None) != (first.probabilities is None):
        raise InputError(f"{batch.place}: probabilities beside plain values; give one kind")
    cells = np.concatenate([batch.positions(name).ravel() for name in names])
    shapes = {new: batch.shapes[old] for new, old in zip(first.shapes, names, strict=True)}
    labels = {
        new.key: batch.labels[old.key]
        for new, old in zip(first.axes, batch.axes, strict=False)
        if old.key in batch.labels
    }
    spots = batch.spots
    if spots is not None and spots.columns.shape[1] > 1:
        spots = replace(spots, columns=take_cells(spots.columns, cells))
    codes = take_cells(batch.codes, cells)
    return replace(batch, shapes=shapes, codes=codes, axes=first.axes, labels=labels, spots=spots)


def _in_domain(batch: Batch, values: Ints, coding: Coding, options: ReadOptions) -> Ints:
    """The values, once they are known to agree with `--domain`."""
    if options.domain is None:
        return values
    low, high = options.domain
    if batch.probabilities is not None:
        if batch.probabilities.shape[2] != high - low + 1:
            raise InputError(
                f"{batch.place}: {batch.probabilities.shape[2]} probabilities a cell, but"
                f" --domain {low}..{high} has {high - low + 1} values; make them agree"
            )
        return (values + low).astype(narrowest(low, high))
    for name, span in batch.spans.items():
        block = values[:, span.start : span.stop]
        if (
            name not in coding.labels
            and block.size
            and not low <= block.min() <= block.max() <= high
        ):
            outside = (block < low) | (block > high)
            if batch.groups is not None:
                outside &= batch.groups[:, None] == SOLUTION
            for example, cell in np.argwhere(outside)[:1]:
                raise InputError(
                    f"{batch.at(example, span.start + cell)}: {block[example, cell]} is outside"
                    f" --domain {low}..{high}; correct it, or widen the domain"
                )
    return values


def _instance(
    name: str, batches: list[Batch], values: list[Ints], coding: Coding, options: ReadOptions
) -> Instance:
    first = batches[0]
    everything = _examples(batches, values)
    groups = np.concatenate(
        [np.zeros(len(b.codes), np.int8) if b.groups is None else b.groups for b in batches]
    )
    good, bad, tests = (select(everything, groups == k) for k in (SOLUTION, NON_SOLUTION, TEST))
    domain = options.domain
    if domain is None and first.probabilities is not None:
        domain = (0, first.probabilities.shape[2] - 1)
    if first.reading["layout"] == "tuples":
        domain = (0, 1)
    # Non-solutions count too, or they would be rejected for their values and show no rule.
    seen = everything.values
    lowest, highest = (
        (seen.min(axis=0), seen.max(axis=0)) if len(seen) else np.zeros((2, seen.shape[1]), int)
    )
    arrays = []
    for key, span in first.spans.items():
        labels, shape = coding.labels.get(key, ()), first.shapes[key]
        if labels or domain or not span:
            low, high = (0, len(labels) - 1) if labels else domain or (0, 0)
        else:
            low, high = (
                int(lowest[span.start : span.stop].min()),
                int(highest[span.start : span.stop].max()),
            )
        limits.require(high - low + 1, limits.DOMAIN, f"{first.place}: values of {key!r}")
        lower, upper = np.full(shape, low, np.int64), np.full(shape, high, np.int64)
        arrays.append(Array(key, shape, lower, upper, bool(labels or domain), labels, first.axes))
    return Instance(name, tuple(arrays), good, bad, tests, labels=_axis_labels(batches))


def _examples(batches: list[Batch], values: list[Ints]) -> Examples:
    def joined(parts: list[Any]) -> Any:
        if any(part is None for part in parts):
            return None
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    names: list[str] = []
    if any(batch.names for batch in batches):
        for batch in batches:
            names += batch.names or [f"{batch.name} {k + 1}" for k in range(len(batch.codes))]
    if len({b.probabilities.shape[2] for b in batches if b.probabilities is not None}) > 1:
        raise InputError(
            f"{batches[-1].place}: other numbers of probabilities a cell; make them agree"
        )
    chances = joined([batch.probabilities for batch in batches])
    known = None if chances is None else chances.any(axis=2)
    return Examples(
        working(np.ascontiguousarray(joined(values))),
        joined([batch.objective for batch in batches]),
        tuple(names),
        known=None if known is None or known.all() else known,
        probabilities=chances,
    )


def select(examples: Examples, chosen: Any) -> Examples:
    """The examples for which `chosen` is true. They keep the names they had among all."""
    if chosen.all():
        return examples

    def part(array: Any) -> Any:
        return None if array is None else array[chosen]

    return Examples(
        part(examples.values),
        part(examples.objective) if chosen.any() else None,
        tuple(map(examples.name, np.flatnonzero(chosen).tolist())),
        part(examples.known),
        part(examples.asked),
        part(examples.probabilities),
    )


def _axis_labels(batches: list[Batch]) -> dict[str, tuple[str, ...]]:
    """Where each example has its own dates, the days go by number."""
    labels = {}
    for key, words in batches[0].labels.items():
        folded = list(map(fold, words))
        shared = all(list(map(fold, b.labels.get(key, ()))) == folded for b in batches[1:])
        labels[key] = words if shared else tuple(map(str, range(1, len(words) + 1)))
    return labels


def _reading(first: Batch, coding: Coding, options: ReadOptions) -> dict[str, Any]:
    reading = dict(first.reading)
    if all(not shape for shape in first.shapes.values()):
        reading["columns"] = list(first.shapes)
    if coding.blank:
        reading["blank"] = True
    if first.spots is not None:
        table = first.spots.body.table
        if table.separator not in ("", ","):
            reading["separator"] = table.separator
        if options.sheet is not None and table.sheet:
            reading["sheet"] = table.sheet
        if options.range is not None:
            reading |= {"range": options.range, "extent": [table.sheet, *table.codes.shape]}
    return reading
