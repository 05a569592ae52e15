"""Read any rule out word for word, naming its indices. This is always exact."""

from __future__ import annotations

from modelgen.data.schema.coding import spelling
from modelgen.english import listed, plural
from modelgen.ir.build import minus, plus
from modelgen.ir.globals import GLOBALS
from modelgen.ir.model import Rule
from modelgen.ir.nodes import (
    COMPARISONS,
    ONE,
    ZERO,
    Call,
    Const,
    Each,
    Expr,
    Generator,
    Index,
    Items,
    Loop,
    Node,
    Op,
    Ref,
    Table,
    Vector,
    is_boolean,
)
from modelgen.ir.schema import QUANTITY, Type
from modelgen.ir.text import label_of, text
from modelgen.report.speech.glossary import Glossary, joined, negated

_RELATIONS = {
    "eq": "is", "ne": "is not", "lt": "is less than", "le": "is at most",
    "gt": "is more than", "ge": "is at least",
}  # fmt: skip
_MEASURES = {
    "sum": "the sum of", "min": "the smallest of", "max": "the largest of",
    "distinct": "the number of different values among", "product": "the product of",
}  # fmt: skip
_WHOLE = {
    "sum": "the sum of", "min": "the smallest value in", "max": "the largest value in",
    "distinct": "the number of different values in", "product": "the product of",
}  # fmt: skip
_TIMES = {"1": "once", "2": "twice"}
_LONGEST_LIST = 30


