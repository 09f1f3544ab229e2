"""Declare a function to be a Prefect task over a batch."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State

from thresher.models.errors import StorageError, StoreError

_P = ParamSpec("_P")
_Result = TypeVar("_Result")
# Long enough for a database to restart or a store to come back from a hiccup.
_RETRY_SECONDS = [1.0, 4.0]


class Sealed:
    """Keeps Prefect from walking through a batch in search of futures, which costs more than the step."""

    def __init__(self, value: Any) -> None:
        self.value = value


class _Call(Sealed):
    """A step's call, which holds the open crawl. Prefect sends a task's parameters along to its tasks on Dask."""

    def __reduce__(self) -> tuple[type[Sealed], tuple[None]]:
        return Sealed, (None,)


def step(name: str, *, retry: bool = True) -> Callable[[Callable[_P, _Result]], Callable[_P, _Result]]:
    """Make a task that is never cached or persisted, and that is retried after a passing fault."""

    def declare(function: Callable[_P, _Result]) -> Callable[_P, _Result]:
        @task(
            name=name,
            task_run_name=name,
            description=function.__doc__,
            cache_policy=NO_CACHE,
            persist_result=False,
            retries=len(_RETRY_SECONDS) * retry,
            retry_delay_seconds=_RETRY_SECONDS,
            retry_condition_fn=_is_passing,
        )
        def run(call: Sealed) -> Sealed:
            return Sealed(call.value())

        @wraps(function)
        def run_as_task(*args: _P.args, **kwargs: _P.kwargs) -> _Result:
            result: _Result = run(_Call(lambda: function(*args, **kwargs))).value
            return result

        return run_as_task

    return declare


def _is_passing(_task: object, _run: object, state: State[Any]) -> bool:
    return isinstance(state.data, StorageError | StoreError | ConnectionError | TimeoutError)
