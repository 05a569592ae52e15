"""Emit DIMACS, and solve the emitted text through PySAT."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata, util
from typing import Any

from modelgen.backend.cadical import cadical, satisfiable
from modelgen.backend.protocol import Backend, Solutions, Verdict
from modelgen.ir.evaluate import in_domain
from modelgen.ir.model import Ints, Rule
from modelgen.ir.problem import Problem
from modelgen.parallel import Deadline

from ..instances import files, matrix
from .maxsat import cheapest
from .printer import Dimacs, Entry, read_map


class _UnreadableError(Exception):
    """Emitted text that is not the DIMACS of this problem, as a user's template can give."""


class Cnf(Backend):
    """Clauses only: `rewrite.lower` gives a network, and `encoder` its clauses."""

    name = "cnf"
    formats = ("cnf",)

    def missing(self) -> str | None:
        return None if util.find_spec("pysolvers") else "install PySAT with: pip install python-sat"

    def version(self) -> str:
        return f"CaDiCaL 1.9.5 (PySAT {metadata.version('python-sat')})"

    def emit(self, problems: Sequence[Problem], form: str | None = None) -> dict[str, str]:
        """The hard clauses as .cnf and, if the model has costs or an objective, also a .wcnf."""

        def write(problem: Problem) -> dict[str, str]:
            dimacs = Dimacs(problem, self.templates)
            texts = {"cnf": dimacs.hard()}
            return texts | {"wcnf": dimacs.weighted()} if problem.optimises else texts

        return files(problems, write)

    def solve(
        self, problem: Problem, *, limit: int = 1, optimise: bool = False, seconds: float = 60
    ) -> Solutions:
        dimacs, deadline = Dimacs(problem, self.templates), Deadline(seconds)
        try:
            found = self._enumerate(dimacs, 1 if optimise else limit, deadline)
            if optimise and len(found.assignments):
                return _optimum(dimacs, deadline) or Solutions(found.assignments, False)
        except _UnreadableError as error:
            return Solutions(matrix(problem, []), False, failure=str(error))
        return found

    def verify(self, problem: Problem, assignments: Ints, *, seconds: float = 60) -> list[Verdict]:
        verdicts: list[Verdict] = [None] * len(assignments)
        inside = in_domain(problem, assignments)
        try:
            with self._open(Dimacs(problem, self.templates)) as (solver, entries):
                deadline = Deadline(seconds)
                literals = [dict(enumerate(entry.literals, entry.lowest)) for entry in entries]
                for number, row in enumerate(assignments.tolist()):
                    assumed = [of.get(value, 0) for of, value in zip(literals, row, strict=True)]
                    if not inside[number].all() or 0 in assumed:
                        verdicts[number] = False
                    elif not deadline.passed():
                        verdicts[number] = satisfiable(solver, assumed, deadline)
        except _UnreadableError:
            pass
        return verdicts

    def implies(self, problem: Problem, rule: Rule, *, seconds: float = 1) -> Verdict:
        rules = (*problem.model.enforced, rule)
        return self._prune(problem, rules, [len(rules) - 1], seconds)[0]

    def prune(self, problem: Problem, order: Sequence[int], *, seconds: float = 1) -> list[Verdict]:
        return self._prune(problem, problem.model.enforced, order, seconds)

    def _prune(
        self, problem: Problem, rules: Sequence[Rule], order: Sequence[int], seconds: float
    ) -> list[Verdict]:
        from .pruner import prune

        self.require()
        return prune(problem, rules, order, seconds)

    def _enumerate(self, dimacs: Dimacs, limit: int, deadline: Deadline) -> Solutions:
        rows: list[list[int]] = []
        answer: Verdict = True
        with self._open(dimacs) as (solver, entries):
            while len(rows) < limit and (answer := satisfiable(solver, [], deadline)):
                chosen = _choices(entries, solver.get_model())
                rows.append([value for value, _ in chosen])
                solver.add_clause([-literal for _, literal in chosen])
                if deadline.passed():
                    break
        return Solutions(matrix(dimacs.problem, rows), answer is False)

    @contextmanager
    def _open(self, dimacs: Dimacs) -> Iterator[tuple[Any, list[Entry]]]:
        self.require()
        text = dimacs.hard()
        with _reading():
            lines = (line.split() for line in text.splitlines() if line and line[0] not in "cp")
            clauses = [list(map(int, words[:-1])) for words in lines]
            entries = _entries(dimacs.problem, text)
        with cadical(clauses) as solver:
            yield solver, entries


def _optimum(dimacs: Dimacs, deadline: Deadline) -> Solutions | None:
    from pysat.formula import WCNF

    text = dimacs.weighted()
    with _reading():
        weighted, entries = WCNF(from_string=text), _entries(dimacs.problem, text)
        (offset,) = map(int, re.findall(r"^c offset (\S+)$", text, re.MULTILINE))
    if (best := cheapest(weighted, deadline)) is None:
        return None
    row = [value for value, _ in _choices(entries, best[0])]
    return Solutions(matrix(dimacs.problem, [row]), True, best[1] + offset)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (ValueError, IndexError, AssertionError) as error:
        raise _UnreadableError(
            f"the DIMACS file is malformed ({error}); check its template"
        ) from None


def _entries(problem: Problem, text: str) -> list[Entry]:
    if len(entries := read_map(text)) != problem.cells:
        raise ValueError(f"it maps {len(entries)} variables, not {problem.cells}")
    return entries


def _choices(entries: list[Entry], model: list[int]) -> list[tuple[int, int]]:
    """The value of each cell in a solution, with its literal."""
    true, chosen = set(model), []
    for name, lowest, literals in entries:
        taken = [pair for pair in enumerate(literals, lowest) if pair[1] in true]
        if len(taken) != 1:
            raise _UnreadableError(
                f"a solution gives {name} {len(taken)} values; check the template"
            )
        chosen += taken
    return chosen
