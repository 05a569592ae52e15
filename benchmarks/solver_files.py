"""Export 25x25 Sudoku to each ground language, and prune the 810 differences of the 9x9 one:
python -m benchmarks.solver_files"""

import itertools
import os
import subprocess
import sysconfig
import tempfile
import time
from pathlib import Path

from modelgen.backend.registry import load_backend
from modelgen.ir import modelfile
from modelgen.ir.build import model_from_text
from modelgen.ir.problem import Problem

SUDOKU = (
    "all_different(x[i, j] for j in range(n)) for i in range(n)",
    "all_different(x[i, j] for i in range(n)) for j in range(n)",
    "all_different(x[a * s + i, b * s + j] for i in range(s) for j in range(s))"
    " for a in range(s) for b in range(s)",
)


def _exports(folder: Path) -> None:
    model = model_from_text({"x": (["n", "n"], 1, "n")}, SUDOKU, {"n": 25, "s": 5})
    (folder / "model.json").write_text(modelfile.dumps(model))
    program = Path(sysconfig.get_path("scripts"), "modelgen")
    for form in ("xcsp3", "wcsp", "cfn", "cnf"):
        command = [str(program), "export", "model.json", "--emit", form, "-o", form]
        start, before = time.perf_counter(), sum(os.times()[2:4])
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        wall, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - before
        size = sum(file.stat().st_size for file in (folder / form).iterdir())
        print(f"export {form}: {wall:.2f} s, {cpu:.2f} s of CPU, {size:,} bytes")


def _implications() -> None:
    def peers(a: int, b: int) -> bool:
        return a // 9 == b // 9 or a % 9 == b % 9 or (a // 27, a % 9 // 3) == (b // 27, b % 9 // 3)

    rules = [f"x[{a}] != x[{b}]" for a, b in itertools.combinations(range(81), 2) if peers(a, b)]
    problem = Problem(model_from_text({"x": ([81], 1, 9)}, rules))
    start = time.process_time()
    verdicts = load_backend("cnf").prune(problem, range(len(rules)), seconds=60)
    print(
        f"prune cnf: {verdicts.count(True)} implied, {verdicts.count(False)} needed,"
        f" {verdicts.count(None)} undecided, {time.process_time() - start:.1f} s of CPU"
    )


def main() -> None:
    """Print a line for each figure."""
    with tempfile.TemporaryDirectory() as folder:
        _exports(Path(folder))
    _implications()


if __name__ == "__main__":
    main()
