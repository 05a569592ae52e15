"""Many small moves at once, so that a walk stirs all of a large instance.

Moves that lie apart seldom share a tuple, so one evaluation of the rules tries them all. Where a
tuple breaks, the moves on the cells that it reads are taken back.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from modelgen.ir.model import Bools, Ints


class Changes(NamedTuple):
    """The cells that some numbered moves change, each with its walk and its new value."""

    moves: Ints
    cells: Ints
    walks: Ints
    values: Ints


class Sweep:
    """`moved` [cells, walks] is a state after those of the moves that still stand."""

    def __init__(self, state: Ints, changes: Changes) -> None:
        self.state, self.moved = state, state.copy()
        moves, places = changes.moves, changes.cells * state.shape[1] + changes.walks
        # The cells that stay as they are belong to a move of their own, the last.
        self._movers = np.full(state.shape, -1, np.int32)
        self._movers.put(places, moves)
        self._dropped = np.zeros(moves.max(initial=0) + 2, bool)
        # Of the moves that share a cell, only one stands.
        self._dropped[moves[self._movers.take(places) != moves]] = True
        standing = ~self._dropped[moves]
        self._moves, self._places = moves[standing], places[standing]
        self.moved.put(self._places, changes.values[standing])

    def forbid(self, cells: Bools) -> None:
        """Take back the moves that change these [cells, walks]."""
        self._take_back(self._movers[cells])

    def mend(self, broken: Bools, reads: Ints) -> None:
        """Take back the moves on the cells [tuples, k] that `broken` [tuples, walks] read."""
        tuples, walks = np.divmod(np.flatnonzero(broken), broken.shape[1])
        if len(tuples):
            self._take_back(self._movers[reads[tuples], walks[:, None]])

    def _take_back(self, moves: Ints) -> None:
        self._dropped[moves] = True
        places = self._places[self._dropped[self._moves]]
        self.moved.put(places, self.state.take(places))
