"""Names for the index sets of a model that was read from a file which has none for them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from modelgen.ir.model import Model
from modelgen.ir.nodes import Index, Node, Ref

ArrayAxis: TypeAlias = tuple[str, int]


def index_sets(
    model: Model, unnamed: Mapping[ArrayAxis, object], rules: Iterable[Sequence[Node]]
) -> Iterator[tuple[str, list[ArrayAxis]]]:
    """A name for each set, after its first array, and the axes that run over it.

    `unnamed` has the range of each axis, those of variables first. Axes of one range share a set
    if one index of a rule runs through them. Data that no loop runs through gets none.
    """
    shared = {axis: [axis] for axis in unnamed}
    looped: set[ArrayAxis] = set()
    for nodes in rules:
        firsts: dict[object, ArrayAxis] = {}
        for ref in (node for node in nodes if isinstance(node, Ref)):
            for number, index in enumerate(ref.indices):
                if isinstance(index, Index) and (axis := (ref.name, number)) in unnamed:
                    looped.add(axis)
                    kept = shared[firsts.setdefault((index, unnamed[axis]), axis)]
                    if (other := shared[axis]) is not kept:
                        kept += other
                        shared.update(dict.fromkeys(other, kept))
    ranks = {v.name: len(v.shape) for v in model.variables}
    done: set[ArrayAxis] = set()
    for axis, axes in shared.items():
        array, number = axis
        if axis not in done and (array in ranks or axis in looped):
            done.update(axes)
            if array not in ranks:
                word = "entry"
            elif sum(name == array for name, _ in axes) == ranks[array]:
                word = "index"
            else:
                word = ("row", "column")[number] if ranks[array] == 2 else f"axis{number + 1}"
            yield (
                "_".join([*re.findall(r"[A-Za-z0-9]+", re.sub(r"^[^A-Za-z]+", "", array)), word]),
                axes,
            )
