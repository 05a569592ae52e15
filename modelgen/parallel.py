"""Independent work on this machine's cores or on a Dask cluster, and the time left for it."""

from __future__ import annotations

import math
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from modelgen.errors import InputError, ModelgenError

Item = TypeVar("Item")
Result = TypeVar("Result")

PATIENCE = 0.7
"""Seconds that a `map` runs alone before it starts other processes."""
CLUSTER_WAIT = 10
"""Seconds to wait for a scheduler, or for a cluster to have a worker."""
_INTERRUPTS = (signal.SIGINT, signal.SIGTERM)


class Deadline:
    """A moment some seconds from now, or never. It keeps its meaning in another process."""

    def __init__(self, seconds: float | None = None) -> None:
        self._end = math.inf if seconds is None else time.time() + seconds

    def left(self, at_most: float = math.inf) -> float:
        """The seconds left: never negative, and infinite if there is no limit."""
        return min(max(self._end - time.time(), 0.0), at_most)

    def passed(self) -> bool:
        """Whether the time is up."""
        return not self.left()


class Executor:
    """Runs independent work. This base class does it all in the calling process."""

    jobs = 1
    """How many items can run at once. Results must not depend on it."""

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """The results in order, or the error of the first item that fails.

        The function, the items and the results must pickle. An item may be run twice.
        """
        return [function(item) for item in items]

    def close(self) -> None:
        """Stop whatever is still running."""


SERIAL = Executor()
NEVER = Deadline()


@contextmanager
def open_executor(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    """The Dask cluster at `scheduler`, or else `jobs` local cores (by default, all)."""
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs is {jobs}; give 1 or more, or leave it out to use every core")
    jobs = jobs or _cores()
    with closing(_Cluster(scheduler) if scheduler else _Local(jobs) if jobs > 1 else SERIAL) as one:
        yield one


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Local(Executor):
    """The caller works through the items. Other processes join only if that takes a while, and
    take an item only once they are ready, so a short run never waits for one to start."""

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self._pool: Any = None
        self._closed = False
        self._warm = False
        self._lock = threading.Lock()
        self._busy: list[threading.Lock] = []

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        work = list(items)
        waiting, finished = deque(range(len(work))), threading.Event()
        results: dict[int, Result] = {}
        self._busy = running = [threading.Lock() for _ in work[1 : self.jobs]]

        def lend(busy: threading.Lock) -> None:
            # The caller runs whatever fails here, and so meets any error in its own order.
            with suppress(Exception, KeyboardInterrupt):
                if finished.wait(0.02 if self._warm else PATIENCE) or not waiting:
                    return
                self._warm = self._submit(_ready, function).result()
                with busy:
                    while True:
                        number = waiting.popleft()
                        results[number] = self._submit(function, work[number]).result()

        for busy in running:
            threading.Thread(target=lend, args=(busy,), daemon=True).start()
        failed: dict[int, Exception] = {}
        try:
            while not failed and (number := _next(waiting)) is not None:
                try:
                    results[number] = function(work[number])
                except Exception as error:
                    failed[number] = error
        finally:
            finished.set()
            waiting.clear()
        for busy in running:
            busy.acquire()
            busy.release()
        for number, item in enumerate(work):
            if number in failed:
                raise failed[number]
            if number not in results:
                results[number] = function(item)
        return [results[number] for number in range(len(work))]

    def _submit(self, function: Callable[[Any], Any], item: object) -> Any:
        from loky import ProcessPoolExecutor

        with self._lock:
            if self._closed:
                raise BrokenExecutor
            if self._pool is None:
                _mask_interrupts(block=True)  # a new process inherits the mask of this thread
                self._pool = ProcessPoolExecutor(self.jobs - 1, initializer=_start_worker)
            return self._pool.submit(_interruptible, function, item)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        if self._pool is None:
            return
        # A worker that is interrupted stops its solver and removes its temporary files.
        for worker in self._pool._processes.copy():
            with suppress(OSError):
                os.kill(worker, signal.SIGTERM)
        grace = Deadline(2)
        for busy in self._busy:
            busy.acquire(timeout=grace.left())
        self._pool.shutdown(kill_workers=True)


def _next(waiting: deque[int]) -> int | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def _ready(function: object) -> bool:
    """Receiving the function has imported its module."""
    return True


def _mask_interrupts(*, block: bool) -> None:
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK if block else signal.SIG_UNBLOCK, _INTERRUPTS)


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, which passes it on once, and never outlive the parent."""
    for number in _INTERRUPTS:
        signal.signal(number, lambda *_: None)
    _mask_interrupts(block=False)
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _interruptible(function: Callable[[Item], Result], item: Item) -> Result:
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return function(item)
    finally:
        signal.signal(signal.SIGTERM, before)


class _Cluster(Executor):
    """Dask gives the items of a worker that dies to the others."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask; run: pip install distributed") from None
        self._address = address
        try:
            self._client: Any = Client(address, timeout=CLUSTER_WAIT, set_as_default=False)
        except (OSError, ValueError):
            raise InputError(
                f"no Dask scheduler answers at {address}; start one, or leave out --scheduler"
            ) from None
        self.jobs = max(sum(self._client.nthreads().values()), 1)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        # A partial keeps Dask from reading an item as part of a task graph.
        futures = [self._client.submit(partial(function, item), pure=False) for item in items]
        try:
            return [self._result(future) for future in futures]
        except (KilledWorker, FutureCancelledError):
            raise self._lost("lost the work") from None

    def _result(self, future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=CLUSTER_WAIT)
            except TimeoutError:
                if future.status == "error":
                    raise
                if not self._client.nthreads():
                    raise self._lost("has no workers") from None

    def _lost(self, trouble: str) -> ModelgenError:
        return ModelgenError(
            f"the cluster at {self._address} {trouble}; check its logs, or leave out --scheduler"
        )

    def close(self) -> None:
        self._client.close()
