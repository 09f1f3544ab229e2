"""Declare a function to be a Prefect task over a batch."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.context import FlowRunContext
from prefect.utilities.annotations import opaque

from thresher.models.errors import S3Error, StorageError

_P = ParamSpec("_P")
_Result = TypeVar("_Result")
# Long enough for a database to restart or a store to come back from a hiccup.
_RETRY_SECONDS = [1.0, 4.0]


def step(name: str) -> Callable[[Callable[_P, _Result]], Callable[_P, _Result]]:
    """Make a task that is never cached or persisted, and is retried after a transient fault.

    Its arguments are opaque: the UI draws an edge from the task that returned each, but Prefect does not walk through
    a batch in search of futures, which would cost more than the step. Outside a flow, it is a plain function.
    """

    def declare(function: Callable[_P, _Result]) -> Callable[_P, _Result]:
        as_task: Callable[..., _Result] = task(
            name=name,
            task_run_name=name,
            cache_policy=NO_CACHE,
            persist_result=False,
            retries=len(_RETRY_SECONDS),
            retry_delay_seconds=_RETRY_SECONDS,
            retry_condition_fn=_is_transient,
        )(function)

        @wraps(function)
        def call(*args: _P.args, **kwargs: _P.kwargs) -> _Result:
            if FlowRunContext.get() is None:
                return function(*args, **kwargs)
            return as_task(*map(opaque, args), **{key: opaque(value) for key, value in kwargs.items()})

        return call

    return declare


def _is_transient(_task: object, _run: object, state: State[Any]) -> bool:
    return isinstance(state.data, StorageError | S3Error | ConnectionError | TimeoutError)
