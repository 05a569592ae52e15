"""A command line just past each stated limit. The files are small, or sparse, on disk."""

from __future__ import annotations

import gzip
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.speed.bench import COLUMNS, MODELGEN, Bench, met, table
from modelgen import limits
from modelgen.ir.build import model_from_text
from modelgen.ir.modelfile import dumps

GIGABYTES = 1
CAPPED = ["sh", "-c", f'ulimit -v {GIGABYTES << 20}; OPENBLAS_NUM_THREADS=1 exec "$@"', "sh"]
"""Runs a command with its address space capped. BLAS reserves some for each of its threads."""


@dataclass(frozen=True)
class Oversized:
    limit: int
    command: str
    file: str
    write: Callable[[Path], object]
    options: str = ""

    def line(self, folder: Path) -> list[str]:
        """Write the file, and give the arguments of `modelgen`."""
        self.write(path := folder / self.file)
        output = ["-o", str(folder / "refused")] if self.command in ("learn", "export") else []
        return [self.command, str(path), *self.options.split(), *output]

    def named_in(self, message: str) -> bool:
        power = f"2^{self.limit.bit_length() - 1}"
        return f"limit of {self.limit:,}" in message or power in message


def _text(text: Callable[[], str]) -> Callable[[Path], object]:
    return lambda path: path.write_text(text())


def _model(rule: str, top: int = 1) -> Callable[[Path], object]:
    def text() -> str:
        document = json.loads(
            dumps(model_from_text({"x": (["n"], 0, top)}, ["x[0] < 2"], {"n": 3}))
        )
        return json.dumps(document | {"rules": [{"name": "r1", "expr": rule}]})

    return _text(text)


def _repeated(head: bytes, block: bytes, times: int) -> Callable[[Path], object]:
    """Members of a gzip file are read as one text."""
    return lambda path: path.write_bytes(gzip.compress(head) + gzip.compress(block) * times)


def _sparse(path: Path) -> None:
    with path.open("wb") as file:
        file.truncate(limits.UNPACKED + 1)


def _array(*shape: int) -> Callable[[Path], object]:
    return lambda path: np.lib.format.open_memmap(path, "w+", np.int8, shape)


def _far_cell(path: Path) -> None:
    from openpyxl import Workbook

    book: Any = Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path)


def _nested(depth: int) -> str:
    template = '"formatTemplate": {"x": [{"low": 0, "high": 1}]}, "solutions": [{"x": [1]}]'
    return f'{{{template}, "inputData": {{"deep": {"[" * depth}1{"]" * depth}}}}}'


_WIDE, _DEEP = limits.CELLS + 1, limits.NESTING + 1
_CUBE = "sum(x[i] for i in range(n) for j in range(n) for k in range(n)) > 0"

CASES = {
    "variables, by --set": Oversized(
        limits.CELLS, "solve", "m.json", _model("x[0] < 1"), f"--set n={_WIDE}"
    ),
    "variables in a table": Oversized(
        limits.CELLS, "learn", "wide.csv", _text(lambda: ("1," * _WIDE + "1\n") * 3)
    ),
    "variables in an array": Oversized(limits.CELLS, "learn", "wide.npy", _array(3, 2000, 1001)),
    "values, in a model": Oversized(
        limits.DOMAIN, "count", "m.json", _model("x[0] < 1", limits.DOMAIN + 1)
    ),
    "values, in examples": Oversized(
        limits.DOMAIN, "learn", "far.csv", _text(lambda: f"a,b\n0,1\n{10 * limits.DOMAIN},2\n")
    ),
    "lines of text": Oversized(
        limits.EXAMPLES, "learn", "long.csv.gz", _repeated(b"a,b\n", b"1,2\n" * 10**6, 21)
    ),
    "examples in an array": Oversized(
        limits.EXAMPLES, "learn", "long.npy", _array(limits.EXAMPLES + 1, 2)
    ),
    "values in an array": Oversized(limits.TABLE, "learn", "huge.npy", _array(5001, 100_000)),
    "cells in a sheet": Oversized(limits.SHEET, "learn", "far.xlsx", _far_cell),
    "bytes": Oversized(limits.UNPACKED, "learn", "huge.csv", _sparse),
    "bytes, unpacked": Oversized(
        limits.UNPACKED, "learn", "huge.csv.gz", _repeated(b"a,b\n", b"1,2\n" * 2**20, 300)
    ),
    "axes": Oversized(limits.RANK, "learn", "axes.npy", _array(*[2] * (limits.RANK + 2))),
    "nesting of data": Oversized(
        limits.NESTING, "learn", "deep.json", _text(lambda: _nested(_DEEP + 1))
    ),
    "nesting of a rule": Oversized(
        limits.NESTING, "show", "m.json", _model(f"{'abs(' * _DEEP}x[0]{')' * _DEEP} < 1")
    ),
    "terms in a rule": Oversized(
        limits.GROUND, "export", "m.json", _model(_CUBE), "--set n=320 --emit xcsp3"
    ),
    "size of a number": Oversized(
        limits.MAGNITUDE, "count", "m.json", _model(f"sum(x[i] * {2**61} for i in range(n)) < 1")
    ),
}


def refusals(bench: Bench) -> None:
    """Input past each stated limit, under a cap on memory."""

    def rows() -> Iterator[list[object]]:
        for name, case in CASES.items():
            taken = bench.run(*CAPPED, MODELGEN, *case.line(bench.folder))
            (bench.folder / case.file).unlink()
            refused = taken.status == 2 and case.named_in(taken.errors)
            yield [name, f"{case.limit:,}", *taken.cells, met(refused and taken.seconds <= 2)]

    header = ["past the limit on", "limit", *COLUMNS, "refused in 2 s"]
    table(f"Refusals, with {GIGABYTES} GB of address space", header, rows())
