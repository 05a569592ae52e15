"""The program that runs toulbar2, whose state is process-wide, on one file.

Usage: toulbar2.py FILE VARIABLES MODE LIMIT SECONDS. It imports nothing of modelgen, to start
quickly. toulbar2 prints each solution as it finds it, so that a search that is stopped loses
none. The last line says whether the search ran to its end.
"""

import sys


def main(path: str, variables: int, mode: str, limit: int, seconds: int) -> str:
    """Enumerate, optimise or count."""
    import pytoulbar2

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


if __name__ == "__main__":
    file, count, task, most, budget = sys.argv[1:]
    sys.stdout.write(f"\nsearch {main(file, int(count), task, int(most), int(budget))}\n")
