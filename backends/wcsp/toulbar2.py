"""The program that runs toulbar2, for `modelgen.backend.resident`.

A request is FILE VARIABLES MODE LIMIT END. toulbar2's state is process-wide, so each gets a
fork of its own. toulbar2 prints each solution as it finds it, so that a search that is stopped
loses none. The last line of an answer says whether the search ran to its end.
"""

import ctypes
import os
import signal
import sys
from pathlib import Path
from typing import Any

import pytoulbar2

from modelgen.backend import toulbar2_clock as clock


def search(path: str, variables: int, mode: str, limit: int, end: float) -> str:
    """Enumerate, optimise, count or verify, until `time.time()` reaches `end`."""
    clock.alarm_at(end)  # nothing else stops the reader
    solver = pytoulbar2.CFN(verbose=0 if mode == "count" else -1)
    option = solver.Option
    if mode == "verify":
        solver.NoPreprocessing()
    elif mode != "optimise":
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
    if mode == "verify":
        return verify(solver)
    clock.stop_at(solver, end)
    solver.Solve(
        showSolutions=int(mode != "count"), allSolutions=0 if mode == "optimise" else limit
    )
    return "stopped" if option.limited else "complete"


def verify(solver: Any) -> str:
    """Say of each line of indices in rows.txt whether the file accepts it."""
    if solver.SolveFirst() is None:
        return "complete"
    network, top = solver.CFN.wcsp, solver.CFN.wcsp.getUb()
    for line in Path("rows.txt").read_text().splitlines():
        indices, depth, found = list(map(int, line.split())), solver.Depth(), None
        solver.Store()
        try:
            network.setUb(top)
            network.initSolutionCost()
            if all(0 <= k < network.getDomainInitSize(cell) for cell, k in enumerate(indices)):
                network.assignLS(list(range(len(indices))), indices, False)
                found = solver.SolveNext()
        except solver.Contradiction:
            network.whenContradiction()
        solver.Restore(depth)
        print(f"\nverdict {int(found is not None)}", flush=True)
    return "complete"


def serve() -> None:
    """Answer each line of input."""
    while True:
        print(f"\nready {sum(os.times()[:4]):.2f}", flush=True)
        if not (request := sys.stdin.readline().split()):
            return
        if not os.fork():
            path, variables, mode, limit, end = request
            ending = search(path, int(variables), mode, int(limit), float(end))
            signal.setitimer(signal.ITIMER_REAL, 0)
            ctypes.CDLL(None).fflush(None)  # os._exit would drop what toulbar2 has buffered
            print(f"\nsearch {ending}", flush=True)
            os._exit(0)
        # When both are told to stop, the fork goes first, so that its time is counted.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        code = os.waitstatus_to_exitcode(os.wait()[1])
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
        if code == -signal.SIGALRM:
            print("\nsearch stopped", flush=True)
        elif code < 0:
            signal.raise_signal(-code)
        elif code:
            sys.exit(code)


if __name__ == "__main__":
    serve()
