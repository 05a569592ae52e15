"""What the user can say about how the examples are laid out."""

from __future__ import annotations

import re
from dataclasses import dataclass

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
    value: str | None = None
    """The column that holds the values, in a long table."""
    sheet: str | None = None
    """The one sheet of each workbook to read, by name or by number from 1."""
    range: str | None = None
    """The cells to read, such as `A5:AF36`."""
    label: str | None = None
    """The column of flat rows that tells solutions from non-solutions."""
    domain: tuple[int, int] | None = None
    """The lowest and highest value of every variable."""

    def __post_init__(self) -> None:
        if self.layout not in (None, *LAYOUTS):
            raise InputError(f"--layout {self.layout}: choose one of {', '.join(LAYOUTS)}")
        if self.domain is not None:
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
