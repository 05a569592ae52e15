"""What a quantity can be measured against: the data, an index, a group's size or a variable."""

from __future__ import annotations

import math
from dataclasses import dataclass

from modelgen.ir.build import times
from modelgen.ir.model import Variable
from modelgen.ir.nodes import ONE, ZERO, Call, Each, Expr, Ref, names
from modelgen.learn.rules.grammar import Quantity
from modelgen.learn.rules.scope import NUMBERS, alike_sets
from modelgen.learn.rules.vocabulary import Vocabulary


@dataclass(frozen=True)
class Base:
    """What a quantity is measured against. A bound is a base plus a constant."""

    expr: Expr
    cost: float
    reach: int = 1
    """The largest constant that may be added to it."""
    stated: bool = False
    variable: bool = False


NOTHING = Base(ZERO, 0)
_SHORT = 5.5
"""The longest quantity that is measured against a position."""


def bases(words: Vocabulary, quantity: Quantity) -> list[Base]:
    """The bases that the loops of a quantity can index."""
    roles = tuple(dict.fromkeys(quantity.scope.roles))
    found = [NOTHING]
    if quantity.sort == "code":
        return found
    cells = [cell for cell in words.lookups(roles) if cell.ref != quantity.expr]
    cells = [cell for cell in cells if cell.field.is_flag or quantity.sort != "flag"]
    found += [Base(cell.ref, 1 + math.log(len(cells)) / 2, stated=True) for cell in cells]
    # A position bounds no count and no truth value, and a name has no position.
    if quantity.cost <= _SHORT and quantity.sort == "number" and isinstance(quantity.expr, Ref):
        numbered = (role for role in roles if alike_sets(role.of, NUMBERS))
        found += [Base(role.position, 2.5, reach=3) for role in numbered]
    match quantity.expr:
        case Call("max" | "sum", (Each(_, over),)) if over.where:
            found.append(Base(Call("sum", (Each(ONE, over),)), 2, reach=0))
    own = names(quantity.expr)
    for variable in (v for v in words.model.variables if not words.is_nominal(v)):
        array = words.arrays[variable.name]
        for ref in [cell.ref for cell in array.lookups(roles)] if array.spans else [array.cell()]:
            # Within one array, a cell is set against a count, as in a magic sequence, or against
            # the cell that another variable points to.
            counts = quantity.cost <= 4 and "v#value" in _loops(quantity)
            if variable.name in own and not (counts or _follows(words, quantity.expr, variable)):
                continue
            found.append(Base(ref, 2.5, reach=0, variable=True))
            if variable.upper == ONE:
                sizes = [cell.ref for cell in cells] + words.settings
                found += [Base(times(size, ref), 4, reach=0, variable=True) for size in sizes]
    return found


def _follows(words: Vocabulary, expr: Expr, variable: Variable) -> bool:
    pointers = names(*expr.indices) & words.arrays.keys() if isinstance(expr, Ref) else set()
    return bool(pointers) and variable.name not in pointers


def _loops(quantity: Quantity) -> set[str]:
    return {loop.name for loop in quantity.scope.loops}
