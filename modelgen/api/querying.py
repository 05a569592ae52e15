"""Put partial examples to a model."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from modelgen.api.answers import Question
from modelgen.api.checking import judged
from modelgen.api.solutions import Solved
from modelgen.api.suggestions import Suggested
from modelgen.data.align import read_for
from modelgen.data.examples import Examples
from modelgen.data.options import ReadOptions
from modelgen.errors import InputError
from modelgen.ir.model import Model
from modelgen.ir.problem import Problem
from modelgen.query.answers import Effort
from modelgen.report.places import Places

Reply = TypeVar("Reply")


def solve(model: Model, given: Any, options: ReadOptions | None, **search: Any) -> Solved:
    """Complete each given example or, with none, solve the default instance."""
    from modelgen.query.complete import complete

    if given is None:
        problem = Problem(model)
        question = Question("", Places(problem), problem.lower)
        return Solved((question,), None, options, tuple(complete(problem, **search)))
    questions, completions = _ask(model, given, options, lambda p, e: complete(p, e, **search))
    return Solved(questions, given, options, completions)


def suggest(model: Model, given: Any, options: ReadOptions | None, effort: Effort) -> Suggested:
    """Advise on the cells asked in each given example."""
    from modelgen.query.suggest import suggest

    questions, advice = _ask(model, given, options, lambda p, e: suggest(p, e, effort=effort))
    return Suggested(questions, given, options, advice)


def _ask(
    model: Model,
    given: Any,
    options: ReadOptions | None,
    reply: Callable[[Problem, Examples], list[Reply]],
) -> tuple[tuple[Question, ...], tuple[Reply, ...]]:
    questions: list[Question] = []
    replies: list[Reply] = []
    for batch in judged(read_for(model, given, partial=True, options=options)):
        rows = enumerate(batch.examples.values)
        questions += [Question(batch.name(number), batch.places, row) for number, row in rows]
        replies += reply(batch.places.problem, batch.examples)
    if not questions:
        raise InputError("--given holds no example; give at least one, with blanks to fill")
    return tuple(questions), tuple(replies)
