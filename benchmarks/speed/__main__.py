"""The time and peak memory of every command: python -m benchmarks.speed [SECTION...]

Times are wall-clock seconds of whole commands, with modelgen compiled to bytecode as pip leaves
it. Memory is that of all a command's processes together. Only `problems` needs --data.
"""

from __future__ import annotations

import compileall
import os
import platform
import time
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import parser
from benchmarks.speed import growth, matrix, oversized, targets
from benchmarks.speed.bench import Bench

SECTIONS = {
    section.__name__: section
    for section in (
        targets.problems,
        targets.instant,
        targets.large,
        targets.costs,
        growth.growth,
        oversized.refusals,
        matrix.rosters,
        matrix.timetables,
    )
}


def main() -> None:
    """Print the sections that the command line names, or all of them, in Markdown."""
    listed = "".join(f"\n{name:12}{section.__doc__}" for name, section in SECTIONS.items())
    arguments = parser(f"{__doc__}{listed}")
    arguments.add_argument("sections", nargs="*", metavar="SECTION")
    arguments.add_argument("--keep", type=Path, help="a folder that keeps the generated inputs")
    arguments.add_argument("--peer", type=Path, help="a copy of ML-KULeuven/COUNT-CP; adds 15 min")
    given = arguments.parse_args()
    if unknown := set(given.sections) - set(SECTIONS):
        arguments.error(f"there is no {min(unknown)!r}; choose from {', '.join(SECTIONS)}")
    for package in ("modelgen", "modelgen.backends"):
        spec = find_spec(package)
        assert spec and spec.origin
        compileall.compile_dir(Path(spec.origin).parent, quiet=1)
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores,"
        f" Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} at the start."
    )
    start = time.perf_counter()
    with TemporaryDirectory() as scratch:
        (folder := given.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        for name in given.sections or SECTIONS:
            SECTIONS[name](Bench(given.data, folder, given.seed, given.peer))
    print(f"\nThis run took {time.perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    main()
