"""The functions that only the formulas of sentences call."""

from __future__ import annotations

import ast
from dataclasses import replace

from modelgen.ir.build import minus, plus
from modelgen.ir.nodes import Call, Items, Op, names
from modelgen.language import arithmetic, logic
from modelgen.language.aggregates import reduced
from modelgen.language.faults import MisreadError
from modelgen.language.formulas import Function, Reader
from modelgen.language.indexing import subscripted
from modelgen.language.values import Dim, Thing, Value, scalar, single

_STEP = "_t"
"""The place along a line at which a pattern starts."""


def _subject(reader: Reader) -> Value:
    return reader.lexicon.array(reader.subject)


def _among(reader: Reader, call: ast.Call) -> Thing:
    """A claim whose loops over a set take only some of its members."""
    subset = replace(reader, bound={}).value(call.args[0])
    inner = replace(reader, subsets=(*reader.subsets, subset))
    claim = inner.test(call.args[1])
    claim = reduced(inner, "all", claim, claim.dims)
    own = subset.dims[0]
    outer = [v for v in reader.bound.values() if isinstance(v, Value) and v.type.of == own.of]
    if outer and not outer[-1].dims:
        kept = subset.at({own.loop.name: minus(outer[-1].expr, reader.lexicon.first(own.of))})
        return replace(claim, where=(*claim.where, *kept.where), needs=(*claim.needs, *kept.needs))
    if not names(*subset.where) <= names(claim.expr, *claim.where):
        raise MisreadError(f"the rule does not go through each {own.noun}")
    return claim


def _days(reader: Reader, call: ast.Call) -> Value:
    name = reader.lexicon.calendar("weekday") or reader.lexicon.calendar("weekend")
    if name is None:
        raise MisreadError("the model has no calendar")
    return reader.lexicon.every(reader.lexicon.array(name).dims[0].of)


def _day(reader: Reader, call: ast.Call) -> Value:
    attribute = ast.literal_eval(call.args[0])
    if (name := reader.lexicon.calendar(attribute)) is None:
        raise MisreadError(f"the examples do not show each day's {attribute}")
    return subscripted(reader.lexicon, reader.lexicon.array(name), [reader.value(call.args[1])])


def _member(reader: Reader, call: ast.Call) -> Value:
    return reader.lexicon.member(*map(ast.literal_eval, call.args))


def _set(reader: Reader, call: ast.Call) -> Value:
    return single(reader.collection(call.args[0]))


def _beside(reader: Reader, call: ast.Call) -> tuple[Value, Value]:
    """A set, and the member of it that the innermost loop is at."""
    members = _set(reader, call)
    loops = [v for v in reader.bound.values() if isinstance(v, Value) and v.type == members.type]
    if not loops:
        raise MisreadError(f"no {members.dims[0].noun} is named before this one")
    return members, scalar(loops[-1])


def _later(reader: Reader, call: ast.Call) -> Value:
    members, earlier = _beside(reader, call)
    dim = members.dims[0]
    start = plus(minus(earlier.expr, reader.lexicon.first(dim.of)), 1)
    return replace(members, dims=(dim.between(start, dim.loop.stop),))


def _other(reader: Reader, call: ast.Call) -> Value:
    members, earlier = _beside(reader, call)
    return replace(members, where=(Op("ne", (earlier.expr, members.expr)),))


def _values(reader: Reader, call: ast.Call) -> Value:
    variable = reader.lexicon.variables[reader.subject]
    dim = Dim.new("v", variable.lower, plus(variable.upper, 1))
    return Value(dim.index, variable.type, variable.labels, _subject(reader).per, (dim,))


def _line(reader: Reader, call: ast.Call) -> Value:
    """The positions along the last ordered axis that no loop is at."""
    dims = [dim for dim in reader.here(_subject(reader)).dims if reader.lexicon.is_ordered(dim.of)]
    if not dims:
        raise MisreadError("nothing follows anything here, since names have no order")
    return reader.lexicon.every(dims[-1].noun)


def _moved(reader: Reader, steps: Value) -> Reader:
    return reader.binding(
        **{_STEP: arithmetic.add(reader.lexicon, scalar(reader.bound[_STEP]), steps)}
    )


def _shift(reader: Reader, call: ast.Call) -> Thing:
    """Something so many steps further along the line."""
    return _moved(reader, scalar(reader.read(call.args[0]))).read(call.args[1])


def _soon(reader: Reader, call: ast.Call) -> Value:
    """Whether a claim holds within so many steps, or as many of them as the line has."""
    here, steps = scalar(reader.bound[_STEP]), scalar(reader.read(call.args[0]))
    members = reader.lexicon.every(here.type.of)
    own = members.dims[0]
    start = plus(minus(here.expr, reader.lexicon.first(own.of)), 1)
    dim = own.between(start, Call("min", (Items((own.loop.stop, plus(start, steps.expr))),)))
    there = reader.binding(**{_STEP: replace(members, dims=())})
    claim = logic.truth(there.read(call.args[1]))
    needs = tuple(need for need in claim.needs if not need.bound)
    return reduced(reader, "any", replace(claim, dims=(*claim.dims, dim), needs=needs), (dim,))


def _refuse(reader: Reader, call: ast.Call) -> Value:
    raise RefusalError(ast.literal_eval(call.args[0]))


class RefusalError(MisreadError):
    """Words that people mean in two ways. No other reading of the sentence may pass."""


PHRASES: dict[str, Function] = {
    function.__name__: function
    for function in (
        _among,
        _days,
        _day,
        _member,
        _set,
        _later,
        _other,
        _values,
        _line,
        _shift,
        _soon,
        _refuse,
    )
}
