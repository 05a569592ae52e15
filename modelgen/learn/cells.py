"""Expressions for single cells, as ground rules and cost tables name them."""

from __future__ import annotations

import numpy as np

from modelgen.ir.nodes import Const, Ref
from modelgen.ir.space import Space


def cell_refs(space: Space) -> list[Ref]:
    """The reference to each position of the flat assignment."""
    return [
        Ref(name, tuple(map(Const, place)))
        for name, shape in space.shapes.items()
        for place in np.ndindex(shape)
    ]
