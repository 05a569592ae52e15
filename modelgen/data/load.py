"""Open files and Python objects, and hand each to the reader of its format."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from modelgen.data import files
from modelgen.data.batch import NON_SOLUTION, SOLUTION, TEST, Batch
from modelgen.data.formats import arrays
from modelgen.data.formats.challenge import GROUPS
from modelgen.data.formats.delimited import read_delimited
from modelgen.data.formats.documents import Challenge, read_json
from modelgen.data.formats.frames import frame_table, is_frame
from modelgen.data.formats.minizinc import is_dzn, read_dzn
from modelgen.data.formats.workbook import read_workbook
from modelgen.data.layouts.recognise import table_batches
from modelgen.data.layouts.rows import labelled
from modelgen.data.options import ReadOptions
from modelgen.data.table import Table
from modelgen.errors import InputError
from modelgen.ir.model import Model
from modelgen.ir.problem import Problem


@dataclass(frozen=True, eq=False)
class Opened:
    """What one file, sheet or Python object holds: a table, a challenge, an array, a list, ..."""

    place: str
    name: str
    content: Any
    path: Path | None = None

    @property
    def suffix(self) -> str:
        """The suffix that names the file's format."""
        return files.suffix(self.path) if self.path else ""


def open_inputs(inputs: Any, options: ReadOptions, model: Model | None = None) -> list[Opened]:
    """Each file, sheet and object among `inputs`, in order."""
    inputs = list(inputs) if isinstance(inputs, Iterator | Set) else inputs
    several = isinstance(inputs, list | tuple) and all(map(_stands_alone, inputs))
    opened: list[Opened] = []
    for number, item in enumerate(inputs if several else [inputs], 1):
        name = f"input {number}" if several and len(inputs) > 1 else "input"
        if isinstance(item, str | os.PathLike):
            paths = files.expand(Path(item))
            opened += [found for path in paths for found in _open_file(path, options, model)]
        elif is_frame(item):
            opened.append(Opened(name, name, frame_table(item, name)))
        elif isinstance(item, Mapping) and item and all(map(is_frame, item.values())):
            # As pandas reads a workbook: a frame for each sheet.
            opened += [Opened(str(k), str(k), frame_table(f, str(k))) for k, f in item.items()]
        elif isinstance(item, Mapping) and "formatTemplate" in item:
            text = msgspec.json.encode(item, enc_hook=lambda value: np.asarray(value).tolist())
            opened.append(Opened(name, name, read_json(text, name)))
        else:
            opened.append(Opened(name, name, item))
    if not opened:
        raise InputError("no input; give files, a folder or arrays of examples")
    return opened


def _stands_alone(item: object) -> bool:
    """Whether an item of a list is an input of its own, and not one example."""
    if isinstance(item, np.ndarray):
        return item.ndim > 2
    if isinstance(item, Mapping):
        return "formatTemplate" in item
    return isinstance(item, str | os.PathLike) or is_frame(item)


def _open_file(path: Path, options: ReadOptions, model: Model | None) -> Iterator[Opened]:
    place, name, suffix = str(path), files.stem(path), files.suffix(path)
    content = files.read_bytes(path)
    value: Any
    if suffix in files.WORKBOOKS:
        tables = read_workbook(content, path, options.sheet)
        usual = [t for t in tables if model and t.sheet == model.reading.get("sheet")]
        yield from (Opened(table.place, table.name, table, path) for table in usual or tables)
        return
    if suffix in files.ARRAYS:
        value = arrays.load_arrays(content, place)
    elif suffix == ".dzn":
        value = read_dzn(files.decode(content, place), place)
    elif suffix in files.DOCUMENTS:
        value = read_json(content, place)
        if isinstance(value, dict) and {"format", "variables", "rules"} <= value.keys():
            raise InputError(f"{place}: this is a model; give examples, and leave it out of them")
    else:
        text = files.decode(content, place)
        del content
        value = read_dzn(text, place) if is_dzn(text) else read_delimited(text, place, name)
    yield Opened(place, name, value, path)


