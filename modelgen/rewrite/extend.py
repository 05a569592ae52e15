"""Add data, variables and rules to one instance, under names that it does not use."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from modelgen.ir.model import Ints, Parameter, Rule, Variable
from modelgen.ir.nodes import ZERO, Const, Ref
from modelgen.ir.problem import Problem


class Extension:
    """New variables go last, so the real cells keep their flat positions."""

    def __init__(self, base: Problem) -> None:
        self.base = base
        self.parameters = list(base.model.parameters)
        self.variables = list(base.model.variables)
        self.rules: list[Rule] = list(base.model.enforced)
        self.values = dict(base.binding.values)
        self._taken = {*base.values, *base.shapes}

    def data(self, name: str, value: Ints) -> str:
        """Add an array of constants, and give its name."""
        name = self._fresh(name)
        self.parameters.append(Parameter(name, tuple(map(Const, value.shape))))
        self.values[name] = np.asarray(value, np.int64)
        return name

    def choice(self, name: str, options: int) -> Ref:
        """Add a variable that picks one of `options` positions."""
        self.variables.append(Variable(self._fresh(name), (), ZERO, Const(options - 1)))
        return Ref(self.variables[-1].name)

    def problem(self) -> Problem:
        """The instance with all that was added."""
        binding = replace(self.base.binding, values=self.values)
        model = replace(
            self.base.model,
            parameters=tuple(self.parameters),
            variables=tuple(self.variables),
            rules=tuple(self.rules),
            instances=(binding,),
        )
        return Problem(model, binding)

    def _fresh(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name
