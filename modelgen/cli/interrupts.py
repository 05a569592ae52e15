"""Make Ctrl-C, SIGTERM and a hang-up stop the command, whatever library is running."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable
from types import FrameType

_AGAIN = 0.5
"""Seconds between reminders."""


def interruptible(command: Callable[[], int]) -> int | None:
    """The command's exit status, or None if a signal stopped it. Later signals do nothing.

    `KeyboardInterrupt` is raised again if it gets swallowed: Python drops an exception raised in a
    finaliser, and some libraries catch every exception while they are imported.
    """
    signalled = False

    def work() -> int:
        if sys.platform != "win32":
            signal.signal(signal.SIGALRM, remind)
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) != signal.SIG_IGN:
                    signal.signal(number, interrupt)
        return command()

    def working(frame: FrameType | None) -> bool:
        """Outside `work` nothing would catch the exception. A flag could not be set in time."""
        while frame is not None and frame.f_code is not work.__code__:
            frame = frame.f_back
        return frame is not None

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal signalled
        if working(frame):
            signalled = True
            signal.setitimer(signal.ITIMER_REAL, _AGAIN, _AGAIN)
            raise KeyboardInterrupt

    def remind(number: int, frame: FrameType | None) -> None:
        # While an exception is on its way out, cleaning up must not be cut short.
        if working(frame) and sys.exception() is None:
            raise KeyboardInterrupt

    def dropped(report: sys.UnraisableHookArgs) -> None:
        # An interrupt, or the stop at a time limit, is no `Exception`, and is raised again.
        if not signalled and isinstance(report.exc_value, Exception):
            sys.__unraisablehook__(report)

    sys.unraisablehook = dropped
    try:
        return work()
    except BaseException as error:
        # A library may turn the interrupt into an error of its own, such as `ImportError`.
        if signalled or isinstance(error, KeyboardInterrupt):
            return None
        raise
    finally:
        if signalled:
            signal.setitimer(signal.ITIMER_REAL, 0)
