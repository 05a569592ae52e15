import itertools

import numpy as np
import pytest

from modelgen.data.examples import Array, Dataset, Examples, Instance
from modelgen.ir.text import rule_text


class Flat:
    """Builds flat data sets, and reads the models learned from them."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def dataset(self, rows, *, names=None, labels=None, bad=None, objective=None):
        rows = np.asarray(rows)
        arrays = []
        for k, column in enumerate(rows.T):
            words = labels[k] if labels else ()
            low, high = (0, len(words) - 1) if words else (column.min(), column.max())
            name = names[k] if names else f"c{k}"
            arrays.append(Array(name, (), np.asarray(low), np.asarray(high), False, words))
        return self._of(arrays, Examples(rows, objective), bad)

    def shaped(self, grids, low, high, *, objective=None, data=None):
        shape = grids.shape[1:]
        array = Array("x", shape, np.full(shape, low), np.full(shape, high))
        return self._of([array], Examples(grids.reshape(len(grids), -1), objective), None, data)

    def _of(self, arrays, solutions, bad, data=None):
        none = Examples(solutions.values[:0])
        bad = none if bad is None else Examples(np.asarray(bad))
        return Dataset((Instance("rows", tuple(arrays), solutions, bad, none, data or {}),))

    def texts(self, model, status="enforced"):
        return {rule_text(rule, model.labels) for rule in model.rules if rule.status == status}

    def where(self, count, columns, values, test):
        """Uniform rows that pass a test of their columns."""
        rows = self.rng.integers(values, size=(60 * count, columns))
        rows = rows[test(*rows.T)][:count]
        assert len(rows) == count
        return rows

    def squares(self, regions, count):
        """Latin squares whose regions have each value once, as rows of 1..n."""
        n = len(regions)
        places = [p for p in itertools.permutations(range(n)) if len({*regions[range(n), p]}) == n]
        places, found = np.array(places), []
        while len(found) < count:
            grid, left = np.zeros((n, n), int), places
            for value in self.rng.permutation(n) + 1:
                if not len(left):
                    break
                place = left[self.rng.integers(len(left))]
                grid[range(n), place], left = value, left[(left != place).all(axis=1)]
            found += [grid.ravel()] * bool(grid.all())
        return np.array(found)


@pytest.fixture
def flat():
    return Flat()
