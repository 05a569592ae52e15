import subprocess
import sys
import tomllib
from importlib.metadata import version

import pytest

import modelgen


@pytest.fixture
def project(root):
    return tomllib.loads((root / "pyproject.toml").read_text())


def test_the_wheel_lists_every_package(root, project):
    setuptools = project["tool"]["setuptools"]
    found = {
        ".".join((package, *module.parent.relative_to(root / folder).parts))
        for package, folder in setuptools["package-dir"].items()
        for module in (root / folder).rglob("*.py")
    }
    assert found == set(setuptools["packages"])


def test_every_template_has_the_suffix_that_the_wheel_takes(root):
    files = [p for p in (root / "templates").rglob("*") if p.is_file()]
    assert {p.suffix for p in files} <= {".j2", ".py", ".pyc"}


def test_the_changelog_covers_this_version(root):
    assert f"## {version('modelgen')}" in (root / "CHANGELOG.md").read_text()


def test_every_public_name_resolves():
    assert all(getattr(modelgen, name).__doc__ for name in modelgen.__all__)
    assert not hasattr(modelgen, "nothing")


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_help_waits_for_no_numeric_library():
    loaded = loaded_by("from modelgen.cli.main import run; run(['learn', '--help'])")
    assert not loaded & {"numpy", "msgspec", "jinja2", "rich"}


def test_showing_and_exporting_load_no_solver(root, tmp_path):
    model = str(root / "tests/ir/files/format-1.json")
    lines = [["show", model], ["export", model, "--emit", "minizinc,cpmpy", "-o", str(tmp_path)]]
    loaded = loaded_by(f"from modelgen.cli.main import run; assert not any(map(run, {lines!r}))")
    assert not loaded & {"cpmpy", "ortools", "scipy", "pandas", "pysat", "pytoulbar2", "minizinc"}
