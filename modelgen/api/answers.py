"""Solutions and suggestions, in the user's words and in the user's layout."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from modelgen.api.checking import violation_json
from modelgen.api.folder import Written
from modelgen.api.outcome import Outcome
from modelgen.data.options import ReadOptions
from modelgen.data.write import Answer, solutions_text, write_answers
from modelgen.ir import evaluate
from modelgen.ir.model import Bools, Ints
from modelgen.query.answers import Advice, Clash, Completion
from modelgen.report.places import Places
from modelgen.report.violations import Explainer
from modelgen.report.words import counted, listed

_ALTERNATIVES = 3
"""Values shown on the screen after the likeliest."""


@dataclass(frozen=True, eq=False)
class Question:
    """One partial example. With nothing given, its name is empty."""

    name: str
    places: Places
    given: Ints


@dataclass(frozen=True, repr=False, eq=False)
class _Answers(Outcome):
    questions: tuple[Question, ...]
    source: Any
    """The given examples, whose layout `save` keeps."""
    options: ReadOptions | None

    def _save(self, path: Path | str, rows: list[tuple[Ints, Bools]]) -> Written:
        """Write, for each question, its assignments and which of their cells to fill."""
        if not any(filled.any() for _, filled in rows) and self.source is None:
            return Written()
        by_instance: dict[Places, list[tuple[Ints, Bools]]] = {}
        for question, row in zip(self.questions, rows, strict=True):
            by_instance.setdefault(question.places, []).append(row)
        answers = [
            Answer(places.problem, *map(np.concatenate, zip(*each, strict=True)))
            for places, each in by_instance.items()
        ]
        write_answers(Path(path), answers, self.source, options=self.options)
        return Written((Path(path),))


@dataclass(frozen=True, repr=False, eq=False)
class Solved(_Answers):
    """A completion for each given example, or one for the whole problem."""

    completions: tuple[Completion, ...]

    @property
    def ok(self) -> bool:
        return all(len(c.assignments) and c.unique is not False for c in self.completions)

    @property
    def solutions(self) -> list[dict[str, Any]]:
        """Every solution found, as nested lists of values or labels by array name."""
        return [q.places.arrays(row) for q, c in self._each() for row in c.assignments]

    def save(self, path: Path | str) -> Written:
        """Write the solutions in the layout of the given file, or else of the examples."""
        rows = [c.assignments if len(c.assignments) else q.given[None] for q, c in self._each()]
        found = (len(completion.assignments) > 0 for completion in self.completions)
        return self._save(
            path, [(r, np.full(r.shape, f)) for r, f in zip(rows, found, strict=True)]
        )

    def as_json(self) -> dict[str, Any]:
        results = [
            {
                "example": question.name,
                "status": completion.status,
                "solutions": list(map(question.places.arrays, completion.assignments)),
                **_scores(question.places, completion.assignments),
                "unique": completion.unique,
                "clash": completion.clash and _clash_json(question, completion.clash),
                "failure": completion.failure,
            }
            for question, completion in self._each()
        ]
        return {"solved": sum(bool(each["solutions"]) for each in results), "results": results}

    def lines(self, *, brief: bool = False) -> Iterator[str]:
        """With `brief`, only what went wrong and a summary."""
        for question, completion in self._each():
            found, prefix = completion.assignments, f"{question.name}: " * bool(question.name)
            if not len(found):
                yield from _trouble(
                    question, completion.status, completion.clash, completion.failure
                )
                continue
            if not brief or len(self.questions) == 1 or completion.unique is False:
                yield prefix + _verdict(question.places, completion)
            if not brief:
                yield solutions_text(question.places.problem, found).rstrip("\n")
        if len(self.questions) > 1:
            tally = Counter("solved" if len(c.assignments) else c.status for c in self.completions)
            yield ", ".join(f"{number:,} {status}" for status, number in tally.items()) + "."

    def _each(self) -> Iterator[tuple[Question, Completion]]:
        return zip(self.questions, self.completions, strict=True)


@dataclass(frozen=True, repr=False, eq=False)
class Suggested(_Answers):
    """The likeliest feasible values for the cells asked, in each given example."""

    advice: tuple[Advice, ...]

    @property
    def ok(self) -> bool:
        return all(advice.assignment is not None for advice in self.advice)

    @property
    def values(self) -> list[dict[str, int | str]]:
        """For each example, the value suggested for each cell asked. They fit together."""
        return [
            {entry["cell"]: entry["value"] for entry in result["suggestions"]}
            for result in self.as_json()["results"]
        ]

    def save(self, path: Path | str) -> Written:
        """Write the given file again, with the cells asked filled in."""
        rows = []
        for question, advice in zip(self.questions, self.advice, strict=True):
            values = question.given if advice.assignment is None else advice.assignment
            filled = np.zeros((1, len(values)), bool)
            filled[0, [suggestion.cell for suggestion in advice.suggestions]] = True
            rows.append((values[None], filled))
        return self._save(path, rows)

    def as_json(self) -> dict[str, Any]:
        name = cache(Places.cell)
        results = [
            {
                "example": question.name,
                "status": advice.status,
                "suggestions": [
                    {
                        "cell": name(question.places, s.cell),
                        "value": question.places.value(s.cell, int(advice.assignment[s.cell])),
                        "alternatives": [
                            {"value": question.places.value(s.cell, int(v)), "probability": p}
                            for v, p in zip(s.values, s.probabilities, strict=True)
                        ],
                    }
                    for s in advice.suggestions
                    if advice.assignment is not None
                ],
                "clash": advice.clash and _clash_json(question, advice.clash),
            }
            for question, advice in zip(self.questions, self.advice, strict=True)
        ]
        return {"results": results}

    def lines(self, *, brief: bool = False) -> Iterator[str]:
        """With `brief`, only what went wrong and a summary."""
        results = [None] * len(self.advice) if brief else self.as_json()["results"]
        for question, advice, result in zip(self.questions, self.advice, results, strict=True):
            if advice.assignment is None:
                yield from _trouble(question, advice.status, advice.clash)
            elif result:
                yield f"{question.name}:" + " nothing is asked" * (not result["suggestions"])
                yield from map(_suggestion, result["suggestions"])
        if brief:
            yield f"Suggested {counted(sum(len(a.suggestions) for a in self.advice), 'value')}."


def _suggestion(entry: dict[str, Any]) -> str:
    shares = {each["value"]: f"{each['probability']:.0%}" for each in entry["alternatives"]}
    own = shares.pop(entry["value"], "?")
    others = [f"{value} ({share})" for value, share in shares.items()][:_ALTERNATIVES]
    return f"  {entry['cell']}: {entry['value']} ({own})" + f", or {', '.join(others)}" * bool(
        others
    )


def _scores(places: Places, found: Ints) -> dict[str, list[Any]]:
    problem, scores = places.problem, {}
    if problem.model.objective:
        scores["objective"] = evaluate.objective(problem, found).tolist()
    if problem.model.costs:
        scores["cost"] = (
            evaluate.table_cost(problem, found) / 10**problem.model.precision
        ).tolist()
    return scores


def _verdict(places: Places, completion: Completion) -> str:
    found = completion.assignments
    parts = [f"Found {counted(len(found), 'solution')}"]
    parts += [f"{name} {scores[0]}" for name, scores in _scores(places, found[:1]).items()]
    if places.problem.optimises:
        proved = completion.status == "optimal"
        parts.append("proved optimal" if proved else "not proved optimal (raise --time-limit)")
    if completion.unique is not None:
        parts.append("the only one" if completion.unique else "but it is not the only one")
    return ", ".join(parts) + "."


def _clash_json(question: Question, clash: Clash) -> dict[str, Any]:
    places, problem = question.places, question.places.problem
    return {
        "rules": [violation_json(Explainer(places, b.rule).at(b.number)) for b in clash.rules],
        "tables": [places.cells(problem.scope(problem.model.costs[k])) for k in clash.tables],
        "cells": [
            {"cell": places.cell(cell), "value": places.value(cell, int(question.given[cell]))}
            for cell in clash.cells
        ],
        "minimal": clash.minimal,
    }


def _trouble(
    question: Question, status: str, clash: Clash | None, failure: str = ""
) -> Iterator[str]:
    prefix = f"{question.name}: " * bool(question.name)
    if status != "impossible":
        why = failure or "no solution was found in time; raise --time-limit"
        yield f"{prefix}Undecided: {why}."
        return
    yield f"{prefix}There is no solution." + " These cannot hold together:" * bool(clash)
    if clash:
        parts = _clash_json(question, clash)
        where: dict[str, list[str]] = {}
        for rule in parts["rules"]:
            where.setdefault(rule["sentence"], []).append(rule["where"])
        yield from (f"  {words} ({'; '.join(spots)})" for words, spots in where.items())
        if parts["tables"]:
            yield f"  the forbidden combinations of {listed(parts['tables'], most=20)}"
        yield from (f"  {cell['cell']} is {cell['value']}" for cell in parts["cells"])
        if not clash.minimal:
            yield "  (time ran out before this list was cut to a minimum)"