class Speaker(Glossary):
    """Words for the expressions of one model."""

    def rule(self, rule: Rule) -> str:
        """A whole rule, without its full stop."""
        if is_boolean(rule.expr) or (rule.lb is None and rule.ub is None):
            said = self.claim(rule.condition)
        elif (
            rule.lb is not None
            and rule.ub is None
            and all(map(self._is_truth, (rule.lb, rule.expr)))
        ):
            said = self.claim(Op("implies", (rule.lb, rule.expr)))
        elif (
            rule.ub is not None
            and rule.lb is None
            and all(map(self._is_truth, (rule.ub, rule.expr)))
        ):
            said = self.claim(Op("implies", (rule.expr, rule.ub)))
        else:
            said = f"{self.number(rule.expr)} is {self.bounds(rule, rule.expr, exactly='')}"
        scope = self.loops(rule.over, rule.condition, each=True)
        return f"for {scope}, {said}" if scope else said

    def bounds(self, rule: Rule, of: Expr = ZERO, exactly: str = "exactly ") -> str:
        """ "exactly 3", "between 2 and 5", "at most n"."""
        low, high = (None if e is None else self.value(of, e) for e in (rule.lb, rule.ub))
        if low is None or high is None:
            return f"at most {high}" if low is None else f"at least {low}"
        return f"{exactly}{low}" if low == high else f"between {low} and {high}"

    def times(self, rule: Rule) -> str:
        """ "exactly once", "at most 3 times"."""
        if (rule.lb, rule.ub) == (ONE, Const(2)):
            return "once or twice"
        how, _, number = self.bounds(rule).rpartition(" ")
        short = number in _TIMES and how in ("exactly", "at most", "at least")
        return f"{how} {_TIMES[number]}" if short else f"{how} {number} times"

    def value(self, cell: Expr, value: Expr) -> str:
        """A value that `cell` is compared with: its label, if it has one."""
        label = label_of(Op("eq", (cell, value)), self.labels)
        if label is None and isinstance(value, Const):
            return str(spelling(value.value, self._unit(cell)))
        return self.number(value) if label is None else label or "blank"

    def _unit(self, expr: Expr) -> Type:
        """The type of a time or a decimal, or of a sum of decimals."""
        arrays = self.parameters | self.variables
        if isinstance(expr, Ref):
            return arrays[expr.name].type if expr.name in arrays else QUANTITY
        if is_boolean(expr) or not isinstance(expr, Op | Call):
            return QUANTITY
        parts = (
            expr.args
            if isinstance(expr, Op)
            else [v.body for v in expr.lists if isinstance(v, Each)]
        )
        places = [self._unit(part).places for part in parts] or [0]
        return Type(
            places=sum(places) if isinstance(expr, Op) and expr.op == "mul" else max(places)
        )

    def _is_truth(self, expr: Expr) -> bool:
        return isinstance(expr, Ref) and self._unit(expr).kind == "truth"

    def number(self, expr: Expr) -> str:
        """An integer expression."""
        match expr:
            case _ if is_boolean(expr):
                return f"({self.claim(expr)})"
            case Ref():
                return self._cell(expr)
            case Op("abs", (Op("sub", (a, b)),)):
                return f"the distance between {self.number(a)} and {self.number(b)}"
            case Op("div" | "mod" as op, (a, b)):
                return f"{self._factor(a, loose='mul')} {op} {self._factor(b)}"
            case Call("sum", (Each(body, over),)) if is_boolean(body) and over.loops:
                return f"the number of {self.loops(_with(over, body), body, each=False)}"
            case Call("sum", (Each(Op("mul", (weight, test)) as body, over),)) if (
                is_boolean(test) and over.loops
            ):
                things = self.loops(_with(over, test), body, each=False)
                return f"the sum of {self._factor(weight, loose='mul')} over all {things}"
            case Call("sum", (Items(items),)) if items and all(map(is_boolean, items)):
                return f"the number that hold of “{'”, “'.join(map(self.claim, items))}”"
            case Call(function, (Each(Ref(name, at), over),)) if self.is_whole(name, at, over):
                return f"{_WHOLE[function]} {name}"
            case Call(function, (items,)):
                return f"{_MEASURES[function]} {self.items(items)}"
        return text(self._atoms(expr))

    def _atoms(self, expr: Expr) -> Expr:
        """Arithmetic stays a formula. Its other parts become words, printed as an index is."""
        if isinstance(expr, Op) and expr.op in ("add", "sub", "mul", "neg", "abs"):
            return Op(expr.op, tuple(map(self._atoms, expr.args)))
        return expr if isinstance(expr, Const | Index) else Index(self._factor(expr))

    def _factor(self, expr: Expr, loose: str = "") -> str:
        plain = isinstance(expr, Const | Index | Ref) or is_boolean(expr)
        plain = plain or (isinstance(expr, Op) and expr.op == loose)
        return self.number(expr) if plain else f"({self.number(expr)})"

    def _cell(self, ref: Ref) -> str:
        variable, indices = self.variables.get(ref.name), list(map(self.number, ref.indices))
        fixed = {k: index.value for k, index in enumerate(ref.indices) if isinstance(index, Const)}
        if variable and self.model.instances:
            binding = self.model.instances[-1]
            if variable.columns and len(fixed) == len(indices):
                positions = self.problems[-1].positions(ref.name)
                return variable.columns[int(positions[tuple(fixed.values())] - positions.min())]
            for axis, index in fixed.items() if variable.axes else ():
                labels = binding.labels.get(variable.axes[axis].key, ())
                if index < len(labels) and not variable.axes[axis].ordered:
                    indices[axis] = labels[index]
        # A number in the unit of the decimals is still the user's own.
        data = self.parameters.get(ref.name)
        name = ref.name.removesuffix(f"_x{10**data.type.places}") if data else ref.name
        return f"{name}[{', '.join(indices)}]" if indices else name

    def claim(self, expr: Expr) -> str:
        """A truth value."""
        match expr:
            case Op("ne", (a, b)) if not isinstance(b, Const | Index):
                return f"{self.number(a)} differs from {self.number(b)}"
            case Op("eq", (a, b)) if isinstance(b, Ref) and b.name in self.variables:
                return f"{self.number(a)} equals {self.number(b)}"
            case Op(op, (a, b)) if op in COMPARISONS:
                return f"{self.number(a)} {_RELATIONS[op]} {self.value(a, b)}"
            case Op("and" | "or" as op):
                return f" {op} ".join(map(self._clause, joined(expr, op)))
            case Op("implies", (a, b)):
                return f"if {self.claim(a)}, then {self.claim(b)}"
            case Op("not", (Call("all_equal", (items,)),)):
                return f"{self.values(items)} are not all equal"
            case Op("not", (Op(op) as test,)) if op in COMPARISONS:
                return self.claim(negated(test))
            case Op("not", (test,)):
                return f"it is never the case that {self.claim(test)}"
            case Call(function) if function in GLOBALS:
                return GLOBALS[function].claim(self, *GLOBALS[function].unpack(expr))
            case Call("any", (Items(tests),)) if (cell := _compared(tests)) is not None:
                values = [self.value(cell, test.args[1]) for test in tests if isinstance(test, Op)]
                return f"{self.number(cell)} is {listed(values, 'or', _LONGEST_LIST)}"
            case Call("any" | "all" as function, (items,)):
                return f"{function} of these hold: {self.items(items)}"
            case Table(items, relation):
                return f"{self.items(items)} make a row of {relation}"
        return self.number(expr) + " is not 0" * (not self._is_truth(expr))

    def _clause(self, expr: Expr) -> str:
        compound = isinstance(expr, Op) and expr.op in ("and", "or", "implies", "not")
        return f"({self.claim(expr)})" if compound else self.claim(expr)

    def _test(self, expr: Expr) -> str:
        """A filter. With a sign for its verb, the verb of the sentence can follow it."""
        match expr:
            case Op("eq", (a, b)):
                return f"{self.number(a)} = {self.value(a, b)}"
        return self._clause(expr)

    def values(self, items: Vector) -> str:
        """A list, as the subject of a sentence."""
        return f"the values {self.items(items)}" if isinstance(items, Each) else self.items(items)

    def items(self, items: Vector) -> str:
        """A list."""
        if isinstance(items, Items):
            return listed(list(map(self.number, items.items)), most=_LONGEST_LIST) or "nothing"
        over = self.loops(items.over, items.body, each=False)
        body = (
            self.number(items.body)
            if not isinstance(items.body, Call)
            else self._factor(items.body)
        )
        if isinstance(items.body, Op) and items.body.op == "abs":
            body = text(self._atoms(items.body))
        return f"{body} over all {over}" if over else body

    def loops(self, over: Generator, body: Node, *, each: bool) -> str:
        """A generator: "each nurse n and each day d", or "nurses n and days d"."""
        parts = [self._loop(loop, over, body, each=each) for loop in over.loops]
        tests = " and ".join(map(self._test, over.where))
        return (listed(parts) or "cases" * bool(tests)) + f" where {tests}" * bool(tests)

    def _loop(self, loop: Loop, over: Generator, body: Node, *, each: bool) -> str:
        noun, start, stop = self.role(loop, body)
        earlier = (plus(Index(other.name), 1) for other in over.loops if other.stop == stop)
        span = f" from {self.number(loop.start)} to {self.number(minus(loop.stop, 1))}"
        if noun and loop.stop == stop and loop.start in earlier:
            noun, span = f"later {noun}", ""
        elif noun and (loop.start, loop.stop) == (start, stop):
            span = ""
        words = f"each {noun}" if each else plural(noun) if noun else ""
        # An index that is called "nurse" needs no second name.
        name = "" if noun.removeprefix("later ") == loop.name.replace("_", " ") else f" {loop.name}"
        return f"{words.strip()}{name}{span}".strip()


def _compared(tests: tuple[Expr, ...]) -> Expr | None:
    """The one cell that all the tests compare with a constant, if there is one."""
    plain = [
        t for t in tests if isinstance(t, Op) and t.op == "eq" and isinstance(t.args[1], Const)
    ]
    cells = {test.args[0] for test in plain}
    return cells.pop() if len(cells) == 1 and len(plain) == len(tests) else None


def _with(over: Generator, test: Expr) -> Generator:
    return Generator(over.loops, (*over.where, test))
