"""Terms: expressions compiled for all the index tuples of a generator at once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelgen import limits
from modelgen.errors import InputError, LimitError
from modelgen.ir.model import Ints
from modelgen.ir.nodes import Operator

Run = Callable[[Ints], Ints]


@dataclass(slots=True)
class Term:
    """`run` maps assignments [cells, examples] to values [tuples, examples].

    `lower` and `upper` bound the value of each tuple. A term with no `run` uses no variable, and
    both hold its value. `magnitude` bounds every absolute value, and picks the narrowest dtype.
    """

    lower: Ints
    upper: Ints
    magnitude: int
    run: Run | None = None

    def values(self, columns: Ints) -> Ints:
        """The values, with a single column if they are the same for all examples."""
        if self.run is None:
            return self.lower.astype(dtype_for(self.magnitude))[:, None]
        return self.run(columns)

    def operand(self) -> Run:
        """Like `values`, with a single row for a constant: NumPy broadcasts that far faster."""
        if self.run is not None:
            return self.run
        own = self.lower[:1] if (self.lower == self.lower[:1]).all() else self.lower
        column = own.astype(dtype_for(self.magnitude))[:, None]
        return lambda _: column


def dtype_for(magnitude: int) -> type[np.signedinteger[Any]]:
    """The narrowest integer type that holds `magnitude`."""
    if magnitude < 2**7:
        return np.int8
    if magnitude < 2**15:
        return np.int16
    if magnitude > limits.MAGNITUDE:
        raise LimitError("an expression can exceed 2^62; narrow the domains or scale the data down")
    return np.int32 if magnitude < 2**31 else np.int64


def magnitude_of(*arrays: Ints) -> int:
    """The largest absolute value in the arrays."""
    return max((max(int(a.max()), -int(a.min())) for a in arrays if a.size), default=0)


def fixed(values: Ints) -> Term:
    """The term with these values, whatever the assignment."""
    return Term(values, values, magnitude_of(values))


def _divide(a: Ints, b: Ints) -> Ints:
    quotient: Ints = (a - np.fmod(a, b)) // b
    return quotient


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply, "div": _divide, "mod": np.fmod,
    "neg": np.negative, "abs": np.abs,
}  # fmt: skip
_TESTS: dict[str, Callable[..., Any]] = {
    "eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal,
    "gt": np.greater, "ge": np.greater_equal,
    "and": np.logical_and, "or": np.logical_or, "not": np.logical_not,
    "implies": lambda a, b: np.logical_or(a == 0, b),
}  # fmt: skip


def apply(op: Operator, args: list[Term]) -> Term:
    """The term for an operator."""
    static = all(arg.run is None for arg in args)
    if test := _TESTS.get(op):
        if static:
            value = test(*(arg.lower for arg in args)).astype(np.int64)
            return Term(value, value, 1)
        zeros = np.zeros(len(args[0].lower), np.int64)
        operands = [arg.operand() for arg in args]
        return Term(zeros, zeros + 1, 1, lambda x: test(*(f(x) for f in operands)).view(np.int8))

    first, last = args[0], args[-1]
    if op in ("div", "mod") and ((last.lower <= 0) & (last.upper >= 0)).any():
        raise InputError("a divisor can be zero; keep it wholly above or below zero")
    sizes = {"add": first.magnitude + last.magnitude, "mul": first.magnitude * last.magnitude}
    magnitude = sizes.get("add" if op == "sub" else op, first.magnitude)
    dtype = dtype_for(max(magnitude, first.magnitude, last.magnitude))
    function = _ARITHMETIC[op]
    if static:
        return fixed(function(*(arg.lower for arg in args)))
    if op in ("div", "mod") and len(np.unique(last.lower)) == 1 and last.run is None:
        function = _by_constant(op, first, int(last.lower[0])) or function

    operands = [arg.operand() for arg in args]

    def run(x: Ints) -> Ints:
        result: Ints = function(*(f(x).astype(dtype, copy=False) for f in operands))
        return result

    return Term(*_interval(op, first, last), magnitude, run)


def _by_constant(op: Operator, dividend: Term, by: int) -> Callable[..., Any] | None:
    """NumPy vectorises only floor division by a scalar, which serves if nothing is negative."""
    if by < 0 or dividend.lower.min() < 0:
        return None
    return (lambda a, _: a // by) if op == "div" else (lambda a, _: a - a // by * by)


def _interval(op: Operator, a: Term, b: Term) -> tuple[Ints, Ints]:
    match op:
        case "add":
            return a.lower + b.lower, a.upper + b.upper
        case "sub":
            return a.lower - b.upper, a.upper - b.lower
        case "neg":
            return -a.upper, -a.lower
        case "abs":
            return np.maximum(np.maximum(a.lower, -a.upper), 0), np.maximum(-a.lower, a.upper)
        case "mod":
            top = np.maximum(-b.lower, b.upper) - 1
            return np.clip(a.lower, -top, 0), np.clip(a.upper, 0, top)
    corners = [_ARITHMETIC[op](p, q) for p in (a.lower, a.upper) for q in (b.lower, b.upper)]
    return np.minimum.reduce(corners), np.maximum.reduce(corners)
