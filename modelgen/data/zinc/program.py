"""Find the MiniZinc program."""

from __future__ import annotations

import shutil
import warnings
from functools import cache

INSTALL = "install MiniZinc with Gecode (apt install minizinc, or see https://www.minizinc.org)"


def program() -> str:
    """Its path, or the empty text."""
    return shutil.which("minizinc") or _bundled()


@cache
def _bundled() -> str:
    """The program of a MiniZinc IDE, which is not on the PATH; or the empty text."""
    with warnings.catch_warnings(action="ignore"):
        import minizinc

    driver = minizinc.default_driver
    return str(driver.executable) if driver else ""
