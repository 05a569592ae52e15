"""A model, and everything that can be done with one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from modelgen.api import learning, rules, solvers
from modelgen.api.account import Account, pruning_json
from modelgen.api.checking import Checked, judged
from modelgen.api.examples import of_sources
from modelgen.api.folder import MODEL, Written, write_folder
from modelgen.api.learning import LearnOptions
from modelgen.api.outcome import Outcome, Progress, silent
from modelgen.api.proofs import Counted, Validated
from modelgen.api.solvers import EMBEDDED, Names
from modelgen.data import atomic, bind
from modelgen.data.known import read_known
from modelgen.data.options import ReadOptions
from modelgen.data.read import read
from modelgen.errors import InputError
from modelgen.ir import model as core
from modelgen.ir import modelfile
from modelgen.ir.problem import Problem
from modelgen.parallel import open_executor
from modelgen.query.answers import Effort

if TYPE_CHECKING:
    from modelgen.api.solutions import Solved
    from modelgen.api.suggestions import Suggested
    from modelgen.verify.prune import Pruning


@dataclass(frozen=True, repr=False, eq=False)
class Model(Outcome):
    """An immutable model: each change returns a new one.

    Examples are given as a path (a file or a folder), an array, a dict of arrays or a frame.
    """

    ir: core.Model
    account: Account | None = None
    """From `learn`: how the input was read, and what was proved."""
    pruning: Pruning | None = None
    """From `prune`: what was proved."""

    @classmethod
    def learn(
        cls,
        examples: Any,
        options: LearnOptions | None = None,
        *,
        reading: ReadOptions | None = None,
        output: Path | str | None = None,
        emit: Names = (),
        templates: Path | str | None = None,
        redundant: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Progress = silent,
    ) -> Model:
        """Learn a model, then prune and verify it with the solver of each language in `emit`.

        With `output`, write model.json and those languages' files into that folder.
        """
        forms = solvers.formats(emit, templates)
        backends = solvers.backends(list(forms) or EMBEDDED, templates)
        progress("Reading the examples")
        dataset = read(examples, reading or ReadOptions())
        with open_executor(jobs, scheduler) as executor:
            options = options or LearnOptions()
            model, account = learning.learn(dataset, options, backends, executor, progress)
        if output is not None:
            progress("Writing the model")
            text = modelfile.dumps(model)
            files = solvers.emitted(model, forms, model.instances, redundant=redundant)
            written = write_folder(Path(output), text, {MODEL: {MODEL: text}, **files})
            account = replace(account, written=written)
        return cls(model, account)

    @classmethod
    def load(cls, path: Path | str) -> Model:
        """Open a model.json, the folder that holds one, or an XCSP, .wcsp or .cfn file."""
        file = Path(path, MODEL) if Path(path).is_dir() else Path(path)
        if not file.exists():
            raise InputError(f"{file}: no such file; give the model.json that `learn` wrote")
        return cls(rules.worded(read_known(file)))

    def save(self, path: Path | str) -> Written:
        """Write model.json into a folder, or write the .json file of that name."""
        path, text = Path(path), modelfile.dumps(self.ir)
        if path.suffix.lower() == ".json" and path.name != MODEL:
            atomic.write_file(path, text)
            return Written((path,))
        return write_folder(
            path.parent if path.name == MODEL else path, text, {MODEL: {MODEL: text}}
        )

    @property
    def rules(self) -> tuple[core.Rule, ...]:
        """The enforced rules. `ir.rules` has the possible, implied and dropped ones too."""
        return self.ir.enforced

    def at(
        self,
        instance: Any = None,
        sizes: Mapping[str, int] | None = None,
        *,
        sense: Literal["minimize", "maximize"] | None = None,
        reading: ReadOptions | None = None,
    ) -> Model:
        """The same rules for another instance, other parameter values, or the other direction."""
        model, binding = learning.directed(self.ir, sense), None
        if instance is not None:
            binding = bind.bind_source(model, instance, reading)
        if sizes:
            binding = bind.resize(model, dict(sizes), binding)
        return Model(model if binding is None else replace(model, instances=(binding,)))

    def drop(self, *names: str) -> Model:
        """Stop enforcing these rules. Rules that were implied become merely possible."""
        return Model(rules.switched(self.ir, names, "dropped"))

    def confirm(self, *names: str) -> Model:
        """Enforce these rules, whatever their evidence."""
        return Model(rules.switched(self.ir, names, "enforced"))

    def export(
        self,
        emit: Names,
        output: Path | str,
        *,
        templates: Path | str | None = None,
        redundant: bool = False,
    ) -> Written:
        """Write the model for solvers, one file of each suffix. No solver is needed."""
        if not (forms := solvers.formats(emit, templates)):
            raise InputError("--emit names no format; give one, such as minizinc, or all")
        files = solvers.emitted(self.ir, forms, redundant=redundant)
        return write_folder(Path(output), modelfile.dumps(self.ir), files)

    def to_cpmpy(self) -> tuple[Any, dict[str, Any]]:
        """A live CPMpy model, and its variables by array name."""
        backend: Any = solvers.backends(EMBEDDED)[0]
        model, variables = backend.build(Problem(self.ir))
        return model, variables

    def check(self, *examples: Any, reading: ReadOptions | None = None) -> Checked:
        """Judge each example, with no solver."""
        found = tuple(judged(of_sources(self.ir, examples, reading)))
        if not found:
            raise InputError("there is no example to check; give a file that holds some")
        return Checked(found)

    def solve(
        self,
        given: Any = None,
        *,
        solutions: int = 1,
        unique: bool = False,
        backend: str | None = None,
        time_limit: float = 60,
        reading: ReadOptions | None = None,
    ) -> Solved:
        """Solve, or fill the blanks of each given example, at least cost and within a time each."""
        from modelgen.api.querying import solve

        if solutions < 1:
            raise InputError("--solutions needs a number from 1 up")
        name = backend and solvers.installed(backend).name
        search = {"solutions": solutions, "unique": unique, "backend": name}
        return solve(self.ir, given, reading, effort=Effort(time_limit), **search)

    def suggest(
        self, given: Any, *, time_limit: float = 60, reading: ReadOptions | None = None
    ) -> Suggested:
        """The likeliest feasible value for each cell marked `?`, or else for every blank."""
        from modelgen.api.querying import suggest

        return suggest(self.ir, given, reading, Effort(time_limit))

    def count(
        self, *, backend: str | None = None, limit: int = 1_000_000, time_limit: float = 60
    ) -> Counted:
        """Count the solutions. A solver that enumerates them stops at `limit`."""
        solver = solvers.installed(backend) if backend else solvers.counter(self.ir)
        found = solver.count(Problem(self.ir), limit=limit, seconds=time_limit)
        return Counted(found.solutions, found.exact, solver.name, found.failure)

    def prune(
        self,
        backends: Names = EMBEDDED,
        *,
        time_limit: float = 60,
        seed: int = 0,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Model:
        """Mark the rules that the others imply. A rule that stays undecided is kept."""
        from modelgen.verify.prune import prune

        chosen = [solvers.installed(backend.name) for backend in solvers.backends(backends)]
        with open_executor(jobs, scheduler) as executor:
            pruning = prune(self.ir, chosen, seconds=time_limit, executor=executor, seed=seed)
        return Model(pruning.model, pruning=pruning)

    def validate(
        self,
        *examples: Any,
        backends: Names = "all",
        templates: Path | str | None = None,
        time_limit: float = 10,
        seed: int = 0,
        jobs: int | None = None,
        scheduler: str | None = None,
        reading: ReadOptions | None = None,
    ) -> Validated:
        """Run the model on each back end, and compare them with each other and the evaluator."""
        from modelgen.verify.examples import labelled
        from modelgen.verify.validation import validate

        chosen, cases = (
            solvers.backends(backends, templates),
            labelled(of_sources(self.ir, examples, reading)),
        )
        with open_executor(jobs, scheduler) as executor:
            return Validated(
                validate(self.ir, chosen, cases, seconds=time_limit, seed=seed, executor=executor)
            )

    def report(
        self,
        path: Path | str,
        checked: Checked | None = None,
        validated: Validated | None = None,
        *,
        emit: Names = "minizinc,cpmpy",
        templates: Path | str | None = None,
    ) -> Written:
        """Write one self-contained web page, with these verdicts and this validation table."""
        from modelgen.api.reporting import write_report

        return write_report(Path(path), self.ir, checked, validated, emit, templates)

    def as_json(self) -> dict[str, Any]:
        proved = {"pruning": pruning_json(self.pruning)} if self.pruning else {}
        return rules.model_json(self.ir) | proved

    def lines(self, *, formulas: bool = True) -> Iterator[str]:
        """With `formulas`, each rule's expression stands under its sentence."""
        yield from rules.variable_lines(self.ir)
        yield from rules.model_lines(self.ir, formulas=formulas)
        if self.pruning:
            yield self.pruning.summary

    def _repr_html_(self) -> str:
        from modelgen.report.page import fragment

        return fragment(self.ir)
