"""What a model's numbers stand for: sets of things, the axes over them, and the types of values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from msgspec import Struct

from modelgen.ir.nodes import ONE, Expr

SetKind: TypeAlias = Literal["number", "name", "date", "weekday", "time"]
Origin: TypeAlias = Literal["inferred", "named", "data"]
Kind: TypeAlias = Literal["quantity", "truth", "code", "member", "set", "time", "date", "text"]
End: TypeAlias = Literal["lower", "upper"]

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


@dataclass(frozen=True)
class Set:
    """The things that an axis runs over, or that a value names: nurses, days, orders.

    A binding lists the members of each instance under the set's `name`. Numbers need no list.
    """

    name: str
    size: Expr
    kind: SetKind = "number"
    first: Expr = ONE
    """For numbers: the user's number for position 0."""
    members: tuple[str, ...] = ()
    """For a list of codes: the members, which are the same in every instance."""
    origin: Origin = "inferred"
    """`named` if the user's files refer to it by this name, and `data` if they also define it."""


class Axis(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One axis of an array, in the user's words."""

    name: str
    """What one position is: "nurse", "day". It is empty where no file has a word for it."""
    ordered: bool = True
    """False where positions are names, which have no neighbours."""
    entity: str = ""
    """The set, if it has another name than the axis, as for home and away teams."""

    @property
    def key(self) -> str:
        """The name of its set."""
        return self.entity or self.name


class Type(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What the integers of an array stand for.

    - `quantity`: the number times `10 ** places`.
    - `truth`: 0 for false and 1 for true.
    - `code`: value k is the array's k-th label.
    - `member`: a member of the set `of`. That is its number, or else its position from 0.
    - `set`: a set of members of `of`. The last axis runs over `of`, and 1 marks those in the set.
    - `time`: minutes after midnight, or with a date, after the start of 2001.
    - `date`: days after the first date of the calendar `of`, or with none, after 1 January 2001.
    - `text`: anything that no rule can use.
    """

    kind: Kind = "quantity"
    of: str = ""
    places: int = 0
    ordered: bool = False
    """Whether the user declared an order on the codes."""
    given_only: tuple[str, ...] = ()
    """Codes that only the user enters."""
    guessed: tuple[End, ...] = ()
    """The ends of a variable's domain that nothing states or shows. They only bound a search."""


QUANTITY = Type()
