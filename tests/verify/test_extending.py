"""The back end of docs/extending.md, taken from the page as a reader would."""

import os
import subprocess
import sys


def test_the_documented_back_end_passes_the_conformance_suite_by_entry_point(extending, package):
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "test_sql.py"],
        cwd=package(extending["A new back end"]),
        env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert "1 passed" in done.stdout, done.stdout + done.stderr
