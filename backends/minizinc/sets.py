"""Names for the index sets `0..n - 1`."""

from __future__ import annotations

import re
from collections.abc import Callable

from modelgen.ir.model import Model
from modelgen.ir.nodes import Const, Expr, Index, Loop, Node, Op, Ref, walk

_COUNT_OF = re.compile(r"^(?:nr|nb|num|n)(?:_|(?=[A-Z]))(?=.)")

Key = tuple[str, Expr]
"""What one position is called, and how many there are."""


class IndexSets:
    """A set is named after a variable's axis, the parameter that is its size, or its array."""

    def __init__(self, model: Model, fresh: Callable[[str, str], str]) -> None:
        self.declared: dict[Key, str] = {}
        self._fresh = fresh
        self._axes = {
            (v.name, k): (axis.key, v.shape[k])
            for v in model.variables
            for k, axis in enumerate(v.axes)
        }
        self._formulas = {
            extent: f"{v.name} index{k + 1 if len(v.shape) > 1 else ''}"
            for v in reversed(model.variables)
            for k, extent in reversed(list(enumerate(v.shape)))
            if isinstance(extent, Op)
        }

    def of_size(self, extent: Expr) -> str | None:
        """The set of this size, if exactly one is in use."""
        found = [name for (_, size), name in self.declared.items() if size == extent]
        return found[0] if len(found) == 1 else None

    def of_axis(self, array: str, axis: int, extent: Expr) -> str | None:
        """The set for one axis of a variable or a parameter."""
        key = self._axes.get((array, axis))
        return self._name(key) if key else self._of_extent(extent)

    def of_loop(self, loop: Loop, body: Node) -> str | None:
        """The set for a loop from 0, going by what it indexes."""
        for node in walk(body) if self._axes else ():
            if isinstance(node, Ref) and Index(loop.name) in node.indices:
                key = self._axes.get((node.name, node.indices.index(Index(loop.name))))
                if key and key[1] == loop.stop:
                    return self._name(key)
        return self._of_extent(loop.stop)

    def _of_extent(self, extent: Expr) -> str | None:
        axes = {key for key in self._axes.values() if key[1] == extent}
        if len(axes) == 1 and not isinstance(extent, Const):
            return self._name(axes.pop())
        if isinstance(extent, Ref) and not extent.indices:
            return self._name((_COUNT_OF.sub("", extent.name), extent))
        return self._name((self._formulas[extent], extent)) if extent in self._formulas else None

    def _name(self, key: Key) -> str:
        if key not in self.declared:
            name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key[0]).upper()
            self.declared[key] = self._fresh(f"{name}_SET" if name == key[0] else name, "SET")
        return self.declared[key]
