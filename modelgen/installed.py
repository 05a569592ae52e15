"""What installed packages add to modelgen, by their entry points."""

from __future__ import annotations

import sys
from functools import lru_cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any


def registered(group: str) -> list[EntryPoint]:
    """The entry points of a group, by name."""
    return sorted(_installed(tuple(sys.path)).select(group=group), key=lambda entry: entry.name)


@lru_cache(maxsize=1)
def _installed(_path: tuple[str, ...]) -> Any:
    """To list them reads a file of every package, so it is done once for one search path."""
    return entry_points()
