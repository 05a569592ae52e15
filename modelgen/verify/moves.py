"""Small changes to assignments. Between them they keep most rules while breaking another."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from modelgen.ir.model import Bools, Ints
from modelgen.ir.space import Space
from modelgen.ir.terms import dtype_for

Rng = np.random.Generator
Move = Callable[[Ints, Rng], None]
"""Changes each row of [assignments, cells] in place. It may leave the domains."""
Part = Callable[[Ints, Ints, Rng], Bools]
"""Given the values of two lines, picks the places where they are exchanged."""
_SLIDES = 4
"""A slide goes on average one part in this many of the way across a domain."""

_STRETCH = 6
"""The longest stretch: a run of shifts and the rest after it. Few segments are so short."""


class Edits(NamedTuple):
    """The cells that some moves change: for each, the number of its move and its new value."""

    moves: Ints
    cells: Ints
    values: Ints


def edits(move: Move, x: Ints, times: int, rng: Rng) -> Edits:
    """What a move would change, were it made so many `times` on copies of each row of `x`."""
    if isinstance(move, _Exchange):
        return move.edits(x, times, rng)
    before = x.repeat(times, axis=0)
    move(after := before.copy(), rng)
    changed = np.flatnonzero(after != before)
    numbers = changed // x.shape[1]
    return Edits(numbers, changed - numbers * x.shape[1], after.take(changed))


def moves(space: Space) -> list[Move]:
    """All the moves that suit the arrays of an instance."""
    arrays = [a for name in space.shapes if (a := space.positions(name)).size]
    found: list[Move] = [partial(_redraw, space)]
    for array in arrays:
        found += _on_values(space, array)
        found += _on_places(array[..., None])
    for shape in dict.fromkeys(array.shape for array in arrays):
        if len(alike := [array for array in arrays if array.shape == shape]) > 1:
            found += _on_places(together := np.stack(alike, axis=-1))
            if len(shape) > 1:
                found.append(partial(_copy, together.reshape(shape[0], -1, len(alike))))
    for first, second in itertools.combinations(arrays[:5], 2):
        found.append(partial(_chain, [partial(_set, space, a.ravel()) for a in (first, second)]))
        if first.shape == second.shape:
            pair = np.stack([first.ravel(), second.ravel()])[..., None]
            found += [_Exchange(pair, part) for part in (_whole, _one, _segment)]
            if min(_reach(space, first), _reach(space, second)) > 1:
                found.append(partial(_slide, pair[..., 0], _reach(space, first)))
            if first.ndim == 1 and len(first) == _reach(space, second) + 1 > 2:
                found.append(partial(_trade, first, second, int(space.lower[second].min())))
    return found


def schedule_moves(space: Space) -> list[Move]:
    """Moves for lists of starts, which no other move gets out of when they leave no gaps."""
    lists = [a for name in space.shapes if (a := space.positions(name)).ndim == 1 and len(a) > 2]
    return [
        partial(_overtake, starts, machines)
        for starts in lists
        if _reach(space, starts) >= len(starts)
        for machines in (None, *(a for a in lists if a is not starts and len(a) == len(starts)))
    ]


def uniform(space: Space, count: int, rng: Rng) -> Ints:
    """Random assignments within the domains."""
    return rng.integers(space.lower, space.upper, (count, space.cells), endpoint=True)


def neighbours(space: Space, starts: Ints, count: int, rng: Rng) -> Ints:
    """About `count` assignments that are one move from `starts`, with every kind of move alike."""
    if not len(starts) or not space.cells:
        return np.zeros((0, space.cells), np.int64)
    kinds = moves(space)
    kinds = [kinds[k] for k in rng.permutation(len(kinds))[:count]]
    found = starts[rng.integers(len(starts), size=max(count, 1))].astype(np.int64)
    for move, rows in zip(kinds, np.array_split(found, len(kinds)), strict=True):
        move(rows, rng)
    return np.clip(found, space.lower, space.upper)


def _on_values(space: Space, array: Ints) -> Iterator[Move]:
    cells = array.ravel()
    wide = _reach(space, array) > 1
    yield partial(_set, space, cells)
    yield partial(_chain, [partial(_set, space, cells)] * 2)
    if wide:
        yield partial(_nudge, cells)
        yield partial(_relabel, cells[None])
    for axis in range(array.ndim) if wide and array.ndim > 1 else ():
        lines = np.moveaxis(array, axis, 0).reshape(array.shape[axis], -1)
        yield partial(_relabel, lines)
        if lines.shape[1] == space.upper[cells].max() - space.lower[cells].min() + 1:
            yield partial(_conjugate, lines, int(space.lower[cells].min()))
    if (
        wide
        and array.ndim == 1
        and len(cells) == space.upper[cells].max() - space.lower[cells].min() + 1
    ):
        yield partial(_conjugate, cells[None], int(space.lower[cells].min()))
    if array.ndim == 2 and array.shape[0] == array.shape[1] > 1:
        yield partial(_set_both_ways, space, array)
    if wide and array.ndim == 2 and min(array.shape) > 1:
        yield partial(_balance, array)


def _on_places(array: Ints) -> Iterator[Move]:
    """Moves that carry values along. The last axis lists arrays that move together."""
    shape, together = array.shape[:-1], array.shape[-1]
    flat = array.reshape(-1, together)
    if len(flat) > 1:
        yield partial(_swap, flat)
        yield partial(_shuffle, flat[None])
    for axis in (axis for axis, extent in enumerate(shape) if extent > 1):
        moved = np.moveaxis(array, axis, 0)
        lines = np.ascontiguousarray(moved).reshape(shape[axis], -1, together)
        yield partial(_turn, lines)
        if len(shape) == 1:
            continue
        yield partial(_shuffle, lines.transpose(1, 0, 2))
        for part in (_whole, _one, _segment, _cycle):
            yield _Exchange(lines, part)
        if lines.shape[1] > 2 * _STRETCH:
            yield _Exchange(lines, _stretch)
        for other in range(len(shape) - 1) if len(shape) > 2 else ():
            place = np.indices(moved.shape[1:-1])[other].ravel()
            yield _Exchange(lines, partial(_line, place))
    for p, q in itertools.combinations(range(len(shape)), 2):
        if shape[p] == shape[q] > 1:
            square = np.moveaxis(array, (p, q), (0, 1))
            yield from (
                partial(move, square.reshape(shape[p], shape[p], -1)) for move in (_flip, _rename)
            )


def _rows(x: Ints) -> Ints:
    return np.arange(len(x))[:, None]


def _firsts(x: Ints) -> Ints:
    """The flat place of the first item of each row."""
    return np.arange(0, x.size, x.shape[1])


def _two(count: int, size: int, rng: Rng) -> tuple[Ints, Ints]:
    first = rng.integers(count, size=size)
    return first, (first + rng.integers(1, max(count, 2), size)) % count


def _pick(marks: Bools, rng: Rng, better: Bools | None = None) -> Ints:
    """In each row, a random place among the `better` marks, or else the marks, or else all."""
    noise = rng.bit_generator.random_raw(marks.size // 4 + 1).view(np.uint16)[: marks.size]
    keys = noise.reshape(marks.shape) >> 2 | marks * np.uint16(2**15)
    if better is not None:
        keys |= (marks & better) * np.uint16(2**14)
    place: Ints = keys.argmax(axis=1)
    return place


def _chain(steps: list[Move], x: Ints, rng: Rng) -> None:
    for step in steps:
        step(x, rng)


def _redraw(space: Space, x: Ints, rng: Rng) -> None:
    x[:] = uniform(space, len(x), rng)


def _set(space: Space, cells: Ints, x: Ints, rng: Rng) -> None:
    at, rows = rng.choice(cells, len(x)), np.arange(len(x))
    low, size = space.lower[at], space.upper[at] - space.lower[at] + 1
    x[rows, at] = low + (x[rows, at] - low + rng.integers(1, np.maximum(size, 2))) % size


def _set_both_ways(space: Space, square: Ints, x: Ints, rng: Rng) -> None:
    """Give a cell and its mirror image one value, which keeps a matrix symmetric."""
    a, b = _two(len(square), len(x), rng)
    here, rows = square[a, b], np.arange(len(x))
    values = rng.integers(space.lower[here], space.upper[here], endpoint=True)
    x[rows, here] = x[rows, square[b, a]] = values


def _nudge(cells: Ints, x: Ints, rng: Rng) -> None:
    x[np.arange(len(x)), rng.choice(cells, len(x))] += rng.choice(
        np.array([-1, 1], np.int8), len(x)
    )


def _reach(space: Space, array: Ints) -> int:
    return int(space.upper[array].max() - space.lower[array].min())


def _slide(pair: Ints, reach: int, x: Ints, rng: Rng) -> None:
    """Add one amount to the same cell of two arrays, as to the start and the end of a task."""
    at = pair[:, rng.integers(pair.shape[1], size=len(x))].T
    steps = np.minimum(rng.geometric(min(_SLIDES / reach, 1), len(x)), reach)
    room = np.iinfo(x.dtype)
    moved = x[_rows(x), at] + (steps * rng.choice([-1, 1], len(x)))[:, None]
    x[_rows(x), at] = np.clip(moved, room.min, room.max)


def _overtake(starts: Ints, machines: Ints | None, x: Ints, rng: Rng) -> None:
    """Let a task change places with the next on its machine, each lasting until the one after."""
    rows, first = np.arange(len(x)), rng.integers(len(starts), size=len(x))
    times, never = x[:, starts].astype(np.int64), np.iinfo(np.int64).max
    alike = machines is None or x[:, machines] == x[rows, machines[first], None]
    later = np.where(alike & (times > times[rows, first, None]), times, never)
    second, third = np.argsort(later, axis=1)[:, :2].T
    rows, first, second, third = (
        a[later[rows, third] < never] for a in (rows, first, second, third)
    )
    x[rows, starts[second]] = times[rows, first]
    x[rows, starts[first]] = times[rows, first] + times[rows, third] - times[rows, second]


def _balance(grid: Ints, x: Ints, rng: Rng) -> None:
    """Add and take 1 at the corners of a rectangle, which keeps the sums of rows and columns."""
    (top, bottom), (left, right) = (_two(extent, len(x), rng) for extent in grid.shape)
    corners = np.stack([grid[top, left], grid[bottom, right], grid[top, right], grid[bottom, left]])
    x[_rows(x), corners.T] += np.array([1, 1, -1, -1], x.dtype)


def _relabel(lines: Ints, x: Ints, rng: Rng) -> None:
    """Exchange two values throughout one line."""
    at = lines[rng.integers(len(lines), size=len(x))]
    a, b = (x[_rows(x), rng.choice(lines.ravel(), (len(x), 1))] for _ in range(2))
    x[_rows(x), at] = _exchanged(x[_rows(x), at], a, b)


def _conjugate(lines: Ints, low: int, x: Ints, rng: Rng) -> None:
    """In a line whose values are its own positions, let two positions trade names."""
    at, rows = lines[rng.integers(len(lines), size=len(x))], np.arange(len(x))
    a, b = _two(lines.shape[1], len(x), rng)
    values = x[_rows(x), at]
    values[rows, a], values[rows, b] = values[rows, b], values[rows, a]
    x[_rows(x), at] = _exchanged(values, a[:, None] + low, b[:, None] + low)


def _trade(line: Ints, pointers: Ints, low: int, x: Ints, rng: Rng) -> None:
    """Swap two cells of a line, and what points at them. That keeps two arrays inverse."""
    rows, (a, b) = np.arange(len(x)), _two(len(line), len(x), rng)
    x[rows, line[a]], x[rows, line[b]] = x[rows, line[b]], x[rows, line[a]]
    x[:, pointers] = _exchanged(x[:, pointers], a[:, None] + low, b[:, None] + low)


def _exchanged(values: Ints, a: Ints, b: Ints) -> Ints:
    return np.where(values == a, b, np.where(values == b, a, values))


def _swap(cells: Ints, x: Ints, rng: Rng) -> None:
    tries = rng.integers(len(cells), size=(len(x), 6))
    values = x[_rows(x), cells[tries, 0]]
    a, b = cells[tries[:, 0]], cells[tries[np.arange(len(x)), (values != values[:, :1]).argmax(1)]]
    x[_rows(x), a], x[_rows(x), b] = x[_rows(x), b], x[_rows(x), a]


def _copy(lines: Ints, x: Ints, rng: Rng) -> None:
    """Repeat an entry elsewhere in its line, in all its arrays, whose values so still agree."""
    line = rng.integers(len(lines), size=len(x))
    a, b = (lines[line, place] for place in _two(lines.shape[1], len(x), rng))
    x[_rows(x), a] = x[_rows(x), b]


def _shuffle(lines: Ints, x: Ints, rng: Rng) -> None:
    """Put one line of each assignment in a new order."""
    at = lines[rng.integers(len(lines), size=len(x))]
    order = rng.random(at.shape[:2], np.float32).argsort(axis=1)
    x[_rows(x)[..., None], at] = x[_rows(x)[..., None], at[_rows(x), order]]


def _turn(lines: Ints, x: Ints, rng: Rng) -> None:
    """Reverse a run of lines, or move its first to its end."""
    narrow = dtype_for(2 * len(lines))
    a, b = (each.astype(narrow)[:, None] for each in _two(len(lines), len(x), rng))
    start, end, place = np.minimum(a, b), np.maximum(a, b), np.arange(len(lines), dtype=narrow)
    rotated = np.where(place == end, start, place + 1)
    source = np.where(rng.random((len(x), 1)) < 0.5, start + end - place, rotated)
    source = np.where((place >= start) & (place <= end), source, place)
    flat = lines.reshape(len(lines), -1)
    x[:, flat] = x[:, flat][_rows(x), source]


def _flip(square: Ints, x: Ints, rng: Rng) -> None:
    """Exchange what stands at (i, j) and at (j, i)."""
    i, j = _two(len(square), len(x), rng)
    a, b = square[i, j], square[j, i]
    x[_rows(x), a], x[_rows(x), b] = x[_rows(x), b], x[_rows(x), a]


def _rename(square: Ints, x: Ints, rng: Rng) -> None:
    """Exchange two rows, and the same two columns."""
    i, j = _two(len(square), len(x), rng)
    for lines in (square, square.transpose(1, 0, 2)):
        a, b = lines[i].reshape(len(x), -1), lines[j].reshape(len(x), -1)
        x[_rows(x), a], x[_rows(x), b] = x[_rows(x), b], x[_rows(x), a]


@dataclass(frozen=True, eq=False)
class _Exchange:
    """Exchanges a part of two parallel `lines` [lines, places, arrays that move together]."""

    lines: Ints
    part: Part

    def __call__(self, x: Ints, rng: Rng) -> None:
        rows, cells, values = self.edits(x, 1, rng)
        x[rows, cells] = values

    def edits(self, x: Ints, times: int, rng: Rng) -> Edits:
        """It reads only the two lines, and so needs no copies."""
        count, length, together = self.lines.shape
        rows, leading = np.arange(len(x)).repeat(times), self.lines[..., 0]
        pair = _two(count, len(rows), rng)
        if 2 * times >= count:
            every = x.take(leading, 1).reshape(-1, length)
            first, second = (every.take(rows * count + line, 0) for line in pair)
        else:
            starts = rows[:, None] * x.shape[1]
            first, second = (x.take(leading.take(line, 0) + starts) for line in pair)
        chosen = self.part(first, second, rng)
        found = np.flatnonzero(chosen & (first != second) if together == 1 else chosen)
        numbers = found // length
        places, by_place = found - numbers * length, self.lines.reshape(-1, together)
        a, b = (by_place.take(line.take(numbers) * length + places, 0).ravel() for line in pair)
        numbers = numbers.repeat(together)
        starts = rows.take(numbers) * x.shape[1]
        ours, theirs = x.take(starts + a), x.take(starts + b)
        if together > 1:
            differ = np.flatnonzero(ours != theirs)
            numbers, a, b, ours, theirs = (v.take(differ) for v in (numbers, a, b, ours, theirs))
        return Edits(*map(np.concatenate, ((numbers, numbers), (a, b), (theirs, ours))))


def _whole(a: Ints, b: Ints, rng: Rng) -> Bools:
    return np.ones(a.shape, bool)


def _one(a: Ints, b: Ints, rng: Rng) -> Bools:
    chosen = np.zeros(a.shape, bool)
    chosen.put(_firsts(a) + _pick(a != b, rng), True)
    return chosen


def _segment(a: Ints, b: Ints, rng: Rng) -> Bools:
    return _between(*_two(a.shape[1] + 1, len(a), rng), a.shape[1])


def _stretch(a: Ints, b: Ints, rng: Rng) -> Bools:
    start = rng.integers(-1, a.shape[1] - 1, len(a))
    stop = np.minimum(start + rng.integers(2, _STRETCH + 1, len(a)), a.shape[1])
    return _between(np.maximum(start, 0), stop, a.shape[1])


def _between(one: Ints, other: Ints, length: int) -> Bools:
    """In each line, the places from the lower of two ends up to the higher."""
    narrow = dtype_for(length)
    places = np.arange(length, dtype=narrow)
    before_one, before_other = (places < end.astype(narrow)[:, None] for end in (one, other))
    chosen: Bools = before_one != before_other
    return chosen


def _line(place: Ints, a: Ints, b: Ints, rng: Rng) -> Bools:
    chosen: Bools = place == place[_pick(a != b, rng)][:, None]
    return chosen


def _cycle(a: Ints, b: Ints, rng: Rng) -> Bools:
    """Places whose exchange leaves each line with the values that it had."""
    left, chosen = a != b, np.zeros(a.shape, bool)
    rows = np.arange(len(a))
    at = _firsts(a) + _pick(left, rng)
    lost = a.take(at)
    for _ in range(_STRETCH - 1):
        chosen.put(at, True)
        left.put(at, False)
        gained = b.take(at)
        if not len(unsettled := np.flatnonzero(gained != lost)):
            break
        rows, gained, lost = rows[unsettled], gained[unsettled], lost[unsettled]
        gives_back = (a.take(rows, 0) == gained[:, None]) & left.take(rows, 0)
        at = rows * a.shape[1] + _pick(gives_back, rng, b.take(rows, 0) == lost[:, None])
    chosen.put(at, True)
    return chosen
