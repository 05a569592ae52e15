"""Independent work on this machine's cores or on a Dask cluster, and the time left for it."""

from __future__ import annotations

import gc
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from modelgen.errors import InputError, ModelgenError

Item = TypeVar("Item")
Result = TypeVar("Result")

PATIENCE = 0.7
"""Seconds that a `map` runs alone before it starts other processes."""
_WARM_PATIENCE = 0.02
"""The same, once those processes are running."""
CLUSTER_WAIT = 10
"""Seconds to wait for a scheduler, or for a cluster to have a worker."""
_CLEAN_UP = 10
"""Seconds for an interrupted worker to stop its solver and remove its files, until it is killed."""
_LAST_STEPS = 1
"""Seconds for a thread or an orphaned worker that has been told to end."""
_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
"""loky takes 300 MB of growth for a leak, restarts the worker and warns. A large job needs that
much in earnest, and our workers end with the run."""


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

    def part(self, share: float = 1, at_most: float = math.inf) -> Deadline:
        """The moment when that share of the time left has gone, or sooner."""
        return Deadline(min(self.left() * share, at_most))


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
    jobs = jobs or cores()
    with closing(_Cluster(scheduler) if scheduler else _Local(jobs) if jobs > 1 else SERIAL) as one:
        yield one


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Local(Executor):
    """The caller begins on the items. If that takes a while, a pool of processes starts, and takes
    all that are left once it is ready. So a short run never waits for a process to start."""

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self._pool: _Pool | None = None
        self._closed = False
        self._lock = threading.Lock()

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        work = list(items)
        waiting = iter(list(enumerate(work)))
        futures: dict[int, Future[Result]] = {}
        handing = threading.Lock()

        def hand_over() -> None:
            with suppress(Exception):  # with no pool, the caller does it all
                pool = self._started()
                pool.submit(_ready, function).result()
                with handing:
                    for number, item in list(waiting):  # in one step, so the caller has a prefix
                        futures[number] = pool.submit(function, item)

        timer = threading.Timer(_WARM_PATIENCE if self._pool else PATIENCE, hand_over)
        timer.daemon = True
        try:
            if len(work) > 1:
                timer.start()
            results = [function(item) for _, item in waiting]
        finally:
            timer.cancel()
            with handing:  # waits for a hand-over, and leaves nothing for a later one
                list(waiting)
        for number in range(len(results), len(work)):
            # Whatever failed elsewhere is run here, which also raises errors in their order.
            if number in futures and futures[number].exception() is None:
                results.append(futures[number].result())
            else:
                results.append(function(work[number]))
        return results

    def _started(self) -> _Pool:
        with self._lock:
            if self._closed:
                raise ModelgenError("the executor is closed; open another")
            self._pool = self._pool or _Pool(self.jobs)
            return self._pool

    def close(self) -> None:
        with self._lock:
            self._closed = True
        if self._pool:
            self._pool.close()


class _Pool:
    """loky's processes. Each watches a pipe, which closes when this one is done or dies."""

    def __init__(self, jobs: int) -> None:
        from multiprocessing import Pipe, resource_tracker

        from loky import ProcessPoolExecutor

        watched, self._lifeline = Pipe(duplex=False)
        self._executor = ProcessPoolExecutor(
            jobs,
            initializer=_start_worker,
            initargs=(watched, os.getpid(), gc.get_threshold()),
            env=_NO_RESTARTS,
        )
        self._running: set[Future[Any]] = set()
        if hasattr(signal, "pthread_sigmask"):
            # Workers inherit the mask of this thread, so Ctrl-C reaches only their parent.
            # Starting a resource tracker would clear the mask, so that comes first.
            resource_tracker.ensure_running()
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        self._older_threads = threading.enumerate()
        self.submit(_ready, None)

    def submit(self, function: Callable[[Item], Result], item: Item) -> Future[Result]:
        future: Future[Result] = self._executor.submit(_work, function, item)
        if function is not _ready:
            self._running.add(future)
            future.add_done_callback(self._running.discard)
        return future

    def close(self) -> None:
        self._lifeline.close()
        wait(self._running.copy(), _CLEAN_UP)
        self._executor.shutdown(kill_workers=True)
        # The queue's thread frees a semaphore as it ends. If Python exits first, loky warns.
        for thread in threading.enumerate():
            if thread.name == "QueueFeederThread" and thread not in self._older_threads:
                thread.join(_LAST_STEPS)


def _ready(function: object) -> bool:
    """Receiving the function has imported its module."""
    return True


_dismissed = threading.Event()
"""Set in a worker whose parent wants no more results."""


def _start_worker(lifeline: Any, parent: int, collection: tuple[int, int, int]) -> None:
    """`parent` is given, as it may be dead by the time that a worker starts."""
    gc.set_threshold(*collection)
    signal.signal(signal.SIGTERM, lambda *_: None)
    main = threading.get_ident()

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        _dismissed.set()
        if hasattr(signal, "pthread_kill"):
            # A signal to the whole process may go to this thread, and leave the other asleep.
            signal.pthread_kill(main, signal.SIGTERM)
        while os.getppid() == parent:
            time.sleep(0.1)
        time.sleep(_LAST_STEPS)  # to clean up, as no parent is left to wait for that
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _work(function: Callable[[Item], Result], item: Item) -> Result:
    """In a worker, SIGTERM stops an item as Ctrl-C would."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if _dismissed.is_set():
            raise KeyboardInterrupt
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
