"""Make Ctrl-C and SIGTERM stop the command, whatever library is running."""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_AGAIN = 0.5
"""Seconds between reminders."""


@contextmanager
def insistent() -> Iterator[None]:
    """Raise `KeyboardInterrupt` on either signal, and again if it gets swallowed.

    Python drops an exception raised in a finaliser, and some libraries catch every exception
    while they are imported.
    """
    if sys.platform == "win32":
        yield
        return

    def interrupt(number: int, frame: object) -> None:
        signal.setitimer(signal.ITIMER_REAL, _AGAIN, _AGAIN)
        raise KeyboardInterrupt

    def remind(number: int, frame: object) -> None:
        # While an exception is on its way out, cleaning up must not be cut short.
        if sys.exception() is None:
            raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, remind)
    signal.signal(signal.SIGTERM, interrupt)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
