"""The parts of a MiniZinc model and of its data files, for their templates."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import get_args

from modelgen.backend.names import comment, file_stems
from modelgen.backend.render import render
from modelgen.data.zinc.scanner import Scanner
from modelgen.ir.model import Rule, Variable
from modelgen.ir.nodes import ONE, ZERO, Expr, Loop
from modelgen.ir.problem import Problem

from ..layout import WIDTH, Layout, wrap, wrap_enclosed
from .cardinality import Cardinality, cardinality
from .declarations import Declaration, Declarations, Section
from .domains import allowed_values
from .printer import ZincPrinter
from .search import Purpose, search

_LAYOUT = Layout("  ", r" (?=\| |where |/\\ |\\/ |-> )", ("->", "\\/", "/\\"))


def _line(text: str) -> str:
    return wrap(text, "", _LAYOUT)


class Files:
    def __init__(self, problems: Sequence[Problem], purpose: Purpose = "export") -> None:
        self.printer = printer = ZincPrinter(problems)
        self.listing, self.declarations = printer.listing, Declarations(printer)
        model = self.listing.model
        domains: dict[str, tuple[Expr, ...]] = {}
        rules = []
        for remark, rule in self.listing.rules:
            found = allowed_values(self.listing, rule)
            if found and found[0] not in domains and found[0] not in printer.scales.truths:
                domains[found[0]] = found[1]
            else:
                rules.append({"comment": remark, "code": self._rule(rule)})
        printer.context = ()
        goal = model.objective
        aim = f"{goal.sense} {printer.integer(goal.expr)}" if goal else "satisfy"
        declared = list(self.declarations.of_data())
        for variable in model.variables:
            declared += self.declarations.of_variable(variable, domains.get(variable.name, ()))
        limits = list(map(self._rule, self.declarations.limits))
        searching = search(printer, purpose)
        code = [
            *limits,
            *(rule["code"] for rule in rules),
            aim,
            str((searching or {}).get("cells")),
        ]
        self.declared, words = _in_use(declared, code)
        last = self.listing.problems[-1]
        self.parts: dict[str, object] = {
            section: [_line(each.code) for each in self.declared if each.section == section]
            for section in get_args(Section)
        }
        self.parts |= {
            "includes": sorted(printer.includes),
            "checks": [_line(each.check) for each in self.declared if each.check],
            "limits": limits,
            "rules": rules,
            "search": searching,
            "goal": _line(f"solve {aim};").removeprefix("solve "),
            "constants": self._assignments(last, constant=True),
            "helpers": printer.helpers | (words & {"ordinal"}),
        }

    def write(self, templates: Path | None) -> dict[str, str]:
        """model.mzn, model.dzn for the last instance, and one for each if there are several."""
        problems = self.listing.problems
        files = {"model.mzn": render("minizinc/model.mzn.j2", templates, **self.parts)}
        data = [render("minizinc/data.dzn.j2", templates, **self._data(p)) for p in problems]
        files["model.dzn"] = data[-1]
        if len(problems) > 1:
            stems = file_stems(problem.binding.name for problem in problems)
            files |= {f"{stem}.dzn": text for stem, text in zip(stems, data, strict=True)}
        return files

    def flat_output(self, templates: Path | None) -> str:
        """An output item that prints each solution as our flat assignment, on one line."""
        model, inside = self.listing.model, self.printer.inside
        with inside(Loop("cell", ZERO, ONE)) as cell, inside(Loop("member", ZERO, ONE)) as member:
            arrays = list(map(self._printed, model.variables))
        context = {"arrays": arrays, "cell": cell, "member": member}
        return render(
            "minizinc/output.mzn.j2", templates, optimises=bool(model.objective), **context
        )

    def _printed(self, variable: Variable) -> dict[str, object]:
        name, scales, is_set = variable.name, self.printer.scales, variable.type.kind == "set"
        rank = len(variable.shape) - is_set
        return {
            "name": self.printer.ids[name],
            "rank": rank,
            "coded": name in scales.values,
            "truth": name in scales.truths,
            "universe": self.printer.whole(scales.axis(name, rank)) if is_set else "",
        }

    def _rule(self, rule: Rule) -> str:
        printer, counting = self.printer, cardinality(self.listing, rule)
        printer.context = (rule.expr, rule.over)
        with printer.loops(counting.over if counting else rule.over, rule.expr) as head:
            body = (
                self._cardinality(counting) if counting else printer.phrase(rule.expr, root=True)[0]
            )
        if not head:
            return _line(f"constraint {body};")
        if len(line := f"constraint forall({head})({body});") <= WIDTH:
            return line
        opening = _line(f"constraint forall({head})")
        return f"{opening}(\n{wrap_enclosed(body, _LAYOUT.step, _LAYOUT)}\n);"

    def _cardinality(self, found: Cardinality) -> str:
        cells, values = self.printer.comparable((found.cells, found.values), sliced=True)
        self.printer.includes.add("global_cardinality")
        return f"global_cardinality({cells}, {values}, {self.printer.vector(found.counts)})"

    def _data(self, problem: Problem) -> dict[str, object]:
        return {
            "instance": comment(problem.binding.name),
            "axes": self.declarations.writer.legends(problem),
            "assignments": self._assignments(problem, constant=False),
        }

    def _assignments(self, problem: Problem, *, constant: bool) -> list[str]:
        order = sorted(self.declared, key=lambda each: get_args(Section).index(each.section))
        texts = (
            f"{each.identifier} = {each.value(problem)};"
            for each in order
            if each.value and each.constant == constant
        )
        return [text if "\n" in text else _line(text) for text in texts]


def _in_use(declared: list[Declaration], code: Iterable[str]) -> tuple[list[Declaration], set[str]]:
    """The declarations that are needed or referred to, and the words that they and `code` use."""
    words = {each.identifier for each in declared if each.needed}
    texts = {each.identifier: f"{each.code} {each.check}" for each in declared}
    waiting = [*code, *(texts[word] for word in words)]
    while waiting:
        scanner = Scanner(waiting.pop(), "")
        while scanner.token:
            if (word := scanner.take()) not in words:
                words.add(word)
                waiting.append(texts.get(word, ""))
    return [each for each in declared if each.identifier in words], words