def batches_of(
    opened: Sequence[Opened],
    options: ReadOptions,
    model: Model | None = None,
    partial: bool = False,
) -> list[Batch]:
    """The examples in whatever is not a challenge, in order. A `model` says what to expect."""
    tables = [item.content for item in opened if isinstance(item.content, Table)]
    from_tables = table_batches(tables, options, model, partial) if tables else []
    batches = from_tables if len(tables) == len(opened) else []
    for item in opened if not batches else ():
        if isinstance(item.content, Challenge):
            raise InputError(f"{item.place}: a challenge instance among other files; give one kind")
        if isinstance(item.content, Table):
            batches += [b for b in from_tables if b.spots and b.spots.body.table is item.content]
        else:
            batches += _value_batches(item, options, model, len(opened) > 1)
    if options.label is None:
        return batches
    return [labelled(batch, options.label) for batch in batches]


def _value_batches(
    item: Opened, options: ReadOptions, model: Model | None, several: bool
) -> list[Batch]:
    place, name, value = item.place, item.name, item.content
    if isinstance(value, Mapping):
        return _mapping_batches(item, options, model)
    if isinstance(value, list | tuple) and any(isinstance(x, Mapping) for x in value):
        batches = arrays.list_batches(value, place, name)
        return [replace(batches[0], names=(name,))] if several and len(value) == 1 else batches
    if isinstance(value, list | tuple) and (not value or _rank(value) > 2):
        return arrays.list_batches(value, place, name)
    array = arrays.as_array(value, place)
    single = array.ndim == 2 and _is_one_grid(array.shape, options, model, several)
    if array.ndim > 2 and array.dtype.kind != "f":
        single = options.layout == "grid" and several
    return [arrays.array_batch(array, place, name, single=single)]


def _rank(value: Any) -> int:
    rank = 0
    while isinstance(value, list | tuple) and value:
        rank, value = rank + 1, value[0]
    return rank + np.ndim(value) if isinstance(value, np.ndarray) else rank


def _is_one_grid(
    shape: tuple[int, ...], options: ReadOptions, model: Model | None, several: bool
) -> bool:
    """Whether a matrix is one example, and not one example a row."""
    if options.layout is not None:
        return options.layout == "grid"
    height, width = shape
    if model is None:
        return several and 1 < height <= max(30, 3 * width)
    if width in {Problem(model, binding).cells for binding in model.instances or [None]}:
        return False
    return height == width or [len(v.shape) for v in model.variables] == [2]


def _mapping_batches(item: Opened, options: ReadOptions, model: Model | None) -> list[Batch]:
    place, name, value = item.place, item.name, item.content
    if any(isinstance(value.get(group), list | tuple | np.ndarray) for group in GROUPS):
        return [
            replace(batch, groups=np.full(len(batch.codes), kind))
            for group, kind in zip(GROUPS, (SOLUTION, NON_SOLUTION, TEST), strict=True)
            if isinstance(value.get(group), list | tuple | np.ndarray) and len(value[group])
            for batch in _value_batches(
                replace(item, content=value[group]), replace(options, layout="rows"), model, False
            )
        ] or arrays.list_batches([], place, name)
    stacks = {str(key): arrays.as_array(array, f"{place}, {key}") for key, array in value.items()}
    if list(stacks) == ["arr_0"]:
        return _value_batches(replace(item, content=stacks["arr_0"]), options, model, False)
    # A JSON object is one solution, as MiniZinc prints it; a .npz file or a dict holds stacks.
    single = item.suffix in files.DOCUMENTS or any(not stack.ndim for stack in stacks.values())
    known = [v for v in (model.variables if model else ()) if v.name in stacks]
    if options.layout is not None:
        single = options.layout == "grid"
    elif known:
        single = stacks[known[0].name].ndim == len(known[0].shape)
    if single:
        return [replace(b, names=(name,)) for b in arrays.list_batches([stacks], place, name)]
    return [arrays.stacks_batch(stacks, place, name, "json")]
