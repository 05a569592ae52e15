"""The HTML report: one page with no script, which loads nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from modelgen.backend.render import render
from modelgen.english import counted, listed
from modelgen.ir.model import Ints, Model, Rule
from modelgen.ir.problem import Problem
from modelgen.ir.text import rule_text
from modelgen.report import charts, trust
from modelgen.report.grids import Grid, grids, scope_marks
from modelgen.report.places import Places
from modelgen.report.preferences import strongest
from modelgen.report.sentences import objective_sentence
from modelgen.report.violations import Violation

_HEADINGS = {
    "enforced": "Rules",
    "nearly": "Nearly always true, and not enforced",
    "possible": "Possible, and not enforced",
    "implied": "Implied by the rules",
    "dropped": "Dropped",
}
_DRAWN = 40
"""Rules of each status that get a drawing."""
_CODE = 40_000
"""Characters shown of one emitted file."""


@dataclass(frozen=True)
class Faulty:
    """An invalid example, with its violations marked."""

    name: str
    violations: Sequence[Violation]
    grids: list[Grid]

    @classmethod
    def draw(cls, name: str, places: Places, values: Ints, found: Sequence[Violation]) -> Faulty:
        marks = {cell: "broken" for violation in found for cell in violation.cells}
        return cls(name, found, grids(places, marks, values))


@dataclass(frozen=True)
class Findings:
    """What the page shows beside the model."""

    verdicts: str = ""
    faulty: Sequence[Faulty] = ()
    validation: Sequence[Sequence[str]] = ()
    """A table, header first."""
    remarks: Sequence[str] = ()
    """On the validation."""
    code: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Card:
    rule: Rule
    formula: str
    facts: list[str]
    scope: list[Grid]


def page(model: Model, findings: Findings, templates: Path | None = None) -> str:
    """The whole report."""
    places = Places(Problem(model))
    code = {
        name: text if len(text) <= _CODE else f"{text[:_CODE]}\n… `modelgen export` writes it all."
        for name, text in findings.code.items()
    }
    return render(
        "report/page.html.j2",
        templates,
        **_common(places),
        findings=findings,
        code=code,
        heat_maps=charts.heat_maps(places),
        links=charts.links(places),
        curve=charts.lambda_curve(model),
    )


def fragment(model: Model) -> str:
    """The rules and preferences, for a notebook."""
    return render("report/notebook.html.j2", None, **_common(Places(Problem(model))))


def _common(places: Places) -> dict[str, object]:
    problem = places.problem
    model, sections = problem.model, {}
    for status, heading in _HEADINGS.items():
        if rules := [rule for rule in model.rules if rule.status == status]:
            sections[heading] = [_card(places, r, drawn=k < _DRAWN) for k, r in enumerate(rules)]
    sizes = [counted(problem.cells, "cell"), counted(len(model.enforced), "rule")]
    sizes += [counted(len(model.costs), "cost table")] * bool(model.costs)
    return {
        "title": f"The model of {listed(list(problem.shapes), most=3)}",
        "summary": f"{listed(sizes)}, drawn for {problem.binding.name}.",
        "sections": sections,
        "objective": model.objective and objective_sentence(model),
        "preferences": strongest(model),
        "notes": (*model.notes, *trust.facts(model)),
        "gaps": trust.gaps(model),
    }


def _card(places: Places, rule: Rule, *, drawn: bool) -> _Card:
    formula, facts = rule_text(rule, places.problem.model.labels), _facts(rule)
    if not drawn:
        return _Card(rule, formula, facts, [])
    times, marks = scope_marks(places, rule)
    if times > 1:
        facts.append(f"Applies {times:,} times; each colour shows one.")
    scope = grids(places, marks) if marks else []
    return _Card(rule, formula, facts, scope)


def _facts(rule: Rule) -> list[str]:
    if (evidence := rule.evidence) is None:
        return []
    facts = [f"Holds in {counted(evidence.support, 'distinct example')}."]
    if (chance := evidence.log10_chance) is not None:
        odds = f"{10 ** -max(chance, -6):,.0f}" if chance > -6 else f"10^{-chance:.0f}"
        facts.append("That could well be luck." if chance > -0.3 else f"By luck: 1 in {odds}.")
    if record := trust.record(rule):
        facts.append(f"It {record}.")
    if evidence.exceptions:
        facts.append(f"Broken by {listed(evidence.exceptions, most=8)}.")
    return facts
