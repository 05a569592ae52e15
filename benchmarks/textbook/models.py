"""CPMpy models written directly, as a tutorial would. The .mzn files beside this are the same."""

from typing import Any

import cpmpy as cp
import numpy as np


def queens(n: int) -> Any:
    x, steps = cp.intvar(1, n, shape=n), np.arange(n)
    return cp.Model(cp.AllDifferent(x), cp.AllDifferent(x + steps), cp.AllDifferent(x - steps))


def sudoku(n: int, s: int, clue: Any) -> Any:
    x, corners = cp.intvar(1, n, shape=(n, n)), range(0, n, s)
    return cp.Model(
        x[clue > 0] == clue[clue > 0],
        [cp.AllDifferent(row) for row in x],
        [cp.AllDifferent(column) for column in x.T],
        [cp.AllDifferent(x[i : i + s, j : j + s]) for i in corners for j in corners],
    )


def roster(
    nurses: int, days: int, least: int, most: int, window: int, busy: int, cover: Any
) -> Any:
    x = cp.intvar(0, 3, shape=(nurses, days))
    model = cp.Model([cp.GlobalCardinalityCount(day, [1, 2, 3], list(cover)) for day in x.T])
    for row in x:
        works = row != 0
        model += [cp.sum(works) >= least, cp.sum(works) <= most]
        model += [cp.sum(works[d : d + window]) <= busy for d in range(days - window + 1)]
        model += [(row[d] == 3).implies(row[d + 1] != 1) for d in range(days - 1)]
    return model


def job_shop(jobs: int, steps: int, horizon: int, machine: Any, duration: Any) -> Any:
    x = cp.intvar(0, horizon, shape=(jobs, steps))
    end = x + duration
    return cp.Model(
        (end[:, :-1] <= x[:, 1:]).ravel(),
        [cp.NoOverlap(x[machine == m], duration[machine == m]) for m in range(steps)],
        minimize=cp.max(end[:, -1]),
    )
