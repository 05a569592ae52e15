"""Small pieces of English."""

from __future__ import annotations

import re
from collections.abc import Sequence


def plural(noun: str) -> str:
    """More than one `noun`."""
    if noun[-1:].isdigit():
        return f"choices of {noun}"
    if noun.endswith(("ss", "x", "ch", "sh")):
        return f"{noun}es"
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{noun[:-1]}ies"
    return noun if noun.endswith("s") else f"{noun}s"


def singular(noun: str) -> str:
    """One of `noun`, if it is a plural."""
    return re.sub(r"(?<=ss|ch|sh)es$|(?<=x)es$|(?<=..[^sui])s$", "", re.sub("ies$", "y", noun))


def counted(number: int | str, noun: str) -> str:
    """ "1 rule", "2,000 rules", "n rules"."""
    amount = f"{number:,}" if isinstance(number, int) else number
    return f"{amount} {noun if amount == '1' else plural(noun)}"


def listed(items: Sequence[str], joint: str = "and", most: int | None = None) -> str:
    """ "a, b and c"; past `most` items, "a, b and 7 more"."""
    if most is not None and len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)
