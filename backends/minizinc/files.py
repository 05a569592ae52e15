"""The parts of a MiniZinc model and of its data files, for their templates."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from modelgen.backend.listing import Listing
from modelgen.backend.names import comment, file_stems
from modelgen.backend.printer import WIDTH, wrap
from modelgen.backend.render import render
from modelgen.errors import LimitError
from modelgen.ir.build import minus, plus
from modelgen.ir.model import Ints, Model, Parameter, Rule, Variable
from modelgen.ir.nodes import (
    ONE,
    ZERO,
    Call,
    Const,
    Each,
    Expr,
    Generator,
    Index,
    Loop,
    Op,
    Ref,
    children,
    is_boolean,
    walk,
)
from modelgen.ir.problem import Problem

from .cardinality import Cardinality, cardinality
from .language import LARGEST, MOST_AXES
from .printer import ZincPrinter

_STEP = "  "


def _line(text: str, indent: str = "") -> str:
    return wrap(text, indent, _STEP, r" (?=\| |where |/\\ |\\/ |-> )")


def _counts(model: Model) -> bool:
    """Whether a rule counts the cells that pass a test."""
    return any(
        isinstance(node, Call) and node.function == "sum" and is_boolean(vector.body)
        for rule in model.rules
        for node in walk(rule.expr)
        for vector in children(node)
        if isinstance(vector, Each)
    )


class Files(ZincPrinter):
    """With `restarts`, the solve item asks for a search that finds one solution far sooner.
    Exports leave it out: it never finishes listing all solutions, and Chuffed refuses it."""

    def __init__(self, problems: Sequence[Problem], *, restarts: bool = False) -> None:
        super().__init__(Listing(problems, "Gecode", LARGEST))
        self.restarts = restarts and all(p.cells for p in problems)

    def write(self, templates: Path | None) -> dict[str, str]:
        """model.mzn, model.dzn for the last instance, and one for each if there are several."""
        problems = self.listing.problems
        files = {"model.mzn": render("minizinc/model.mzn.j2", templates, **self._parts())}
        data = [render("minizinc/data.dzn.j2", templates, **self._data(p)) for p in problems]
        files["model.dzn"] = data[-1]
        if len(problems) > 1:
            stems = file_stems(problem.binding.name for problem in problems)
            files |= {f"{stem}.dzn": text for stem, text in zip(stems, data, strict=True)}
        return files

    def flat_output(self, templates: Path | None) -> str:
        """An output item that prints each solution as our flat assignment, on one line."""
        arrays = [
            {
                "name": self.ids[v.name],
                "rank": len(v.shape),
                "coded": v.name in self.enums.variables,
            }
            for v in self.listing.model.variables
        ]
        optimises = self.listing.model.objective is not None
        return render(
            "minizinc/output.mzn.j2",
            templates,
            arrays=arrays,
            cell=self.fresh("cell"),
            optimises=optimises,
        )

    def _parts(self) -> dict[str, object]:
        model = self.listing.model
        variables = [_line(self._variable(variable)) for variable in model.variables]
        parameters = [(p, _line(self._parameter(p))) for p in model.parameters]
        limits = [self._rule(rule) for v in model.variables for rule in self._limits(v)]
        rules = [{"comment": c, "code": self._rule(rule)} for c, rule in self.listing.rules]
        goal = model.objective
        aim = f"{goal.sense} {self.integer(goal.expr)}" if goal else "satisfy"
        plain = not goal and len(model.variables) == 1 and bool(model.variables[0].shape)
        # Gecode tries the lowest value first, which leaves a roster all "off" until it is too late.
        counts = plain and all(p.cells for p in self.listing.problems) and _counts(model)
        search = self._search(restarts=self.restarts) if self.restarts or counts else ""
        sets = [
            f"set of int: {name} = {self.span(ZERO, minus(extent, 1))};"
            for (_, extent), name in list(self.sets.declared.items())
        ]
        enums = (f"enum {e.name} = {{{', '.join(e.members)}}};" for e in self.enums.declared)
        return {
            "includes": sorted(self.includes),
            "scalars": [line for p, line in parameters if not p.shape],
            "sets": sets,
            "enums": list(map(_line, enums)),
            "arrays": [line for p, line in parameters if p.shape],
            "variables": variables,
            "limits": limits,
            "rules": rules,
            "solve": _line(f"solve {search}{aim};"),
            "helpers": self.helpers,
        }

    def _search(self, *, restarts: bool) -> str:
        variables = self.listing.model.variables
        scalars = ", ".join(self.ids[v.name] for v in variables if not v.shape)
        lists = [f"[{scalars}]"] if scalars else []
        lists += [f"array1d({self.ids[v.name]})" for v in variables if v.shape]
        if len(self.enums.declared) > 1:
            # `++` refuses lists of two enums, and `+ 0` makes integers of them.
            cell = self.fresh("cell")
            lists = [f"[{cell} + 0 | {cell} in {each}]" for each in lists]
        cells = " ++ ".join(lists)
        values = "indomain_random) :: restart_luby(250)" if restarts else "indomain_max)"
        return f":: int_search({cells}, dom_w_deg, {values} "

    def _array_of(self, name: str, shape: tuple[Expr, ...]) -> str:
        if len(shape) > MOST_AXES:
            raise LimitError(
                f"{name!r} has {len(shape)} axes, and MiniZinc allows {MOST_AXES};"
                " use another back end"
            )
        axes = [self._axis(name, axis, extent) for axis, extent in enumerate(shape)]
        return f"array[{', '.join(axes)}] of " if axes else ""

    def _axis(self, name: str, axis: int, extent: Expr) -> str:
        if name in self.enums.columns:
            return self.span(ONE, extent)
        if enum := self.enums.axes.get((name, axis)):
            return enum.name
        return self.sets.of_axis(name, axis, extent) or self.span(ZERO, minus(extent, 1))

    def _parameter(self, parameter: Parameter) -> str:
        value = "" if parameter.formula is None else f" = {self.integer(parameter.formula)}"
        kind = self._array_of(parameter.name, parameter.shape)
        return f"{kind}int: {self.ids[parameter.name]}{value};"

    def _variable(self, variable: Variable) -> str:
        ends = [
            f"{extreme}({self.show(limit)})"
            if self.listing.per_cell(limit)
            else self.integer(limit)
            for extreme, limit in (("min", variable.lower), ("max", variable.upper))
        ]
        kind, domain = self._array_of(variable.name, variable.shape), "..".join(ends)
        if variable.lower == ZERO and not isinstance(variable.upper, Const):
            domain = self.sets.of_size(plus(variable.upper, 1)) or domain
        if enum := self.enums.variables.get(variable.name):
            domain = enum.name
        elif self._limits(variable) and not self.listing.has_cells(variable):
            domain = f"{-LARGEST}..{LARGEST}"
        return f"{kind}var {domain}: {self.ids[variable.name]};"

    def _limits(self, variable: Variable) -> list[Rule]:
        """Domains that differ from cell to cell, as a rule."""
        per_cell = self.listing.per_cell
        if not (per_cell(variable.lower) or per_cell(variable.upper)):
            return []
        loops = tuple(Loop(f"i{k}", ZERO, extent) for k, extent in enumerate(variable.shape, 1))
        place = tuple(Index(loop.name) for loop in loops)
        low, high = (
            Ref(limit.name, place) if isinstance(limit, Ref) and per_cell(limit) else limit
            for limit in (variable.lower, variable.upper)
        )
        cell = Ref(variable.name, place)
        return [Rule(Op("and", (Op("ge", (cell, low)), Op("le", (cell, high)))), Generator(loops))]

    def _rule(self, rule: Rule) -> str:
        counting = cardinality(self.listing, rule)
        with self.loops(counting.over if counting else rule.over, rule.expr) as head:
            body = self._cardinality(counting) if counting else self.phrase(rule.expr, root=True)[0]
        if not head:
            return _line(f"constraint {body};")
        if len(line := f"constraint forall({head})({body});") <= WIDTH:
            return line
        return f"constraint forall({head})(\n{_line(body, _STEP)}\n);"

    def _cardinality(self, found: Cardinality) -> str:
        enum = self.enums.of_variable(found.cells.body)
        typed = isinstance(found.values.body, Index)
        shared = (
            enum if typed and self.enums.loops.get(found.values.over.loops[0]) == enum else None
        )
        lists = self._vector(found.cells, shared, whole=True), self._vector(found.values, shared)
        self.includes.add("global_cardinality")
        return f"global_cardinality({', '.join(lists)}, {self._vector(found.counts)})"

    def _data(self, problem: Problem) -> dict[str, object]:
        given = (p.name for p in self.listing.model.parameters if p.formula is None)
        positions = problem.binding.labels.items()
        return {
            "instance": comment(problem.binding.name),
            "axes": [
                comment(f"{axis}: " + ", ".join(f"{k}={label}" for k, label in enumerate(labels)))
                for axis, labels in positions
                if list(labels) != [str(k + 1) for k in range(len(labels))]
            ],
            "assignments": [self._assignment(name, problem.values[name]) for name in given],
        }

    def _assignment(self, name: str, value: Ints) -> str:
        start = f"{self.ids[name]} = "
        if not value.ndim:
            return f"{start}{value};"
        rows: list[list[Any]] = value.reshape(-1, value.shape[-1]).tolist() if value.size else []
        if columns := self.enums.columns.get(name):
            rows = [
                [e.members[code] if e else code for e, code in zip(columns, row, strict=True)]
                for row in rows
            ]
        lines = [", ".join(map(str, row)) for row in rows]
        relation = name in self.enums.columns
        if relation and rows:
            return start + "[|\n" + " |\n".join(_STEP + line for line in lines) + " |];"
        axes = [
            enum.name
            if (enum := self.enums.axes.get((name, k)))
            else f"{+relation}..{n - 1 + relation}"
            for k, n in enumerate(value.shape)
        ]
        head = f"{start}array{value.ndim}d({', '.join(axes)}, ["
        if len(lines) <= 1:
            return _line(f"{head}{''.join(lines)}]);")
        return head + "\n" + ",\n".join(_STEP + line for line in lines) + "\n]);"
