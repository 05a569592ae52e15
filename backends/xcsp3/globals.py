"""XCSP3's own global constraints, for the cases where they mean what ours do and ACE is right.

Each function adds one and gives True, or adds nothing and gives False.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from modelgen.ir.globals import GLOBALS
from modelgen.ir.globals.definition import Exprs
from modelgen.ir.globals.parts import all_of, op
from modelgen.ir.globals.regular import REJECT
from modelgen.ir.nodes import ZERO, Call, Cell, Const, Expr, Items, Op

from .constraints import numbers
from .trees import Trees
from .variables import fit


def post_native(trees: Trees, call: Call) -> bool:
    """Add a ground global that must hold, if XCSP3 has it."""
    if call.function not in _NATIVE:
        return False
    args = GLOBALS[call.function].unpack(call)
    return _NATIVE[call.function](trees, *(a.items if isinstance(a, Items) else a for a in args))


def _all_different(trees: Trees, xs: Exprs) -> bool:
    """ACE 2.6 fails on three or four, unless they are cells with one domain."""
    cells = {x.position for x in xs if isinstance(x, Cell)}
    domains = {trees.variables.domains[cell] for cell in cells}
    if not (len(xs) > 4 or (len(cells) == len(xs) > 2 and len(domains) == 1)):
        return False
    trees.out.add("allDifferent", trees.terms(xs))
    return True


def _all_different_except(trees: Trees, xs: Exprs, value: Const) -> bool:
    if len(xs) < 3:
        return False
    trees.out.add("allDifferent", trees.cells(xs), **{"except": str(value.value)})
    return True


def _all_equal(trees: Trees, xs: Exprs) -> bool:
    if len(xs) < 3:
        return False
    trees.out.add("allEqual", trees.cells(xs))
    return True


def _lex(trees: Trees, xs: Exprs, ys: Exprs, *, operator: str) -> bool:
    if len(xs) < 2:
        return False
    trees.out.add("lex", trees.cells((*xs, *ys)), operator=operator)
    return True


def _circuit(trees: Trees, successors: Exprs) -> bool:
    """XCSP3's circuit leaves out each position that is its own successor."""
    if len(successors) < 2:
        return False
    cells = _positions(trees, trees.cells(successors), len(successors))
    trees.out.add("circuit", cells)
    for city, cell in enumerate(cells):
        trees.out.intension(Op("ne", (cell, Const(city))))
    return True


def _subcircuit(trees: Trees, successors: Exprs) -> bool:
    """XCSP3's circuit may not be empty. Two more positions make one where ours is."""
    length = len(successors)
    if length < 2:
        return False
    empty = all_of(op("eq", x, i) for i, x in enumerate(successors))
    spares = op("add", empty, length), op("sub", length + 1, empty)
    trees.out.add("circuit", _positions(trees, trees.cells((*successors, *spares)), length + 2))
    return True


def _inverse(trees: Trees, xs: Exprs, ys: Exprs) -> bool:
    if len(xs) < 2:
        return False
    halves = (_positions(trees, half, len(xs)) for half in _apart(trees, xs, ys))
    trees.out.pair("channel", *(("list", trees.out.listed(half)) for half in halves))
    return True


def _no_overlap(trees: Trees, starts: Exprs, durations: Exprs) -> bool:
    if len(starts) < 2 or not (lengths := _constants(durations, least=1)):
        return False
    cells = trees.cells(starts)
    _check_ends(trees, cells, durations)
    trees.out.add("noOverlap", cells, main="origins", lengths=numbers(lengths))
    return True


def _diffn(trees: Trees, xs: Exprs, ys: Exprs, widths: Exprs, heights: Exprs) -> bool:
    if len(xs) < 2 or not _constants((*widths, *heights), least=1):
        return False
    lefts, bottoms = _apart(trees, xs, ys)
    _check_ends(trees, (*lefts, *bottoms), (*widths, *heights))

    def tuples(first: Exprs, second: Exprs) -> str:
        text = trees.out.text
        return "".join(f"({text(a)},{text(b)})" for a, b in zip(first, second, strict=True))

    fields = ("origins", tuples(lefts, bottoms)), ("lengths", tuples(widths, heights))
    trees.out.pair("noOverlap", *fields)
    return True


