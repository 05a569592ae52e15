"""Small pieces of English."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

import inflection

_PLURALS = {
    "base": "bases",
    "bonus": "bonuses",
    "cache": "caches",
    "campus": "campuses",
    "drive": "drives",
    "premium": "premiums",
    "quota": "quotas",
    "slice": "slices",
    "stadium": "stadiums",
    "tie": "ties",
}
"""Likely names of axes and variables that `inflection` gets wrong, in one direction or both."""
_SINGULARS = {many: one for one, many in _PLURALS.items()}
_LAST_WORD = re.compile(r"[a-z]{3,}$|[A-Z][a-z]{2,}$")


@cache
def plural(noun: str) -> str:
    """More than one `noun`."""
    if noun[-1:].isdigit():
        return f"choices of {noun}"
    return _listed_form(noun, _PLURALS) or inflection.pluralize(noun)


@cache
def singular(noun: str) -> str:
    """One of `noun`, if it is a plural."""
    if not _LAST_WORD.search(noun):  # Letters and abbreviations, such as `xs` and `GPS`.
        return noun
    return _listed_form(noun, _SINGULARS) or inflection.singularize(noun)


def _listed_form(noun: str, forms: dict[str, str]) -> str | None:
    """The noun with its last word in the wanted form, if that word is listed."""
    last = _LAST_WORD.search(noun)
    word = last[0].lower() if last else ""
    form = word if word in forms.values() else forms.get(word)
    return noun[: len(noun) - len(word) + 1] + form[1:] if form else None


def counted(number: int | str, noun: str) -> str:
    """ "1 rule", "2,000 rules", "n rules"."""
    amount = f"{number:,}" if isinstance(number, int) else number
    return f"{amount} {noun if amount == '1' else plural(noun)}"


def listed(items: Sequence[str], joint: str = "and", most: int | None = None) -> str:
    """ "a, b and c"; past `most` items, "a, b and 7 more"."""
    if most is not None and len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)
