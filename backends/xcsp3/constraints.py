"""XCSP3 constraints as patterns with arguments, so that like ones can form a group."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from modelgen.ir.model import Ints
from modelgen.ir.nodes import Call, Cell, Const, Expr, Items, Op

from .variables import Variables, listing

REST = "%..."
_OPERATORS = {"implies": "imp", "sum": "add", "any": "or", "all": "and"}


class XmlElement(NamedTuple):
    """An XML element. With `fields`, each a tag and its text, it has no `text` of its own."""

    tag: str
    text: str = ""
    fields: tuple[tuple[str, str], ...] = ()


class Group(NamedTuple):
    """A constraint, or with `args` one constraint for each of those."""

    element: XmlElement
    args: list[str]


class Constraints:
    """Collects constraints. In a pattern, each `{}` is an argument and `REST` is a list."""

    def __init__(self, variables: Variables) -> None:
        self.variables = variables
        self._rows: dict[XmlElement, dict[tuple[str, ...], None]] = {}

    def intension(self, tree: Expr) -> None:
        """Add a constraint in functional notation."""
        leaves: list[str] = []
        self._add(XmlElement("intension", self._pattern(tree, leaves)), *leaves, "")

    def add(
        self, tag: str, items: Sequence[Expr], *args: Expr, main: str = "list", **fields: str
    ) -> None:
        """Add a global over `items`. `args` fill the `{}` of its other fields."""
        element = (
            XmlElement(tag, "", ((main, REST), *fields.items()))
            if fields
            else XmlElement(tag, REST)
        )
        self._add(element, *map(self.text, args), self.listed(items))

    def within(self, cell: Cell) -> None:
        """Add a table that allows every value of a variable."""
        self.add("extension", [cell], supports=listing(self.variables.domains[cell.position]))

    def pair(self, tag: str, *fields: tuple[str, str]) -> None:
        """Add a global that has two lists of variables, which a group cannot tell apart."""
        self._add(XmlElement(tag, "", fields), "")

    def extension(self, cells: Sequence[Expr], rows: Ints, *, allowed: bool = True) -> None:
        """Add a table. Its rows must be different, in order and within the domains."""
        # ACE may turn a table with a fixed variable into a narrower domain: see `Trees`.
        free = [k for k, cell in enumerate(cells) if self.variables.is_free(cell)] or [0]
        cells, rows = [cells[k] for k in free], rows[:, free]
        row = f"({','.join(['%d'] * len(cells))})" if len(cells) > 1 else "%d "
        text = (row * len(rows) % tuple(rows.ravel().tolist())).strip()
        self.add("extension", cells, **{"supports" if allowed else "conflicts": text})

    def listed(self, items: Sequence[Expr]) -> str:
        """A list of variables or trees."""
        positions = [item.position for item in items if isinstance(item, Cell)]
        if len(positions) < len(items):
            return " ".join(map(self.text, items))
        self.variables.used.update(positions)
        return self.variables.slices(positions)

    def text(self, tree: Expr) -> str:
        """A tree in functional notation."""
        leaves: list[str] = []
        return self._pattern(tree, leaves).format(*leaves)

    def take(self) -> list[Group]:
        """The constraints added since the last call."""
        rows, self._rows = self._rows, {}
        return [_group(element, list(args)) for element, args in rows.items()]

    def _add(self, element: XmlElement, *row: str) -> None:
        self._rows.setdefault(element, {})[row] = None

    def _pattern(self, tree: Expr, leaves: list[str]) -> str:
        match tree:
            case Const(value):
                leaves.append(str(value))
            case Cell():
                leaves.append(self.variables.name(tree))
            case Op("abs", (Op("sub", args),)):
                return f"dist({','.join(self._pattern(arg, leaves) for arg in args)})"
            case Op(op, args) | Call(op, (Items(args),)):
                inner = ",".join(self._pattern(arg, leaves) for arg in args)
                return f"{_OPERATORS.get(op, op)}({inner})"
        return "{}"


def numbers(values: Iterable[int]) -> str:
    """A list of integers."""
    return " ".join(map(str, values))


def _group(element: XmlElement, rows: list[tuple[str, ...]]) -> Group:
    """Arguments that never change go into the pattern, and equal ones are given once."""
    *columns, lists = zip(*rows, strict=True)
    changing = list(dict.fromkeys(column for column in columns if len(set(column)) > 1))
    words = iter([f"%{changing.index(c)}" if c in changing else c[0] for c in columns])
    rest = REST if len(set(lists)) > 1 else lists[0]

    def fill(text: str) -> str:
        return text.format(*(next(words) for _ in range(text.count("{}")))).replace(REST, rest)

    filled = XmlElement(
        element.tag, fill(element.text), tuple((k, fill(v)) for k, v in element.fields)
    )
    args = zip(*changing, *([lists] if rest == REST else []), strict=True)
    return Group(filled, [" ".join(row) for row in args])
