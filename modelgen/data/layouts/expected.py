"""The layout of a table that is read for a model, which says what to expect."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from modelgen.data.layouts import margins
from modelgen.data.layouts.grid import FIELDS
from modelgen.data.layouts.keys import Keys, Roles, long_roles, may_have_keys, pairing_roles
from modelgen.data.layouts.long import SOLUTION_COLUMN
from modelgen.data.layouts.roles import columns_like, people_first
from modelgen.data.layouts.rows import gathered
from modelgen.data.layouts.stacks import block_height
from modelgen.data.table import Body
from modelgen.data.words import fold
from modelgen.ir.model import Model
from modelgen.ir.problem import Problem


def column_names(model: Model) -> set[str]:
    """The folded names of the columns in which flat rows hold the variables."""
    return {fold(name) for v in model.variables for name in v.columns or (v.name,)}


def expected_layout(body: Body, model: Model) -> str | Roles:
    """The layout in which a table holds the arrays of a model."""
    names = column_names(model)
    if names & set(map(fold, gathered(body.names))):
        return "rows"
    if model.reading.get("layout") == FIELDS:
        return "grid"
    if all(v.columns or not v.shape for v in model.variables):
        is_one = body.header is None and body.cells.size == len(names) > len(body.columns)
        return "grid" if is_one else "rows"
    rank = len(model.variables[0].shape) if len(model.variables) == 1 else 0
    if roles := _as_in_training(body, model.reading) or _keyed_for(body, rank):
        return roles
    if rank != 2:
        return "rows"
    if body.header is None and (block_height(body) or len(body.rows) == len(body.columns)):
        return "grid"
    sizes = {Problem(model, binding).cells for binding in model.instances}
    whole_rows = len(body.columns) in sizes and body.cells.size not in sizes
    return "rows" if whole_rows and not margins.position_columns(body) else "grid"


def _as_in_training(body: Body, reading: Mapping[str, Any]) -> Roles | None:
    axes = columns_like(body, reading.get("axes", ()), reading.get("columns", ()))
    value = body.find(reading["value"]) if reading.get("value") else None
    if not axes or (value is None) != (reading.get("layout") == "tuples"):
        return None
    return Roles(axes, value, body.find(reading.get("example") or SOLUTION_COLUMN))


def _keyed_for(body: Body, rank: int) -> Roles | None:
    """The roles of the columns, if the body lists the cells of an array of this rank."""
    if not rank or not may_have_keys(body) or body.header is None or margins.position_columns(body):
        return None
    keys = Keys(body)
    gridlike = margins.holds_names(body, 0) or margins.numbered_columns(body)
    roles = pairing_roles(keys) if rank == 3 else None
    roles = roles or people_first(keys, long_roles(keys, sure=rank == 2 and not gridlike))
    return roles if roles and len(roles.axes) == rank else None
