"""Gather what the HTML report shows, and write it."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice
from pathlib import Path

from modelgen.api import solvers
from modelgen.api.checking import Checked
from modelgen.api.folder import Written, write_named
from modelgen.api.goal import posed
from modelgen.api.proofs import Validated
from modelgen.errors import InputError
from modelgen.ir.model import Model
from modelgen.report.page import Faulty, Findings, page

_DRAWN = 20
"""Invalid examples that the page shows."""


def write_report(
    path: Path,
    model: Model,
    checked: Checked | None,
    validated: Validated | None,
    emit: solvers.Names,
    templates: Path | str | None,
) -> Written:
    """Write the page for a model, its verdicts and its validation."""
    if path.is_dir():
        path /= "report.html"
    # In `show MODEL --html draft.csv` the examples would be taken for the page.
    if path.is_file() and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} is not a web page, and would be lost; name a .html file")
    findings = Findings(code=_code(model, emit, templates))
    if checked is not None:
        faulty = (
            Faulty.draw(batch.name(k), batch.places, batch.examples.values[k], found)
            for batch in checked.batches
            for k, found in batch.faults.items()
        )
        more = f" The first {_DRAWN} are shown." * (checked.valid.count(False) > _DRAWN)
        findings = replace(
            findings, verdicts=checked.tally + more, faulty=[*islice(faulty, _DRAWN)]
        )
    if validated is not None:
        findings = replace(findings, validation=validated.table, remarks=list(validated.remarks()))
    text = page(model, findings, None if templates is None else Path(templates))
    return write_named({path: text})


def _code(model: Model, emit: solvers.Names, templates: Path | str | None) -> dict[str, str]:
    code: dict[str, str] = {}
    for form, backend in solvers.formats(emit, templates).items():
        try:
            code |= solvers.emitted(posed(model), {form: backend})[form]
        except InputError as error:
            code[form] = f"Not written: {error}"
    return code
