"""The long run of the conformance suite: python -m benchmarks.conformance [BACKEND...]"""

import argparse
import sys
import time

from modelgen.backend.registry import backend_names, load_backend
from modelgen.parallel import open_executor
from modelgen.verify import conformance

BLOCK = 200
"""The models that each worker checks before failures are printed."""


def main() -> int:
    """Print each failure and a line for each back end; the status is 1 if any failed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backends", nargs="*", help="default: all")
    parser.add_argument("--models", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--scheduler")
    options = parser.parse_args()
    seeds, status = range(options.first, options.first + options.models), 0
    with open_executor(options.jobs, options.scheduler) as executor:
        for name in options.backends or backend_names():
            start, passed = time.perf_counter(), len(seeds)
            backend, block = load_backend(name), BLOCK * executor.jobs
            for first in range(0, len(seeds), block):
                for failure in conformance.run(backend, seeds[first : first + block], executor):
                    print(failure, flush=True)
                    passed, status = passed - 1, 1
            print(f"{name}: {passed} of {len(seeds)} pass, {time.perf_counter() - start:.0f} s")
    return status


if __name__ == "__main__":
    sys.exit(main())
