"""Ways to split cells into groups, as the rows, columns and boxes of a grid do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice
from typing import TypeAlias

from modelgen.rewrite.cliques import Group

Partition: TypeAlias = list[Group]

_STEPS = 5000
_COVERS = 64


def exact_covers(options: Sequence[int], items: int) -> Iterator[list[int] | None]:
    """The numbers of options that hold each item once. Sets are integers, one bit an item.

    A last `None` says that the search gave up.
    """
    stack: list[tuple[int, list[int], list[int]]] = [(items, [], list(range(len(options))))]
    for _ in range(_STEPS):
        if not stack:
            return
        left, chosen, open_ = stack.pop()
        if not left:
            yield chosen
            continue
        open_ = [k for k in open_ if not options[k] & ~left]
        holders = [k for k in open_ if options[k] & left & -left]
        stack += [(left ^ options[k], [*chosen, k], open_) for k in reversed(holders)]
    yield None


def bits(members: Iterable[int]) -> int:
    """A set as an integer."""
    return sum(1 << member for member in set(members))


def crossing(groups: Sequence[Group]) -> list[Partition]:
    """Rows and columns among the groups, then any further ways to split the same cells.

    It is empty unless each row meets each column in one cell.
    """
    found: list[Partition] = []
    everything = bits(cell for group in groups for cell in group)
    for size in sorted({len(group) for group in groups}, reverse=True):
        if 1 < size < everything.bit_count() and not everything.bit_count() % size:
            alike = sorted({group for group in groups if len(group) == size})
            covers = islice(exact_covers(list(map(bits, alike)), everything), _COVERS)
            found += [[alike[k] for k in cover] for cover in covers if cover]
    chosen = next((list(pair) for pair in combinations(found, 2) if _cross(*pair)), [])
    while chosen:
        known = set().union(*map(_edges, chosen))
        # Cells that are always equal give variants of one partition. The one that agrees best
        # with the rows and columns is the one that names the same cells as they do.
        news = [([len(_edges([group]) - known) for group in p], p) for p in found]
        worthy = [(sum(new), p) for new, p in news if new.count(0) <= len(new) // 5]
        if not worthy:
            break
        chosen.append(min(worthy)[1])
    return chosen


def _edges(partition: Partition) -> set[tuple[int, int]]:
    return {edge for group in partition for edge in combinations(group, 2)}


def _cross(rows: Partition, columns: Partition) -> bool:
    down = list(map(bits, columns))
    return all((row & column).bit_count() == 1 for row in map(bits, rows) for column in down)
