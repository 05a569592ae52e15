"""Settings and fixtures for the whole suite."""

import json
import os
import re
import subprocess
import sysconfig
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# The suite runs one process a core, so numeric libraries get one thread each.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


def _forbid_skip(report, config):
    if report.skipped and not hasattr(report, "wasxfail") and config.getoption("--no-skips"):
        report.outcome = "failed"
        report.longrepr = f"--no-skips forbids this skip: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return _forbid_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _forbid_skip((yield), collector.config)


@pytest.fixture(scope="session")
def root():
    """The top of the checkout."""
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def extending(root):
    """The files that each section of docs/extending.md shows, by its heading."""
    sections = (root / "docs/extending.md").read_text().split("\n## ")[1:]
    file = re.compile(r"^`(\S+)`:\n\n```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return {text.splitlines()[0]: dict(file.findall(text)) for text in sections}


@pytest.fixture
def package(tmp_path):
    """Write a package's files to a folder, with what an installer makes of its pyproject.toml."""

    def write(files):
        project, folder = tomllib.loads(files["pyproject.toml"])["project"], tmp_path / "site"
        info = f"{project['name'].replace('-', '_')}-{project['version']}.dist-info"
        installed = {
            f"{info}/METADATA": f"Name: {project['name']}\nVersion: {project['version']}\n",
            f"{info}/entry_points.txt": "".join(
                f"[{group}]\n{name} = {target}\n"
                for group, entries in project["entry-points"].items()
                for name, target in entries.items()
            ),
        }
        for name, text in (files | installed).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return folder

    return write


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run a `modelgen` command line in this process, in an empty folder."""
    from modelgen.cli.main import run

    def command(*arguments):
        status = run([str(argument) for argument in arguments])
        return Ran(status, *capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    return command


@pytest.fixture
def shell(monkeypatch, tmp_path):
    """Run a shell command in the same folder, with this environment's programs on the path."""

    def command(line):
        done = subprocess.run(line, shell=True, capture_output=True, text=True, timeout=300)
        return Ran(done.returncode, done.stdout, done.stderr)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    return command


@pytest.fixture(scope="session")
def ward(root, tmp_path_factory):
    """The model.json learned from 24 fortnights of rosters."""
    from modelgen import LearnOptions, Model

    folder = tmp_path_factory.mktemp("ward")
    options = LearnOptions(prune=False, verify=False)
    Model.learn(root / "tests/fortnights/past", options, output=folder, jobs=1)
    return folder / "model.json"


@pytest.fixture
def latin(tmp_path):
    """The model.json of Latin squares of order 3, with a rule that the others imply."""
    from modelgen.ir.build import model_from_text
    from modelgen.ir.modelfile import dumps

    rules = [
        "all_different(g[i, j] for j in range(n)) for i in range(n)",
        "all_different(g[i, j] for i in range(n)) for j in range(n)",
        "g[0, 0] != g[0, 1]",
    ]
    path = tmp_path / "latin.json"
    path.write_text(dumps(model_from_text({"g": (["n", "n"], 1, "n")}, rules, {"n": 3})))
    return path
