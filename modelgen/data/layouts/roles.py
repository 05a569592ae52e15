"""The roles of the columns, where options or the training files name some of them."""

from __future__ import annotations

from collections.abc import Sequence

from modelgen.data.layouts.body import require_column
from modelgen.data.layouts.keys import Keys, Roles, long_roles, pairing_roles
from modelgen.data.options import ReadOptions
from modelgen.data.table import Body
from modelgen.data.words import fold
from modelgen.errors import InputError


def people_first(keys: Keys, roles: Roles | None) -> Roles | None:
    """The axes as a wide roster has them, whatever the order of the columns."""
    if roles is None:
        return None
    order = sorted(roles.axes, key=lambda k: (keys.dated(k), keys.numeric(k)))
    return roles._replace(axes=tuple(order))


def columns_like(body: Body, axes: Sequence[str], header: Sequence[str]) -> tuple[int, ...] | None:
    """The columns of `axes`. One may have been renamed since `header`, if it kept its place."""
    found = [body.find(name) for name in axes]
    folded = list(map(fold, header))
    if found.count(None) == 1 and len(axes) > 1 and len(header) == len(body.names):
        lost = found.index(None)
        if fold(axes[lost]) in folded:
            column = folded.index(fold(axes[lost]))
            found[lost] = column if fold(body.names[column]) not in folded else None
    columns = tuple(column for column in found if column is not None)
    return columns if len(columns) == len(axes) else None


def named_roles(body: Body, bodies: Sequence[Body], options: ReadOptions) -> Roles:
    """The roles where the user named the axes."""
    likes = (columns_like(body, options.axes, other.names) for other in bodies)
    axes = next(filter(None, likes), None)
    axes = axes or tuple(require_column(body, name, "--axes") for name in options.axes)
    value = None if options.value is None else require_column(body, options.value, "--value")
    if len({*axes, value}) <= len(axes):
        raise InputError("--axes and --value name one column twice; name each column once")
    if not len(body.rows):
        return Roles(axes, value)
    keys = Keys(body)
    rest = [k for k in range(len(body.columns)) if k not in (*axes, value)]
    roles = Roles(axes, value, _example_column(keys, axes, rest))
    if options.layout == "tuples":
        return roles
    if len(axes) > 2 and roles.example is None and (rest or value is not None):
        # Where each value of the first column has dates of its own, it names the examples.
        nested = Roles(axes[1:], value, axes[0])
        roles = nested if keys.density(nested) > 0.98 > keys.density(roles) else roles
    rest = [k for k in rest if k != roles.example]
    if value is not None or not (options.layout == "long" or (rest and keys.density(roles) > 0.5)):
        return roles
    varied = [k for k in rest if keys.sizes[k] > 1] or rest
    if len(varied) != 1:
        names = " or ".join(body.names[k] for k in varied) or "in no other column"
        raise InputError(f"{body.table.place}: the values are {names}; name them with --value")
    return roles._replace(value=varied[0])


def _example_column(keys: Keys, axes: tuple[int, ...], rest: list[int]) -> int | None:
    """The coarsest column that parts rows with the same positions, or with dates of their own."""
    coarse = sorted((k for k in rest if keys.sizes[k] <= keys.rows / 2), key=keys.sizes.__getitem__)
    if not keys.are_key(axes):
        return next((k for k in coarse if keys.are_key([k, *axes])), None)
    dated = (axis for axis in axes if keys.dated(axis))
    owns = 0 in coarse and any(keys.count([0, axis]) == keys.sizes[axis] for axis in dated)
    return 0 if owns else None


def found_roles(body: Body, options: ReadOptions) -> Roles:
    """The roles where the user gave the layout or the value column, but not the axes."""
    place = body.table.place
    if not len(body.rows):
        raise InputError(f"{place}: a header and no rows; add examples")
    keys = Keys(body)
    if options.layout == "tuples":
        roles = pairing_roles(keys) if len(body.columns) > 3 else None
        return roles or Roles(tuple(range(len(body.columns))))
    value = None if options.value is None else require_column(body, options.value, "--value")
    if roles := people_first(keys, long_roles(keys, value, sure=True)):
        return roles
    raise InputError(f"{place}: no columns tell its rows apart; name the positions with --axes")
