"""The examples of docs/extending.md, taken from the page as a reader would."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "extending.md").read_text()
FILES = dict(re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)^```", PAGE, re.M | re.S))


def outcome(folder, files, test):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", test],
        cwd=folder,
        env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    return done.stdout + done.stderr


def test_the_documented_kind_of_rule_is_learned_once_its_file_is_there(tmp_path):
    kind, test = "modelgen/learn/rules/kinds/parity.py", "tests/learn/rules/test_parity.py"
    fixtures = "tests/learn/rules/conftest.py"
    shutil.copytree(ROOT / "modelgen", tmp_path / "modelgen")
    files = {test: FILES[test], fixtures: (ROOT / fixtures).read_text()}
    assert "AssertionError" in outcome(tmp_path, files, test)
    assert "1 passed" in outcome(tmp_path, {kind: FILES[kind]}, test)


def test_the_documented_back_end_passes_the_conformance_suite_by_entry_point(tmp_path):
    files = {name: text for name, text in FILES.items() if "parity" not in name}
    project = tomllib.loads(files["pyproject.toml"])["project"]
    # What an installer would write for that pyproject.toml.
    info = "modelgen_sql-1.0.dist-info"
    files[f"{info}/METADATA"] = f"Name: {project['name']}\nVersion: {project['version']}\n"
    files[f"{info}/entry_points.txt"] = "".join(
        f"[{group}]\n{name} = {target}\n"
        for group, entries in project["entry-points"].items()
        for name, target in entries.items()
    )
    assert "1 passed" in outcome(tmp_path, files, "test_sql.py")
