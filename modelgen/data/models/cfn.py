"""toulbar2's .cfn, as JSON: tables, shared tables, `alldiff` and `knapsackv`."""

from __future__ import annotations

import json
import math
import re
from typing import Any

import numpy as np

from modelgen.data.models.catalogue import integer, integers
from modelgen.data.models.network import CostCatalogue, Function
from modelgen.data.models.source import ModelFile
from modelgen.errors import InputError
from modelgen.ir.model import FORBIDDEN, Model
from modelgen.ir.modelfile_check import at
from modelgen.ir.nodes import Ref

_DECIMAL = re.compile(r"[+-]?[0-9]{1,18}(?:\.([0-9]{0,30}))?")
_LOOSE = re.compile(r'("(?:[^"\\\n]|\\.)*")|(?<![^\r\n])#[^\r\n]*|\b(inf)\b')
_UNSPENT = {"deltacosts": [], "lb": "0", "assigneddeltas": "0"}


def read_cfn(file: ModelFile) -> Model:
    """The model in the text of a .cfn file."""
    # Beyond JSON, toulbar2 writes comment lines and a bare `inf`.
    text = _LOOSE.sub(lambda m: m[1] or ('"inf"' if m[2] else ""), file.text)
    try:
        document = json.loads(text, parse_int=str, parse_float=str, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: {error.msg}; write the file as JSON") from None
    except RecursionError:
        raise InputError("its lists are nested too deeply; give a .cfn file") from None
    problem, variables, functions = _fields(document, "problem", "variables", "functions")
    with at("problem"):
        reader = _Reader(str(_fields(problem, "name", "mustbe")[1]))
    for name, domain in _named(variables, "x").items():
        with at(f"variable {name!r}"):
            reader.add_variable(name, domain)
    functions = _named(functions, "f")
    for name, function in functions.items():
        with at(f"function {name!r}"):
            reader.add_function(name, function, functions)
    return reader.network(reader.bound, reader.precision, negated=reader.maximises)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise InputError(f"the name {key[:40]!r} is there twice; give each entry its own")
        result[key] = value
    return result


def _fields(entry: Any, *names: str) -> list[Any]:
    if not isinstance(entry, dict) or entry.keys() != set(names):
        raise InputError(f"expected the entries {', '.join(names)} and no others; mend it")
    return [entry[name] for name in names]


def _named(entries: Any, prefix: str) -> dict[str, Any]:
    if isinstance(entries, list):
        return {f"{prefix}{number}": entry for number, entry in enumerate(entries)}
    if not isinstance(entries, dict):
        raise InputError("the variables and the functions are objects or lists; mend them")
    return entries


def _words(entry: Any, what: str) -> list[str]:
    if not isinstance(entry, list) or not all(isinstance(word, str) for word in entry):
        raise InputError(f"{what} must be a list of names or numbers; mend it")
    return entry


class _Reader(CostCatalogue):
    def __init__(self, mustbe: str) -> None:
        super().__init__()
        if mustbe[:1] not in ("<", ">") or not (found := _DECIMAL.fullmatch(mustbe[1:])):
            raise InputError(f'`mustbe` is {mustbe[:40]!r}; give a bound such as "<100.00"')
        self.maximises, self.precision = mustbe[0] == ">", len(found[1] or "")
        self._sign = -1 if self.maximises else 1
        self.bound = self._cost(mustbe[1:])
        self._cells: list[Ref] = []
        self._indices: dict[Ref, dict[str, int]] = {}

    def _cost(self, word: Any) -> int:
        if word == "inf":  # it forbids in either direction
            return FORBIDDEN
        if not _DECIMAL.fullmatch(str(word)):
            raise InputError(f'the cost {str(word)[:40]!r} is no plain decimal or "inf"; mend it')
        whole, _, decimals = str(word).partition(".")
        # toulbar2 cuts off the decimals that the bound lacks.
        units = int(whole + decimals[: self.precision].ljust(self.precision, "0"))
        return self._sign * integer(units, "a cost, without its decimal point,")

    def add_variable(self, name: str, domain: Any) -> None:
        names = [] if isinstance(domain, str) else _words(domain, "the domain")
        if isinstance(domain, str):
            self.variable(name, integer(domain, "the domain size"))
        elif len(set(names)) < len(names):
            raise InputError("a value is there twice; keep one")
        elif all(re.fullmatch(r"v?(0|-?[1-9][0-9]*)", word) for word in names) and len(
            numbers := list(dict.fromkeys(word.lstrip("v") for word in names))
        ) == len(names):
            # A value's name cannot start with a digit, so toulbar2 and modelgen write 7 as v7.
            self.declare(name, [integers(numbers, "a value")])
        else:
            self.declare(name, [np.arange(len(names))], labels=tuple(names))
        self._cells.append(Ref(name))
        self._indices[Ref(name)] = {word: index for index, word in enumerate(names)}

    def _cell(self, word: str) -> Ref:
        if word not in self.variables and re.fullmatch("[0-9]{1,9}", word):
            word = self._cells[int(word)].name if int(word) < len(self._cells) else word
        return self.scalar(word)

    def _index(self, cell: Ref, word: str) -> int:
        if word in self._indices[cell]:
            return self._indices[cell][word]
        if not re.fullmatch("[0-9]{1,9}", word):
            raise InputError(f"{word[:40]!r} is not a value of {cell.name!r}; mend it")
        return int(word)

    def add_function(self, name: str, entry: Any, functions: dict[str, Any]) -> None:
        if not isinstance(entry, dict) or "scope" not in entry:
            raise InputError("it needs a scope; add one")
        scope = list(map(self._cell, _words(entry["scope"], "the scope")))
        if "type" in entry:
            self._global(name, scope, *_fields(entry, "scope", "type", "params")[1:])
            return
        if isinstance(shared := entry.get("costs"), str) and shared in functions:
            _fields(entry, "scope", "costs")
            entry = functions[shared]
        if isinstance(entry, dict) and "defaultcost" in entry:
            _, default, listed = _fields(entry, "scope", "defaultcost", "costs")
            words, width = _words(listed, "the costs"), len(scope) + 1
            if len(words) % width:
                raise InputError(f"each tuple needs {width - 1} values and a cost; mend the costs")
            columns = [[self._index(c, w) for w in words[k::width]] for k, c in enumerate(scope)]
            costs = words[width - 1 :: width]
            rows = np.array(columns, np.int64).reshape(len(scope), len(costs)).T
        else:
            costs = _words(_fields(entry, "scope", "costs")[1], "the costs")
            if len(costs) != (count := math.prod(self.sizes(scope))):
                raise InputError(f"it has {len(costs)} costs for {count} tuples; mend the costs")
            default, rows = "0", self.product([np.arange(size) for size in self.sizes(scope)])
        units = {word: self._cost(word) for word in dict.fromkeys(costs)}
        paid = np.array([units[word] for word in costs], np.int64)
        self.function(Function(name, scope, self._cost(default), rows, paid))

    def _global(self, name: str, scope: list[Ref], kind: Any, params: Any) -> None:
        if kind == "alldiff" and params in ({}, [], {"exceptedvalues": [], "deltacosts": []}):
            self.different_indices(name, scope)
        elif kind == "knapsackv" and isinstance(params, dict):
            capacity, listed, *spent = _fields(
                _UNSPENT | params, "capacity", "weightedvalues", *_UNSPENT
            )
            triples = [_words(each, "a weighted value") for each in _named(listed, "").values()]
            if spent != list(_UNSPENT.values()) or any(len(each) != 3 for each in triples):
                raise InputError("a knapsack needs [variable, value, weight], and no delta costs")
            weights = [
                (
                    self._cell(cell),
                    self._index(self._cell(cell), value),
                    integer(weight, "a weight"),
                )
                for cell, value, weight in triples
            ]
            self.knapsack(name, integer(capacity, "the capacity"), weights)
        else:
            raise InputError(f"modelgen cannot read this {str(kind)[:40]!r}; write it as a table")
