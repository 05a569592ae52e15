"""Training and exam instances, in the layout of the PTHG 2021 challenge's files."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.problems.sampler import Goal, Sampler
from benchmarks.problems.spec import Ints, Problem, Spec

SOLUTIONS, VALID, EXTREME, MISSES = 50, 24, 12, 10
_DRAWS = 12
"""Sets of input data to try for one size. Random data can leave too few solutions."""


class UnfitError(Exception):
    """The data leaves too few solutions or near misses, or a bound out of reach."""


def write_problem(problem: Problem, folder: Path) -> None:
    """Write train/, exam/ and answers.json. The same problem always gives the same files."""
    answers = {}
    for number, size in enumerate(problem.sizes):
        name, is_exam = f"instance{number}.json", number >= len(problem.sizes) - 2
        spec, examples, labels = _draw(problem, size, _exam if is_exam else _training)
        path = folder / ("exam" if is_exam else "train") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = _instance(spec) | {"tests" if is_exam else "solutions": examples}
        path.write_text(json.dumps(content, default=np.ndarray.tolist), encoding="utf-8")
        if is_exam:
            answers[name] = {"unseen": True, "labels": labels}
    (folder / "answers.json").write_text(json.dumps(answers), encoding="utf-8")


def spec_of(problem: Problem, number: int, content: dict[str, Any]) -> Spec:
    """The true model of a training instance, whose file has this content."""
    size = problem.sizes[number]
    first = problem.build(_generator(problem, size), *size)
    same = json.loads(json.dumps(first.data, default=np.ndarray.tolist)) == content["inputData"]
    return first if same else _draw(problem, size, _training)[0]


def _generator(problem: Problem, size: tuple[int, ...]) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(problem.build.__name__.encode()), *size])


def _draw(
    problem: Problem, size: tuple[int, ...], fill: Callable[[Sampler], tuple[Ints, list[str]]]
) -> tuple[Spec, list[dict[str, Any]], list[str]]:
    rng, faults = _generator(problem, size), []
    for _ in range(_DRAWS):
        spec = problem.build(rng, *size)
        try:
            rows, labels = fill(Sampler(spec, rng))
        except UnfitError as error:
            faults.append(str(error))
            continue
        arrays = spec.split(rows)
        if spec.objective:
            errors = rng.choice([-2, -1, 1, 2], len(rows)) * (np.array(labels) == "objective")
            arrays["objective"] = spec.objective(**arrays) + errors
        examples = [{name: a[k].tolist() for name, a in arrays.items()} for k in range(len(rows))]
        return spec, examples, labels
    raise UnfitError(f"{problem.build.__name__}{size}: {'; '.join(faults)}")


def _collect(sampler: Sampler, wanted: dict[str, tuple[int, Callable[[], Goal]]]) -> list[Ints]:
    """For each kind of goal, the wanted number of different assignments."""
    found: dict[str, dict[bytes, Ints]] = {kind: {} for kind in wanted}
    steps = 25 * len(sampler.low) * sampler.spec.patience
    for effort in (1, 1, 2, 4, 8, 8):
        missing = {kind: count - len(found[kind]) for kind, (count, _) in wanted.items()}
        kinds = [kind for kind, n in missing.items() if n > 0 for _ in range(n * 3 // 2 + 8)]
        if not kinds:
            break
        rows, chains = sampler.run([wanted[kind][1]() for kind in kinds], steps * effort)
        for row, chain in zip(rows, chains, strict=True):
            found[kinds[chain]][row.tobytes()] = row
        if effort > 2 and not all(found.values()):
            break
    if short := [kind for kind, (count, _) in wanted.items() if len(found[kind]) < count]:
        raise UnfitError(f"too few of {', '.join(short)}")
    return [np.array(list(found[kind].values())[:count]) for kind, (count, _) in wanted.items()]


def _training(sampler: Sampler) -> tuple[Ints, list[str]]:
    """Near-uniform solutions, and one more for each bound that none of them attains."""
    (rows,) = _collect(sampler, {"solutions": (SOLUTIONS, Goal)})

    def unattained() -> Ints:
        return np.setdiff1d(sampler.limit, sampler.limit[(sampler.slacks(rows) == 0).any(axis=0)])

    if len(limits := unattained()):
        bounds = [sampler.rng.choice(np.flatnonzero(sampler.limit == k), 12) for k in limits]
        goals = [Goal(int(bound), pull=0.7) for bound in np.concatenate(bounds)]
        for row in sampler.run(goals, 50 * len(sampler.low))[0]:
            if np.isin(sampler.limit[sampler.slacks(row[None])[0] == 0], limits).any():
                rows = np.vstack([rows, row])
                limits = unattained()
    if len(limits):
        raise UnfitError(f"{sampler.family[sampler.limit == limits[0]][0]} is out of reach")
    return rows, ["ok"] * len(rows)


def _exam(sampler: Sampler) -> tuple[Ints, list[str]]:
    """Solutions, some pushed to extremes, and assignments that break just one family."""
    rng, families = sampler.rng, list(dict.fromkeys(sampler.family.tolist()))

    def any_bound(family: str) -> int:
        return int(rng.choice(np.flatnonzero(sampler.family == family)))

    def extreme() -> Goal:
        if rng.random() < 0.4:
            return Goal(favour=int(rng.integers(sampler.low.min(), sampler.high.max() + 1)))
        return Goal(any_bound(rng.choice(families)), slack=100, pull=4.0)

    def miss(family: str) -> Callable[[], Goal]:
        return lambda: Goal(any_bound(family), slack=-1, pull=1.5, breaks=family)

    wanted = {"ok": (VALID, Goal), "extremes": (EXTREME, extreme)}
    wanted |= {family: (MISSES, miss(family)) for family in families}
    wanted |= {"objective": (MISSES, Goal)} if sampler.spec.objective else {}
    rows = np.concatenate(_collect(sampler, wanted))
    labels = np.repeat(["ok", "ok", *list(wanted)[2:]], [count for count, _ in wanted.values()])
    order = rng.permutation(len(rows))
    return rows[order], labels[order].tolist()


def _instance(spec: Spec) -> dict[str, Any]:
    def cell(low: int, high: int) -> dict[str, Any]:
        return {"high": high, "low": low, "type": "dvar"}

    template: dict[str, Any] = {
        name: np.full(shape, cell(int(low), int(high))).tolist()
        for name, (shape, low, high) in spec.arrays.items()
    }
    if spec.objective:
        template["objective"] = cell(-1_000_000, 1_000_000)
    empty: dict[str, Any] = {"solutions": [], "nonSolutions": [], "tests": []}
    return {"inputData": spec.data, "formatTemplate": template} | empty
