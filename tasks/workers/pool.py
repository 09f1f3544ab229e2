"""A pool of worker processes that any program can start, and that ends with that program."""

import ctypes
import gc
import logging
import os
import resource
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any, Generic, ParamSpec, TypeVar

from loky.backend.context import LokyContext
from loky.backend.process import LokyProcess
from pebble import ProcessExpired, ProcessPool

_P = ParamSpec("_P")
_Result = TypeVar("_Result")
_ENVIRONMENT = {
    "PYTHONSAFEPATH": "1",  # The working folder may be a stranger's crawl.
    "OPENBLAS_NUM_THREADS": "1",  # Each process has one core.
    "OMP_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}
_LIFE_SECONDS = 0.25
_M_ARENA_MAX = -8


class StoppedError(Exception):
    """The run was told to stop, and its workers are gone."""


class WorkerDiedError(Exception):
    """The process that had a job has died."""


class _Process(LokyProcess):  # type: ignore[misc]
    """Unlike multiprocessing's own, it does not import the caller's script, which therefore needs no guard."""

    def __init__(self, **options: Any) -> None:
        super().__init__(env=_ENVIRONMENT, **options)

    def terminate(self) -> None:
        """Nothing in a worker needs saving, and one may be stuck in a parser."""
        if self.is_alive():
            os.kill(self.pid, signal.SIGKILL)


class _Context(LokyContext):  # type: ignore[misc]
    Process = _Process


class Job(Generic[_Result]):
    """A future that also ends when its pool does, which pebble's does not."""

    def __init__(self, future: Future[_Result], has_ended: Callable[[], Exception | None]) -> None:
        self._future, self._has_ended = future, has_ended

    def done(self) -> bool:
        """Whether `result` would return at once."""
        return self._future.done() or self._has_ended() is not None

    def result(self) -> _Result:
        """Wait for what the job returns, or raise what it raised."""
        while not self.done():
            with suppress(TimeoutError):
                self._future.exception(_LIFE_SECONDS)
        if not self._future.done() or isinstance(self._future.exception(), ProcessExpired | BrokenProcessPool):
            raise self._has_ended() or WorkerDiedError()
        return self._future.result()


class Pool:
    """A process that dies takes only its own job with it, and is replaced unless it had state to lose."""

    def __init__(self, size: int, *, has_state: bool = False) -> None:
        self._size, self._has_state = size, has_state
        self._lock = threading.Lock()
        self._pool: ProcessPool | None = None
        self._is_closed = False

    def submit(self, job: Callable[_P, _Result], /, *args: _P.args, **kwargs: _P.kwargs) -> Job[_Result]:
        """Start a job, and the processes if need be."""
        with self._lock:
            if self._is_closed:
                raise StoppedError
            if self._pool and not self._pool.active:  # A process died between jobs.
                if self._has_state:
                    raise WorkerDiedError
                self._end()
            pool = self._pool = self._pool or _start(self._size)
            return Job(pool.schedule(job, args, kwargs), lambda: self._why_ended(pool))

    def close(self) -> None:
        """End all the processes at once."""
        with self._lock:
            self._is_closed = True
            self._end()

    def _end(self) -> None:
        if self._pool:
            self._pool.stop()  # type: ignore[no-untyped-call]
            self._pool.join()
            self._pool = None

    def _why_ended(self, pool: ProcessPool) -> Exception | None:
        return StoppedError() if self._is_closed else None if pool.active else WorkerDiedError()


def share_one_heap() -> None:
    """Keep glibc from holding a heap for each thread, which costs a crawl hundreds of MB. Others have no such call."""
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _start(size: int) -> ProcessPool:
    # Processes inherit the mask, which leaves it to this one to decide what a signal to their whole group means.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        pool = ProcessPool(size, initializer=_set_up, initargs=[os.getpid()], context=_Context())
        pool.schedule(int)
        return pool
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _set_up(parent: int) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    share_one_heap()
    logging.disable()  # Libraries warn about broken pages, which already have an outcome.
    gc.set_threshold(200_000, 50, 50)  # Parsing makes few cycles, and a full pass would walk every cache.
    # Hundreds of fetching threads would otherwise wake every 5 ms to ask for the GIL, and interrupt each other.
    sys.setswitchinterval(0.1)
    with suppress(AttributeError, OSError):  # Linux only.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    with suppress(ValueError, OSError):  # A socket for each host; macOS allows 256 files unless asked.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 8_192 if hard < 0 else min(8_192, hard)), hard))
    threading.Thread(target=_exit_with, args=[parent], daemon=True).start()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_LIFE_SECONDS)
    os._exit(1)
