"""A MiniZinc model can have variables that no solution shows, and that the others do not settle.

Solutions that differ only in those are one solution, as they are to MiniZinc.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from modelgen.english import listed
from modelgen.errors import InputError
from modelgen.ir.model import Model

_KEY = "hidden"


def with_hidden(model: Model, names: Sequence[str]) -> Model:
    """`model`, with these variable arrays marked."""
    return replace(model, fit={**model.fit, _KEY: list(names)}) if names else model


def hidden(model: Model) -> list[str]:
    """The marked arrays."""
    names, known = model.fit.get(_KEY, []), [variable.name for variable in model.variables]
    if not isinstance(names, list) or not all(name in known for name in names):
        raise InputError(f"the model's `fit.{_KEY}` is damaged; delete it")
    return names


def export_notes(model: Model, formats: Iterable[str]) -> list[str]:
    """A warning, if one of the languages cannot hide what the model does."""
    if not hidden(model) or all(form == "minizinc" for form in formats):
        return []
    return [
        f"The model's own variables may leave {listed(hidden(model))} open, so only in MiniZinc is"
        " the number of solutions sure to be the same."
    ]
