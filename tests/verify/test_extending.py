"""The back end of docs/extending.md, taken from the page as a reader would."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "extending.md"


def test_the_documented_back_end_passes_the_conformance_suite_by_entry_point(tmp_path):
    files = dict(re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)^```", PAGE.read_text(), re.M | re.S))
    project = tomllib.loads(files["pyproject.toml"])["project"]
    # What an installer would write for that pyproject.toml.
    info = "modelgen_sql-1.0.dist-info"
    files[f"{info}/METADATA"] = f"Name: {project['name']}\nVersion: {project['version']}\n"
    files[f"{info}/entry_points.txt"] = "".join(
        f"[{group}]\n{name} = {target}\n"
        for group, entries in project["entry-points"].items()
        for name, target in entries.items()
    )
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "test_sql.py"],
        cwd=tmp_path,
        env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert "1 passed" in done.stdout, done.stdout + done.stderr
