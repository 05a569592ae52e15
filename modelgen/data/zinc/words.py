"""How MiniZinc writes one name."""

from __future__ import annotations

import re

_KEYWORDS = """
    ann annotation any array bool case constraint default diff div else elseif endif enum false
    float function if in include infinity int intersect let list maximize minimize mod not of op
    opt output par predicate record satisfy set solve string subset superset symdiff test then
    true tuple type union var variant_record where xor
"""
KEYWORDS = frozenset(_KEYWORDS.split())

_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


def quoted(name: str) -> str:
    """`name` as an identifier: in quotes, unless it needs none."""
    return name if _PLAIN.fullmatch(name) and name not in KEYWORDS else f"'{name}'"


def constructed(constructor: str, argument: int | str) -> str:
    """The member that an enum's constructor makes of a number or of another member."""
    made = isinstance(argument, int) or argument.endswith(")")
    return f"{quoted(constructor)}({argument if made else quoted(str(argument))})"


def anonymous(enum: str, number: int) -> str:
    """The member of an anonymous enum at this position, from 1."""
    return f"to_enum({quoted(enum)},{number})"
