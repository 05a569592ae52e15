"""Run modelgen as a user does, and time it."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Run:
    """What one command printed, and what it took with all its child processes."""

    output: str
    seconds: float
    cpu: float


def modelgen(*arguments: object) -> Run:
    """Run one command. Exit status 1 is an answer, and anything higher ends the benchmark."""
    command = [sys.executable, "-c", "from modelgen.cli.main import main; main()"]
    before, start = sum(os.times()[2:4]), time.perf_counter()
    done = subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        sys.exit(f"modelgen {arguments[0]} failed: {done.stderr}")
    return Run(done.stdout, time.perf_counter() - start, sum(os.times()[2:4]) - before)


def parser(description: str | None) -> argparse.ArgumentParser:
    """The arguments that benchmarks on the shared data have in common."""
    result = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    result.add_argument("--data", type=Path, default=Path("../shared/data"))
    result.add_argument("--seed", type=int, default=0)
    return result


def write_rows(path: Path, header: Sequence[str], rows: Any) -> Path:
    """Write a matrix of numbers or of plain words as CSV."""
    lines = (",".join(map(str, row)) for row in [header, *rows.tolist()])
    path.write_text("\n".join(lines) + "\n")
    return path
