"""The number of connected components of a graph that variables choose, as a ground expression.

This is vertex elimination (Rankooh and Rintanen, "Propositional Encodings of Acyclicity and
Reachability by Using Vertex Elimination", AAAI 2022). Taking a node away links each two of its
neighbours that it joined, and a node that goes with no link left was the last of its component.
The size is the sum of the squares of the degrees at elimination, so the least degree goes first.
"""

from __future__ import annotations

from collections.abc import Mapping
from heapq import heapify, heappop, heappush
from itertools import combinations

from modelgen import limits
from modelgen.ir.globals.definition import Exprs, Helpers
from modelgen.ir.globals.parts import all_of, any_of, op, sum_of
from modelgen.ir.nodes import ZERO, Expr


def components(helpers: Helpers, chosen: Exprs, links: Mapping[tuple[int, int], Expr]) -> Expr:
    """`chosen` says which nodes are there. `links` says it of the edges, each given once."""
    ways: list[dict[int, list[Expr]]] = [{} for _ in chosen]
    for (a, b), link in links.items():
        if (known := helpers.variable(link)) != ZERO:
            ways[a][b] = ways[b][a] = [known]
    waiting = [(len(around), node) for node, around in enumerate(ways)]
    heapify(waiting)
    lasts: dict[int, Expr] = {}
    size = 0
    while waiting:
        degree, node = heappop(waiting)
        if node in lasts or degree != len(ways[node]):
            continue
        limits.require(size := size + degree**2, limits.GROUND, "links in one graph")
        linked = {other: helpers.variable(any_of(paths)) for other, paths in ways[node].items()}
        lasts[node] = helpers.variable(all_of((chosen[node], op("not", any_of(linked.values())))))
        for a, b in combinations(linked, 2):
            ways[b][a] = ways[a].setdefault(b, [])
            ways[a][b].append(all_of((linked[a], linked[b])))
        for other in linked:
            del ways[other][node]
            heappush(waiting, (len(ways[other]), other))
    return sum_of(lasts.values())
