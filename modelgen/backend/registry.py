"""Find back ends by their entry points, so that any package can add one."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from modelgen.backend.protocol import Backend, Strength
from modelgen.errors import InputError, SolverError
from modelgen.installed import registered

GROUP = "modelgen.backends"


def backend_names() -> list[str]:
    """The names of all registered back ends."""
    return sorted({entry.name for entry in registered(GROUP)})


def load_backend(name: str, templates: Path | None = None) -> Backend:
    """The back end of that name, with its templates overridden by those in `templates`."""
    for entry in (each for each in registered(GROUP) if each.name == name):
        backend: Backend = entry.load()(templates)
        return backend
    raise InputError(f"there is no back end {name!r}; choose from {', '.join(backend_names())}")


def find_backend(name: str, templates: Path | None = None) -> Backend:
    """The back end with that name or format. `NAME:SOLVER` also chooses its solver."""
    own, _, solver = name.partition(":")
    known = own in backend_names()
    backend = load_backend(own, templates) if known else backend_for_format(own.lower(), templates)
    if not solver:
        return backend
    backend.require()
    solvers, solver = list(backend.solvers()), solver.lower()
    if not solvers:
        raise InputError(f"{backend.name} has only one solver; leave out ':{solver}'")
    if solver.partition(":")[0] not in solvers:
        raise SolverError(
            f"{backend.name} finds no solver {solver!r}; install it, or choose from"
            f" {', '.join(solvers)}"
        )
    return backend if solver == solvers[0] else backend.with_solver(solver)


def other_solvers(backend: Backend) -> list[Backend]:
    """A back end for each installed solver that this one can run in place of its own."""
    return [] if backend.missing() else list(map(backend.with_solver, list(backend.solvers())[1:]))


def backend_for_format(form: str, templates: Path | None = None) -> Backend:
    """The back end that writes `form`, one of the names that `--emit` takes."""
    names = backend_names()
    # Most formats are named after their back end, and then no other needs importing.
    for name in sorted(names, key=lambda name: name != form):
        backend = load_backend(name, templates)
        if form in backend.formats:
            return backend.for_format(form)
    raise InputError(f"there is no format {form!r}; choose from {', '.join(format_names())} or all")


def format_names() -> list[str]:
    """Every name that `--emit` takes, except `all`."""
    return [form for name in backend_names() for form in load_backend(name).formats]


def strongest(strength: Strength, templates: Path | None = None) -> Backend | None:
    """The installed back end that is best at this, if any claims to be good at it."""
    able = []
    for name in backend_names():
        with suppress(ImportError, AttributeError):  # `doctor` reports a broken plug-in.
            backend = load_backend(name, templates)
            if strength in backend.strengths and not backend.missing():
                able.append(backend)
    return max(able, key=lambda backend: backend.strengths[strength], default=None)


def required(strength: Strength, templates: Path | None = None) -> Backend:
    """As `strongest`, where nothing else would do."""
    if (backend := strongest(strength, templates)) is None:
        raise SolverError("a solver that this needs is not installed; run `modelgen doctor`")
    return backend
