"""What Thresher may do to the process that it runs in. The command owns its process; the library is a guest."""

import gc
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from typing import Generic, TypeVar

CONSOLE_LEVEL, TASK_LEVEL = "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "PREFECT_LOGGING_LOGGERS_PREFECT_TASK_RUNS_LEVEL"
_Value = TypeVar("_Value")
_owned = threading.Event()
_loading = threading.Lock()
_is_quiet = ContextVar("is_quiet", default=False)


def own_process() -> None:
    """Declare that nothing but Thresher runs in this process, so that nothing needs to be put back."""
    _owned.set()


def is_guest() -> bool:
    """Whether the process is someone else's program."""
    return not _owned.is_set()


class Shared(Generic[_Value]):
    """A context with effects on the whole process. The first of the threads that use it enters, and the last leaves."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.value: _Value | None = None
        self._users, self._entered = 0, ExitStack()

    @contextmanager
    def using(self, context: Callable[[], AbstractContextManager[_Value]]) -> Iterator[_Value]:
        """Yield the value of the context that is open, or else of this one."""
        with self.lock:
            if self.value is None:
                self.value = self._entered.enter_context(context())
            self._users += 1
        try:
            yield self.value
        finally:
            with self.lock:
                self._users -= 1
                if not self._users:
                    self.value = None
                    self._entered.close()


@contextmanager
def variables(**values: str) -> Iterator[dict[str, str]]:
    """Set environment variables for the length of a block."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield values
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def quick_imports() -> Iterator[None]:
    """Keep the garbage collector from walking Prefect's half a million objects, now and in every later pass."""
    if is_guest():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()


def load_prefect_as_guest() -> None:
    """Import Prefect with the host's own settings, which it reads once, and keep the host's logging as it is."""
    with _loading:
        if not is_guest() or "prefect.main" in sys.modules:
            return
        root = logging.getLogger()
        with variables(DO_NOT_TRACK="1"), _keeping_logging():
            own = list(root.handlers)
            import prefect.main  # noqa: F401

            consoles = [handler for handler in root.handlers if handler not in own]
        for console in consoles:  # The host's flows still log to it, unless the host sets up logging of its own.
            console.addFilter(lambda _: not root.handlers)
            logging.getLogger("prefect").addHandler(console)


@contextmanager
def quiet_prefect() -> Iterator[None]:
    """In this context, have a Prefect that is already set up log as `CONSOLE_LEVEL` and `TASK_LEVEL` would have it."""

    def for_console(record: logging.LogRecord) -> bool:
        return not (_is_quiet.get() and record.name.partition(".")[0] == "prefect")

    def for_tasks(record: logging.LogRecord) -> bool:
        return not _is_quiet.get() or record.levelno >= logging.WARNING

    consoles = [*logging.getLogger().handlers, *logging.getLogger("prefect").handlers]
    with ExitStack() as stack:
        stack.callback(_is_quiet.reset, _is_quiet.set(True))
        for console in consoles if CONSOLE_LEVEL not in os.environ else ():
            console.addFilter(for_console)
            stack.callback(console.removeFilter, for_console)
        if TASK_LEVEL not in os.environ:
            (tasks := logging.getLogger("prefect.task_runs")).addFilter(for_tasks)
            stack.callback(tasks.removeFilter, for_tasks)
        yield


@contextmanager
def _keeping_logging() -> Iterator[None]:
    """Undo what a `dictConfig` does to the loggers that exist. It would also close every handler that it can find."""
    named = [one for one in logging.root.manager.loggerDict.values() if isinstance(one, logging.Logger)]
    states = [
        (logger, logger.level, list(logger.handlers), logger.propagate)
        for logger in (logging.root, *named)
        if logger.name.partition(".")[0] != "prefect"
    ]
    registry, names = vars(logging)["_handlerList"], vars(logging)["_handlers"]
    hidden, hidden_names = list(registry), dict(names)
    registry.clear()
    try:
        yield
    finally:
        registry[:0] = hidden
        names.update(hidden_names)
        for logger, level, handlers, propagates in states:
            logger.setLevel(level)
            logger.handlers, logger.propagate = handlers, propagates
