"""Which back ends can run here."""

from __future__ import annotations

from collections.abc import Sequence

from modelgen.backend.protocol import Backend
from modelgen.backend.registry import required


def available(backends: Sequence[Backend]) -> tuple[list[Backend], list[str]]:
    """The back ends that have their solver, with CP-SAT standing in for the others, and a line
    on each of those others."""
    advice = [(backend, backend.missing()) for backend in backends]
    ready = [backend for backend, missing in advice if not missing]
    notes = [
        f"The {backend.name} files were not run, and CP-SAT checked the model instead: {missing}"
        for backend, missing in advice
        if missing
    ]
    if notes and all("general" not in backend.strengths for backend in ready):
        ready.append(required("general", backends[0].templates))
    return ready, notes