def _cumulative(
    trees: Trees, starts: Exprs, durations: Exprs, needs: Exprs, capacity: Expr
) -> bool:
    """ACE 2.6 refuses negative starts, and misses solutions where durations or needs vary."""
    tasks = [task for task in zip(starts, durations, needs, strict=True) if ZERO not in task[1:]]
    if len(tasks) < 2:
        return False
    starts, durations, needs = zip(*tasks, strict=True)
    lengths, heights = _constants(durations, least=1), _constants(needs, least=1)
    if not (lengths and heights) or any(trees.bounds(each)[0] < 0 for each in (*starts, capacity)):
        return False
    fit(sum(heights))
    fixed = isinstance(capacity, Const)
    cells, limit = _apart(trees, starts, [] if fixed else [capacity])
    _check_ends(trees, cells, durations)
    amounts = {"lengths": numbers(lengths), "heights": numbers(heights)}
    condition = f"(le,{trees.out.text(capacity if fixed else limit[0])})"
    trees.out.add("cumulative", cells, main="origins", **amounts, condition=condition)
    return True


def _bin_packing(trees: Trees, bins: Exprs, weights: Exprs, capacities: Exprs) -> bool:
    """ACE 2.6 refuses two items."""
    sizes, limits = _constants(weights, least=0), _constants(capacities, least=0)
    if len(sizes) < 3 or len(limits) < 2:
        return False
    fit(sum(sizes))
    cells = _positions(trees, trees.cells(bins), len(limits))
    trees.out.add("binPacking", cells, sizes=numbers(sizes), limits=numbers(limits))
    return True


def _regular(trees: Trees, xs: Exprs, transitions: Sequence[Const], accepting: Exprs) -> bool:
    values = len(transitions) // len(accepting)
    arcs = [
        (*divmod(k, values), to.value) for k, to in enumerate(transitions) if to.value != REJECT
    ]
    states = {state for arc in arcs for state in arc[::2]}
    finals = [state for state in sorted(states) if accepting[state] != ZERO]
    if len(xs) < 2 or not finals or 0 not in states:
        return False
    trees.out.add(
        "regular",
        _positions(trees, trees.cells(xs), values),
        transitions="".join(f"(q{state},{value},q{to})" for state, value, to in arcs),
        start="q0",
        final=" ".join(f"q{state}" for state in finals),
    )
    return True


def _apart(trees: Trees, *lists: Exprs) -> list[list[Expr]]:
    """Variables for the items of several lists, with none in two places."""
    cells = iter(trees.cells(item for items in lists for item in items))
    return [[next(cells) for _ in items] for items in lists]


def _positions(trees: Trees, cells: Exprs, length: int) -> list[Expr]:
    """Variables that equal these, and whose domains are 0 to `length - 1`."""
    fitted = list(cells)
    for place, cell in enumerate(cells):
        if list(trees.values(cell)) != list(range(length)):
            fitted[place] = trees.variables.fresh(range(length))
            trees.out.intension(Op("eq", (fitted[place], cell)))
    return fitted


def _constants(items: Exprs, *, least: int) -> list[int]:
    """The values, if all are constants from `least` up. For others, XCSP3's meaning is not ours."""
    values = [item.value for item in items if isinstance(item, Const) and item.value >= least]
    return values if len(values) == len(items) else []


def _check_ends(trees: Trees, starts: Exprs, lengths: Exprs) -> None:
    """Refuse ends that could overflow."""
    for start, length in zip(starts, lengths, strict=True):
        trees.variables.bounds(Op("add", (start, length)))


_NATIVE: dict[str, Callable[..., bool]] = {
    "all_different": _all_different,
    "all_different_except": _all_different_except,
    "all_equal": _all_equal,
    "bin_packing": _bin_packing,
    "circuit": _circuit,
    "cumulative": _cumulative,
    "diffn": _diffn,
    "inverse": _inverse,
    "lex_less": partial(_lex, operator="lt"),
    "lex_lesseq": partial(_lex, operator="le"),
    "no_overlap": _no_overlap,
    "regular": _regular,
    "subcircuit": _subcircuit,
}
