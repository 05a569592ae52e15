"""What the user can say about how the examples are laid out."""

from __future__ import annotations

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from modelgen import limits
from modelgen.errors import InputError

LAYOUTS = ("rows", "grid", "long", "tuples")


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the command-line option of the same name. All are found if left out."""

    layout: str | None = None
    """One of `LAYOUTS`: an example a row, a grid a sheet, a long table, or true tuples."""
    axes: tuple[str, ...] = ()
    """The columns that hold the positions, in a long table or a list of tuples."""
    value: str | Sequence[str] | None = None
    """The column or the columns that hold the values, in a long table."""
    sheet: str | None = None
    """The one sheet of each workbook to read, by name or by number from 1."""
    range: str | None = None
    """The cells to read, such as `A5:AF36`."""
    label: str | None = None
    """The column of flat rows that tells solutions from non-solutions."""
    domain: tuple[int, int] | None = None
    """The lowest and highest value of every variable."""
    decide: Sequence[str] = ()
    """The columns that are decisions. The others are input data."""
    given_only: Sequence[str] = ()
    """Codes that only the user enters, such as leave."""
    data: Sequence[Any] = ()
    """Side tables and files of parameters, which are joined by name."""
    non_solutions: Sequence[Any] = ()
    """Examples that are not valid."""
    declare: Any = None
    """A .mzn file that declares the parameters and variables."""
    header: int | None = None
    """The number of header rows."""
    encoding: str | None = None
    """The encoding of text files that are not Unicode, such as `cp1252`."""

    @property
    def values(self) -> tuple[str, ...]:
        """`value`, as a list."""
        return (self.value,) if isinstance(self.value, str) else tuple(self.value or ())

    def __post_init__(self) -> None:
        for name in ("axes", "decide", "given_only", "data", "non_solutions"):
            # One item needs no list around it.
            given = getattr(self, name)
            items = tuple(given) if isinstance(given, list | tuple) else (given,)
            object.__setattr__(self, name, () if given is None else items)
        for name in ("axes", "values", "decide", "given_only"):
            if not all(isinstance(word, str) for word in getattr(self, name)):
                raise InputError(f"{name} takes names; give them as texts")
        if self.decide and (self.layout == "rows" or self.label):
            raise InputError("--decide needs a table with a row for each thing; leave it out")
        if self.header is not None and not (isinstance(self.header, int) and self.header >= 0):
            raise InputError("--header needs a number of rows from 0 up")
        try:
            b"-".decode(codecs.lookup(self.encoding or "utf-8").name, "ignore")
        except (LookupError, TypeError):
            raise InputError(f"--encoding {self.encoding}: unknown; try cp1252") from None
        if self.layout not in (None, *LAYOUTS):
            raise InputError(f"--layout {self.layout}: choose one of {', '.join(LAYOUTS)}")
        if self.domain is not None:
            ends = self.domain if isinstance(self.domain, list | tuple) else ()
            if len(ends) != 2 or not all(hasattr(end, "__index__") for end in ends):
                raise InputError("domain takes two whole numbers, as in (1, 9)")
            low, high = self.domain
            if low > high:
                raise InputError(f"--domain {low}..{high} is empty; put the lowest value first")
            limits.require(high - low + 1, limits.DOMAIN, "values in --domain")
            limits.require(max(-low, high), limits.MAGNITUDE, "--domain")


def parse_domain(text: str) -> tuple[int, int]:
    """The limits in `LO..HI`."""
    match = re.fullmatch(r"\s*([-+]?\d{1,30})\s*\.\.\s*([-+]?\d{1,30})\s*", text)
    if not match:
        raise InputError(f"--domain {text}: write two whole numbers, as in 1..9")
    return int(match[1]), int(match[2])
