"""Stop toulbar2 by the clock. For its child processes only, so this imports little."""

import ctypes
import signal
import time
from typing import Any

_LONGEST = 1_000_000
_SHORTEST = 0.001
"""Seconds. A timer of 0 never fires."""


def stop_at(solver: Any, end: float) -> None:
    """Make a `CFN` give up, with its best solution so far, when `time.time()` reaches `end`.

    toulbar2's own timer counts whole seconds of processor time. So its handler is moved to a real
    timer. Python's handlers are of no use, as they wait until the search has ended.
    """
    solver.CFN.timer(_LONGEST)
    swap = ctypes.CDLL(None).signal
    swap.argtypes, swap.restype = (ctypes.c_int, ctypes.c_void_p), ctypes.c_void_p
    handler = swap(signal.SIGVTALRM, None)
    swap(signal.SIGVTALRM, handler)
    swap(signal.SIGALRM, handler)
    alarm_at(end)


def alarm_at(end: float) -> None:
    """Send this process SIGALRM at that time. Before `stop_at`, that ends the process."""
    signal.setitimer(signal.ITIMER_REAL, min(max(end - time.time(), _SHORTEST), _LONGEST))


def cancel(solver: Any) -> None:
    """Undo `stop_at`."""
    signal.setitimer(signal.ITIMER_REAL, 0)
    solver.CFN.timerStop()
