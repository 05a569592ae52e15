"""The fast path for arrays that hold only numbers and names, as nearly all large ones do."""

from __future__ import annotations

import re
from functools import lru_cache

import numpy as np

from modelgen.data.zinc.scanner import NAME, unquoted
from modelgen.data.zinc.syntax import Listed, Tree

WORDS: dict[str, Tree] = {"true": True, "false": False, "_": None, "<>": None}

_BODY = re.compile(r"""[^\[\](){}"%/]*+(?=\])""")
_DIGITS = re.compile(r"[-0-9\s,]*+")
_ATOM = re.compile(rf"\s*(?:(-?[0-9]{{1,18}})|(-?[0-9]{{1,18}}\.[0-9]+)|({NAME}|<>))\s*")
_CACHED_ATOMS = 2**16


def plain_array(text: str, start: int) -> tuple[Listed, int] | None:
    """The array whose `[` ends at `start`, and where it ends; or None if it is not plain."""
    body = _BODY.match(text, start)
    if body is None:
        return None
    inside = body[0].strip()
    try:
        found = _rows(inside[1:-1]) if inside[:1] == inside[-1:] == "|" else _list(inside)
    except (ValueError, OverflowError):
        return None
    return found, body.end() + 1


def _list(text: str) -> Listed:
    parts = text.split(",")
    if _DIGITS.fullmatch(text):
        return Listed(np.array(list(map(int, parts)), np.int64), (len(parts),))
    if ":" not in text:
        return Listed(list(map(_atom, parts)), (len(parts),))
    keys, items = zip(*(part.split(":") for part in parts), strict=True)
    return Listed(list(map(_atom, items)), (len(parts),), (list(map(_atom, keys)),))


def _rows(text: str) -> Listed:
    rows = text.split("|")
    columns, keys = [], []
    if rows[0].rstrip().endswith(":"):
        columns = list(map(_atom, rows.pop(0).split(":")[:-1]))
    if rows and ":" in rows[0]:
        heads, tails = zip(*(row.split(":") for row in rows), strict=True)
        keys, rows = list(map(_atom, heads)), list(tails)
    if len({row.count(",") for row in rows}) != 1:
        raise ValueError(text)
    cells = _list(",".join(rows))
    if cells.keys:
        raise ValueError(text)
    shape = len(rows), cells.shape[0] // len(rows)
    return Listed(cells.items, shape, (keys, columns) if keys or columns else ())


@lru_cache(_CACHED_ATOMS)
def _atom(text: str) -> Tree:
    found = _ATOM.fullmatch(text)
    if found is None:
        raise ValueError(text)
    whole, decimal, name = found.groups()
    if name:
        return WORDS.get(name, unquoted(name))
    return int(whole) if whole else float(decimal)
