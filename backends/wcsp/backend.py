"""Emit a cost function network, and run toulbar2 on it in a child process."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Sequence
from importlib import metadata, util
from pathlib import Path

from modelgen.backend import process
from modelgen.backend.protocol import Backend, Count, Solutions
from modelgen.backend.resident import Resident
from modelgen.ir.problem import Problem
from modelgen.rewrite.costnetwork import CostNetwork, cost_network

from ..instances import files, matrix
from . import printer

_SOLUTION = re.compile(
    r"^(?:\d+ solution\((\d+)\):|New solution: (\d+) .*\n)((?: +\d+)*) *\n", re.MULTILINE
)
_COUNT = re.compile(r"^Number of solutions\s*: (=|>=)\s*(\d+)", re.MULTILINE)
_UNLIMITED = 2**62


class Wcsp(Backend):
    """Tables, knapsacks and all-different; `rewrite.costnetwork` turns all else into those."""

    name = "wcsp"
    formats = ("wcsp", "cfn")

    def __init__(self, templates: Path | None = None) -> None:
        super().__init__(templates)
        self._toulbar2 = Resident("toulbar2", _command)

    def missing(self) -> str | None:
        if util.find_spec("pytoulbar2"):
            return None
        return "install toulbar2 with: pip install pytoulbar2 (Linux and macOS)"

    def version(self) -> str:
        return f"toulbar2 {metadata.version('pytoulbar2')}"

    def emit(self, problems: Sequence[Problem], form: str | None = None) -> dict[str, str]:
        def write(problem: Problem) -> dict[str, str]:
            if form == "cfn":
                return {"cfn": printer.cfn(problem, cost_network(problem), self.templates)}
            return {"wcsp": printer.wcsp(cost_network(problem), self.templates)}

        return files(problems, write)

    def solve(
        self, problem: Problem, *, limit: int = 1, optimise: bool = False, seconds: float = 60
    ) -> Solutions:
        network = cost_network(problem, costs=optimise)
        mode = "optimise" if optimise else "enumerate"
        output, complete, failure = self._run(network, mode, limit, seconds)
        found = _SOLUTION.findall(output)[-1 if optimise else 0 :]
        rows = [list(map(int, indices.split())) for _, _, indices in found]
        if any(len(row) != len(network.sizes) for row in rows):
            return Solutions(matrix(problem, []), False, failure="toulbar2 printed a partial row")
        cost = int(found[0][1]) + printer.offset(network) if optimise and found else None
        return Solutions(matrix(problem, rows) + problem.lower, complete, cost, failure)

    def count(self, problem: Problem, *, limit: int = 1_000_000, seconds: float = 60) -> Count:
        """Count on a tree decomposition. Nothing is enumerated, so `limit` does not apply."""
        network = cost_network(problem, costs=False)
        output, complete, failure = self._run(network, "count", _UNLIMITED, seconds)
        if found := _COUNT.search(output):
            return Count(int(found[2]), complete and found[1] == "=", failure)
        return Count(0, complete, failure)

    def _run(
        self, network: CostNetwork, mode: str, limit: int, seconds: float
    ) -> tuple[str, bool, str]:
        """What toulbar2 printed, whether it ran to its end, and its failure if any."""
        self.require()
        budget = max(math.ceil(min(seconds, 1e6)), 1)
        arguments = ("model.wcsp", len(network.sizes), mode, min(limit, _UNLIMITED), budget)
        done = self._toulbar2.ask(
            list(map(str, arguments)),
            {"model.wcsp": printer.wcsp(network, self.templates)},
            seconds=seconds + process.GRACE,
        )
        failure = done.failure
        ending = re.search(r"^search (complete|stopped)$", done.stdout, re.MULTILINE)
        if not failure and (not ending or re.search(r"(?i)error|EOF", done.stdout)):
            failure = f"toulbar2 gave no answer: {process.reason(done.stdout)}"
            return "", False, failure
        return done.stdout, not failure and bool(ending and ending[1] == "complete"), failure


def _command() -> list[str]:
    return [sys.executable, "-P", str(Path(__file__).with_name("toulbar2.py"))]
