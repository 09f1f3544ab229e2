"""Wait for a call to Dask, neither for ever nor in silence.

Dask's own timeouts will not do. Most calls have none, and one that expires just as a result is being collected cancels
a task that the client shares among all its futures, after which none of them gives a result.
"""

import logging
import time
from collections.abc import Callable
from concurrent import futures
from contextvars import copy_context
from typing import TypeVar

from pebble import concurrent

from thresher.models.errors import ThresherError

_Result = TypeVar("_Result")
# Twice the time after which a scheduler, by default, replaces a frozen worker. The crawl can go on from that.
PATIENCE_SECONDS = 600
_CHECK_SECONDS, _NOTICE_SECONDS = 2, 30


class NoAnswerError(ThresherError):
    """A part of the cluster has not answered in time."""


def answer_of(
    who: str, call: Callable[[], _Result], *, check: Callable[[], object], seconds: float = PATIENCE_SECONDS
) -> _Result:
    """What a call returns or raises. Meanwhile `check` is called now and then, and may end the wait by raising."""
    answer: futures.Future[_Result] = concurrent.thread(daemon=True)(copy_context().run)(call)
    started, notice_at = time.monotonic(), _NOTICE_SECONDS
    while futures.wait([answer], _CHECK_SECONDS).not_done:
        check()
        waited = time.monotonic() - started
        silence = f"{who} has not answered for {waited:.0f} s."
        if waited >= seconds:
            raise NoAnswerError(f"{silence} Restart it, and run the crawl again.")
        if waited >= notice_at:
            notice_at *= 2
            # The only level that a command's console shows.
            logging.getLogger("thresher").critical("%s The crawl waits for up to %d s.", silence, seconds)
    return answer.result()
