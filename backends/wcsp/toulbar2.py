"""The program that runs toulbar2, for `modelgen.backend.resident`.

A request is FILE VARIABLES MODE LIMIT SECONDS. toulbar2's state is process-wide, so each gets a
fork of its own. toulbar2 prints each solution as it finds it, so that a search that is stopped
loses none. The last line of an answer says whether the search ran to its end.
"""

import ctypes
import os
import signal
import sys

import pytoulbar2


def search(path: str, variables: int, mode: str, limit: int, seconds: int) -> str:
    """Enumerate, optimise or count."""
    solver = pytoulbar2.CFN(verbose=0 if mode == "count" else -1)
    option = solver.Option
    if mode != "optimise":
        option.allSolutions = limit
    if mode == "count":
        option.btdMode = 1
        option.hbfs = option.hbfsGlobalLimit = 0
        solver.NoPreprocessing()
        option.setVarOrder("-3")  # minimum fill-in
    try:
        solver.Read(path)
    except solver.Contradiction:
        return "complete"
    # The reader takes a malformed file for an empty problem.
    if solver.GetNbVars() != variables:
        sys.exit(f"error: toulbar2 read {solver.GetNbVars()} variables, not {variables}")
    solver.Solve(
        showSolutions=int(mode != "count"),
        allSolutions=0 if mode == "optimise" else limit,
        timeLimit=seconds,
    )
    return "stopped" if option.limited else "complete"


def serve() -> None:
    """Answer each line of input."""
    while True:
        print(f"\nready {sum(os.times()[:4]):.2f}", flush=True)
        if not (request := sys.stdin.readline().split()):
            return
        if not os.fork():
            path, variables, mode, limit, seconds = request
            ending = search(path, int(variables), mode, int(limit), int(seconds))
            ctypes.CDLL(None).fflush(None)  # os._exit would drop what toulbar2 has buffered
            print(f"\nsearch {ending}", flush=True)
            os._exit(0)
        # When both are told to stop, the fork goes first, so that its time is counted.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        code = os.waitstatus_to_exitcode(os.wait()[1])
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
        if code < 0:
            signal.raise_signal(-code)
        if code:
            sys.exit(code)


if __name__ == "__main__":
    serve()
