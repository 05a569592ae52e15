"""The fresh set, from public collections: designs, graphs and puzzles."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from benchmarks.problems.spec import (
    Cells,
    Families,
    Ints,
    Random,
    Spec,
    at_least,
    at_most,
    different,
    exactly,
    never,
    one_hot,
    pairs,
    sizes,
    subset,
)


@sizes((4, 2, 6), (3, 3, 11), (6, 2, 8), (4, 3, 13), (9, 2, 9), (5, 3, 16))
def covering_array(rng: Random, rows: int, symbols: int, columns: int) -> Spec:
    """CSPLib 45, by Evgeny Selensky, at strength two. Any two rows show every pair of symbols."""
    a, b = np.triu_indices(rows, 1)

    def rules(array: Ints) -> Families:
        shown = one_hot(array[:, a] * symbols + array[:, b], symbols**2)
        return {"covered": at_least(shown.sum(2), 1)}

    data = {"rows": rows, "symbols": symbols, "columns": columns}
    return Spec(data, {"array": Cells((rows, columns), 0, symbols - 1)}, rules)


@sizes((6, 3, 4, 6), (7, 4, 3, 6), (8, 4, 4, 9), (9, 4, 5, 12), (11, 5, 5, 14), (13, 6, 6, 19))
def sonet(rng: Random, nodes: int, rings: int, most: int, demands: int) -> Spec:
    """CSPLib 56, by Peter Nightingale, with unlimited traffic. Minimise the installations.

    A ring has a limit on nodes, and two nodes with a demand share a ring.
    """
    a, b = np.sort(pairs(rng, nodes, demands), axis=0)
    return Spec(
        {"nodes": nodes, "rings": rings, "maxNodes": most, "demands": np.column_stack([a, b])},
        {"on": Cells((rings, nodes), 0, 1)},
        lambda on: {
            "ring_size": at_most(on.sum(2), most),
            "demand": at_least((on[:, :, a] & on[:, :, b]).sum(1), 1),
        },
        lambda on: on.sum((1, 2)),
    )


@sizes((5, 3), (6, 3), (7, 4), (7, 3), (8, 3), (9, 4))
def ramsey(rng: Random, nodes: int, colours: int) -> Spec:
    """CSPLib 17, by Toby Walsh. No triangle of the complete graph has edges of one colour.

    The matrix of colours is symmetric, with 0 on its diagonal.
    """
    (a, b), every = np.triu_indices(nodes, 1), np.arange(nodes)
    i, j, k = np.array(list(combinations(range(nodes), 3))).T

    def rules(colour: Ints) -> Families:
        side = colour[:, i, j]
        return {
            "symmetric": never(colour[:, a, b] != colour[:, b, a]),
            "diagonal": never(colour[:, every, every] != 0),
            "triangle": never((side == colour[:, j, k]) & (side == colour[:, i, k])),
        }

    arrays = {"colour": Cells((nodes, nodes), 0, colours - 1)}
    return Spec({"nodes": nodes, "colours": colours}, arrays, rules)


@sizes((10, 32), (12, 44), (14, 58), (16, 78), (22, 140), (28, 230))
def maximum_clique(rng: Random, nodes: int, edges: int) -> Spec:
    """CSPLib 74. Any two chosen nodes have an edge, given 1-based. Maximise their number."""
    u, v = np.sort(pairs(rng, nodes, edges), axis=0)
    joined = np.zeros((nodes, nodes), bool)
    joined[u, v] = True
    a, b = np.nonzero(np.triu(~joined, 1))
    return Spec(
        {"nodes": nodes, "edges": np.argwhere(joined) + 1},
        {"chosen": Cells((nodes,), 0, 1)},
        lambda chosen: {"clique": never(chosen[:, a] & chosen[:, b])},
        lambda chosen: chosen.sum(1),
    )


@sizes((5, 6, 6, 2), (6, 6, 8, 3), (6, 7, 9, 3), (7, 7, 11, 4), (8, 8, 14, 5), (7, 10, 16, 6))
def light_up(rng: Random, height: int, width: int, walls: int, clues: int) -> Spec:
    """Nikoli's puzzle, as in PyCSP3's Lightup. The board has -1 for white and 5 for a plain wall.

    Bulbs stand on white cells, light them all along rows and columns, and do not light each
    other. A wall with 0 to 4 has that many bulbs beside it.
    """
    row, column = np.indices((height, width)).reshape(2, -1)
    wall = np.isin(np.arange(height * width), subset(rng, height * width, walls))
    # White cells of a line see each other if as many walls come before each.
    above, left = (wall.reshape(height, width).cumsum(axis).ravel() for axis in (0, 1))
    down, across = above * width + column, left * height + row
    sees = ((down[:, None] == down) | (across[:, None] == across)) & np.outer(~wall, ~wall)
    planted = np.zeros(len(wall), int)
    for cell in rng.permutation(np.flatnonzero(~wall)):
        planted[cell] = not planted[sees[cell]].any()
    numbered = rng.choice(np.flatnonzero(wall), clues, replace=False)
    beside = abs(row[:, None] - row[numbered]) + abs(column[:, None] - column[numbered]) == 1
    beside &= ~wall[:, None]
    board = np.where(wall, 5, -1)
    board[numbered] = planted @ beside
    (a, b), lights = np.nonzero(np.triu(sees, 1)), sees[:, ~wall].astype(np.float32)

    def rules(bulb: Ints) -> Families:
        flat = bulb.reshape(len(bulb), -1)
        return {
            "walls": never(flat[:, wall]),
            "lit": at_least((flat @ lights).astype(int), 1),
            "unseen": never(flat[:, a] & flat[:, b]),
            "clues": exactly(flat @ beside, board[numbered]),
        }

    arrays = {"bulb": Cells((height, width), 0, 1)}
    return Spec({"board": board.reshape(height, width)}, arrays, rules)


@sizes((4, 3, 4), (5, 3, 7), (4, 4, 5), (6, 3, 9), (4, 5, 7), (5, 4, 8))
def black_hole(rng: Random, ranks: int, suits: int, count: int) -> Spec:
    """CSPLib 81, David Parlett's patience, with a small pack. Fans are listed from the top.

    Card 0 starts. Every card is played from the top of a fan, one rank up or down, cyclically.
    """
    cards = ranks * suits
    rank = np.arange(cards) % ranks
    fans = np.array_split(rng.permutation(cards - 1) + 1, count)
    covers = np.zeros((cards, cards), bool)
    for fan in fans:
        covers[fan[:-1], fan[1:]] = True
    earlier, later = np.triu_indices(cards, 1)
    return Spec(
        {"ranks": ranks, "rank": rank, "fans": fans},
        {"play": Cells((cards,), 0, cards - 1)},
        lambda play: {
            "once": different(play),
            "first": never(play[:, :1] != 0),
            "adjacent": never(abs(np.diff(rank[play])) % (ranks - 2) != 1),
            "fans": never(covers[play[:, later], play[:, earlier]]),
        },
        patience=12,
    )
