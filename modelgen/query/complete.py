"""Complete partial examples at least cost, with one solver for all of them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from modelgen.data.examples import Examples
from modelgen.errors import InputError
from modelgen.ir.problem import Problem
from modelgen.query.answers import Completion, Effort
from modelgen.query.choice import open_session
from modelgen.query.clash import Explainer
from modelgen.query.given import Given, refined
from modelgen.query.readings import unique_reading
from modelgen.query.session import Query

_EFFORT = Effort()


def complete(
    problem: Problem,
    given: Examples | None = None,
    *,
    solutions: int = 1,
    unique: bool = False,
    explain: bool = True,
    backend: str | None = None,
    effort: Effort = _EFFORT,
) -> list[Completion]:
    """The cheapest `solutions` of each example or, with none given, of the problem.

    Probabilities cost `-log p`. With `unique`, uncertain cells take the cheapest reading that
    leaves one completion under the hard constraints. With `explain`, an impossible example
    comes with its clash.
    """
    if solutions < 1:
        raise InputError(f"{solutions} solutions were asked for; ask for 1 or more")
    examples = Examples(np.zeros((1, 0), np.int64)) if given is None else given
    if examples.probabilities is not None:
        problem = refined(problem)
    rows, nothing = Given(problem, examples), np.zeros((0, problem.cells), np.int64)
    strays = {row: clash for row in range(len(rows)) if (clash := rows.stray(row))}
    queries = {row: rows.query(row) for row in range(len(rows)) if row not in strays}
    results = {row: Completion("impossible", nothing, clash=c) for row, c in strays.items()}

    with open_session(problem, backend, costs=False) as judge:
        for row, query in queries.items() if unique else ():
            if found := unique_reading(judge, query, effort):
                results[row] = found
        rest = {row: query for row, query in queries.items() if row not in results}
        costs = problem.optimises or any(query.doubts for query in rest.values())
        with open_session(problem, backend, costs=costs, varied=True) as session:
            results.update(
                zip(rest, session.solve([*rest.values()], solutions, effort), strict=True)
            )
        for row, query in rest.items() if unique else ():
            if len((found := results[row]).assignments):
                indices = (found.assignments[0] - problem.lower).tolist()
                read = Query({cell: indices[cell] for cell in (*query.fixed, *query.doubts)})
                (check,) = judge.solve([read], 2, effort)
                alone = len(check.assignments) == 1
                decided = check.status == "optimal"
                results[row] = replace(found, unique=alone if decided else None)

    with Explainer(problem) as explainer:
        for row, query in rest.items():
            if explain and results[row].status == "impossible":
                results[row] = replace(results[row], clash=explainer.clash(query, effort))
    return [results[row] for row in range(len(rows))]
