"""The two versions of MiniZinc that emitted models must run on."""

import json
import re
import shutil
from dataclasses import dataclass

import pytest

from modelgen.backend import process

PACKAGE = ".venv/minizinc-4.5.1/node_modules/minizinc"
# Debian's Gecode library draws this from MiniZinc 2.6, whatever the model.
LIBRARY_WARNING = re.compile(r"Warning: included file \S+ overrides a global constraint.*")


@dataclass
class Printed:
    out: str
    err: str

    @property
    def solutions(self):
        return self.out.count("----------")


def _arguments(files, flags):
    """All the files are named in the command, unless the flags name some."""
    named = [] if set(flags) & set(files) else files
    return [*([] if "--solver" in flags else ["--solver", "gecode"]), *flags, *named]


@pytest.fixture(scope="session")
def minizinc_2_6():
    """Run the installed program once for each (files, flags)."""
    if not shutil.which("minizinc"):
        pytest.skip("needs MiniZinc")

    def run(*jobs):
        done = (process.run(["minizinc", *_arguments(*job)], job[0], seconds=120) for job in jobs)
        return [Printed(d.stdout, LIBRARY_WARNING.sub("", d.stderr).strip()) for d in done]

    return run


@pytest.fixture(scope="session")
def minizinc_2_10(root):
    """The same for 2.10, in one process. Chuffed can run only once in it."""
    if not (shutil.which("node") and (root / PACKAGE).is_dir()):
        pytest.skip("needs Node.js and MiniZinc 2.10; tests/run installs them")

    def run(*jobs):
        runs = [{"args": _arguments(files, flags), "files": files} for files, flags in jobs]
        command = ["node", str(root / "tests/minizinc_wasm.js"), str(root / PACKAGE), "runs.json"]
        done = process.run(command, {"runs.json": json.dumps(runs)}, seconds=600)
        assert done.stdout, done.stderr
        return [Printed(r["stdout"], r["stderr"].strip()) for r in json.loads(done.stdout)]

    return run


@pytest.fixture(params=["2_6", "2_10"])
def minizinc(request):
    return request.getfixturevalue(f"minizinc_{request.param}")
