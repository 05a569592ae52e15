"""`bin_packing(bins, weights, capacities)`: item i goes into bin `bins[i]`, which is a position in
`capacities`, and the weights in each bin sum to at most its capacity."""

from __future__ import annotations

from modelgen.ir.globals.definition import Argument, Draw, Exprs, Facts, Global, Helpers, Words
from modelgen.ir.globals.parts import (
    all_of,
    are_positions,
    as_written,
    bodies,
    is_position,
    load,
    op,
    sum_of,
)
from modelgen.ir.model import Bools, Ints
from modelgen.ir.nodes import Each, Expr, Generator, Vector


def _holds(bins: Ints, weights: Ints, capacities: Ints) -> Bools:
    good = are_positions(bins, capacities.shape[1])
    for number in range(capacities.shape[1]):
        good = good & (load(weights, bins == number) <= capacities[:, number])
    return good


def _decompose(helpers: Helpers, bins: Exprs, weights: Exprs, capacities: Exprs) -> Expr:
    items = list(zip(bins, weights, strict=True))
    inside = [is_position(helpers, place, len(capacities)) for place in bins]
    fits = (
        op(
            "le",
            sum_of(op("mul", weight, op("eq", place, number)) for place, weight in items),
            most,
        )
        for number, most in enumerate(capacities)
    )
    return all_of((*inside, *fits))


def _claim(words: Words, bins: Vector, weights: Vector, capacities: Vector) -> str:
    items, (place, weight) = bodies(words, "items", as_written(bins), weights)
    match capacities:
        case Each(most, Generator((_,), ())):
            each = words.loops(capacities.over, most, each=True)
            total = f"the total {weight} of the {items} that {place} assigns to it"
            return f"for {each}, {total} is at most {words.number(most)}"
    return (
        f"the {items}, which weigh {weight} and go into the bins {place},"
        f" fit the capacities {words.items(capacities)}"
    )


def _standard(facts: Facts, _bins: Vector, *amounts: Vector) -> bool:
    return all(facts.lowest(amount) >= 0 and not facts.varies(amount) for amount in amounts)


def _draw(draw: Draw) -> tuple[Vector, ...]:
    length = draw.random.choice((None, 2, 3, 4))
    return *draw.lists("number", "amount"), *draw.lists("amount", length=length)


BIN_PACKING = Global(
    "bin_packing",
    (Argument("bins"), Argument("weights"), Argument("capacities", per="bin")),
    holds=_holds,
    decompose=_decompose,
    claim=_claim,
    standard=_standard,
    draw=_draw,
)
