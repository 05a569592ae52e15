"""Find back ends by their entry points, so that any package can add one."""

from __future__ import annotations

from importlib.metadata import entry_points
from pathlib import Path

from modelgen.backend.protocol import Backend
from modelgen.errors import InputError

GROUP = "modelgen.backends"


def backend_names() -> list[str]:
    """The names of all registered back ends."""
    return sorted(entry_points(group=GROUP).names)


def load_backend(name: str, templates: Path | None = None) -> Backend:
    """The back end of that name, with its templates overridden by those in `templates`."""
    for entry in entry_points(group=GROUP, name=name):
        backend: Backend = entry.load()(templates)
        return backend
    raise InputError(f"there is no back end {name!r}; choose from {', '.join(backend_names())}")
