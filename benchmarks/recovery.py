"""How well the cost learner recovers what it was not tuned to: known networks and jigsaw Sudoku.

python -m benchmarks.recovery [--only networks|jigsaw] [--trials N]

A network has 30 variables of 2 to 8 values, and 45 tables. Precision and recall are those of the
pairs that get a table. The error is that of the pair costs, relative to their size. None of these
networks has a hard rule, so any rule learned is false.

A jigsaw Sudoku has random connected regions, and is given as 81 shuffled flat columns. Such
regions imply further differences and equalities, which count under others.
"""

from __future__ import annotations

from itertools import combinations, product

import numpy as np
from pysat.solvers import Solver
from scipy.ndimage import label

from benchmarks.commands import parser
from benchmarks.networks import KINDS, compare, flat_dataset, random_network
from benchmarks.sudoku import BOXES, differences, learned_differences
from modelgen.ir.evaluate import valid
from modelgen.ir.model import Ints
from modelgen.ir.problem import Problem
from modelgen.learn.costs.learner import learn_costs


def networks(trials: int, rng: np.random.Generator) -> None:
    print("tables    examples  precision  recall  error  false rules")
    for kind, rows in product(KINDS, (300, 3000, 30_000)):
        scores, rules = [], 0
        for _ in range(trials):
            sizes = rng.integers(2, 9, 30)
            truth = random_network(sizes.tolist(), 45, kind, rng)
            model = learn_costs(flat_dataset(truth.draw(rows, rng), 0, sizes - 1))
            scores.append(compare(truth, model))
            rules += len(model.rules)
        precision, recall, error = np.mean(scores, axis=0)
        print(f"{kind:9}{rows:9,}{precision:11.2f}{recall:8.2f}{error:7.2f}{rules:13}", flush=True)


def solutions(regions: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Grids from a SAT solver with random preferred values, with their digits permuted."""
    literals, cells = np.arange(1, 730).reshape(81, 9), np.arange(81)
    groups = [literals[kind == k].T for kind in (cells // 9, cells % 9, regions) for k in range(9)]
    grids = []
    with Solver("glucose4") as solver:
        for one in np.concatenate([literals, *groups]).tolist():
            solver.append_formula([one, *([-a, -b] for a, b in combinations(one, 2))])
        while len(grids) < count:
            solver.set_phases((np.where(rng.random(729) < 0.11, 1, -1) * literals.ravel()).tolist())
            if solver.solve(rng.choice(literals.ravel(), 8).tolist()):
                grid = np.reshape(solver.get_model(), (81, 9)).argmax(axis=1)
                grids.append(rng.permutation(9)[grid] + 1)
    return np.array(grids)


def random_regions(rng: np.random.Generator) -> Ints:
    """Trade cells of one digit between the boxes of a solved grid, which so stays a solution."""
    regions = BOXES.copy()
    grid = solutions(regions, 1, rng)[0]
    for _ in range(3000):
        pair = rng.choice(np.flatnonzero(grid == rng.integers(1, 10)), 2, replace=False)
        traded = regions.copy()
        traded[pair] = regions[pair[::-1]]
        if all(label((traded == k).reshape(9, 9))[1] == 1 for k in traded[pair]):
            regions = traded
    return regions


def jigsaw(trials: int, rng: np.random.Generator) -> None:
    print("layout  grids  true differences  found  others  unseen solutions accepted")
    for layout in range(trials):
        regions, order = random_regions(rng), rng.permutation(81)
        grids, true = solutions(regions, 600, rng)[:, order], differences(regions, order)
        for rows in (40, 100, 300):
            model = learn_costs(flat_dataset(grids[:rows], 1, 9))
            found, others = learned_differences(model)
            accepted = valid(Problem(model), grids[300:]).mean()
            counts = f"{len(true):18}{len(found & true):7}{len(found - true) + others:8}"
            print(f"{layout + 1:6}{rows:7}{counts}{accepted:27.1%}", flush=True)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=["networks", "jigsaw"])
    arguments.add_argument("--trials", type=int, default=3)
    given = arguments.parse_args()
    for part in (networks, jigsaw):
        if given.only in (None, part.__name__):
            part(given.trials, np.random.default_rng([given.seed, 1]))


if __name__ == "__main__":
    main()
