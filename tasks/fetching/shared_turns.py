"""Turns at hosts and addresses, shared by all of a user's crawls on this machine.

They meet in one file of fixed size, where the hash of a name picks a slot. A slot holds times and no name. Two names
that share a slot share their turns, which is rare, and errs on the polite side.
"""

import fcntl
import os
import secrets
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from platformdirs import user_state_path

from thresher.models.errors import ThresherError
from thresher.models.hashing import hash63

# With 256 hosts in use, about one in 800 shares its slot. The file is sparse, and 16 MiB at most.
_HOST_SLOTS, _ADDRESS_SLOTS = 3 * 2**16, 2**16
_LAYOUT = struct.Struct("<5dq16x")
_TABLE_BYTES = (_HOST_SLOTS + _ADDRESS_SLOTS) * _LAYOUT.size
# A crawl keeps first place in the queue for this long after it last asked, so one that has ended holds up nobody.
CLAIM_SECONDS = 1.0


@dataclass(slots=True)
class _Slot:
    last_at: float  # When a host last answered, or when an address's last reserved request starts.
    delay: float  # Of the crawl that made that request.
    busy_until: float  # When the request in flight must have ended; zero if there is none.
    claim_since: float  # Since when the first crawl in the queue has waited.
    claimed_at: float  # When that crawl last asked.
    holder: int  # The process with the request in flight.


class _Table:
    """This process's hold on the file. There is one, since closing any descriptor would drop all of its locks."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()  # Locks on a file do not tell threads apart.
        # A byte past the slots, which stays locked for exactly as long as this process lives.
        self.process = _TABLE_BYTES + secrets.randbits(48)
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
            fcntl.lockf(self._descriptor, fcntl.LOCK_EX, 1, self.process)
        except OSError as error:
            raise ThresherError(
                f"{path}, where crawls share their delay, cannot be used ({error.strerror}). "
                "Set XDG_STATE_HOME to a folder that you can write to."
            ) from None

    @contextmanager
    def edit(self, number: int) -> Iterator[_Slot]:
        """A slot, which nobody else sees until its changes are written."""
        size, start = _LAYOUT.size, number * _LAYOUT.size
        with self._lock:
            fcntl.lockf(self._descriptor, fcntl.LOCK_EX, size, start)
            try:
                slot = _Slot(*_LAYOUT.unpack(os.pread(self._descriptor, size, start).ljust(size, b"\0")))
                yield slot
                os.pwrite(self._descriptor, _LAYOUT.pack(*(getattr(slot, name) for name in _Slot.__slots__)), start)
            finally:
                fcntl.lockf(self._descriptor, fcntl.LOCK_UN, size, start)

    def is_alive(self, process: int) -> bool:
        """Whether a process still holds its byte."""
        if process == self.process:
            return True
        try:
            fcntl.lockf(self._descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, process)
        except (BlockingIOError, PermissionError):  # POSIX allows either.
            return True
        fcntl.lockf(self._descriptor, fcntl.LOCK_UN, 1, process)
        return False


_table_at = cache(_Table)


class SharedTurns:
    """One crawl's part in the turns. Between requests of two crawls, the shorter of their delays passes.

    So a host is asked no faster than the quicker crawl would ask it alone, and a slow crawl does not hold that one up.
    """

    def __init__(self, delay: float) -> None:
        self._table, self._delay = _table_at(user_state_path("thresher") / "turns"), delay
        # So a crawl that gives a request back while it waits keeps its rank in the queue.
        self._waiting_since: dict[str, float] = {}

    def take(self, host: str, *, crawl_delay: float, until: float) -> float | None:
        """Take a host's turn, until a time at the latest. If it is not to be had, return the earliest that it may be.

        Of the crawls that keep asking, the one that has waited longest is next.
        """
        with self._table.edit(hash63(host) % _HOST_SLOTS) as slot:
            now = time.time()
            since = self._waiting_since.setdefault(host, now)
            if slot.busy_until and (slot.busy_until < now or not self._table.is_alive(slot.holder)):
                slot.last_at, slot.busy_until = min(slot.busy_until, now), 0  # It was killed, or is suspended.
            slot.last_at = min(slot.last_at, now)  # The clock may have been set back.
            free_at = (now if slot.busy_until else slot.last_at) + max(min(slot.delay, self._delay), crawl_delay)
            if slot.claim_since < since and 0 <= now - slot.claimed_at < CLAIM_SECONDS:
                return max(free_at, now)
            if slot.busy_until or free_at > now:
                slot.claim_since, slot.claimed_at = since, now
                return free_at
            slot.delay, slot.busy_until, slot.holder, slot.claimed_at = self._delay, until, self._table.process, 0
            return None

    def release(self, host: str, *, was_used: bool) -> None:
        """End a turn. If a request was made in it, the delay starts now, and this crawl goes to the back."""
        with self._table.edit(hash63(host) % _HOST_SLOTS) as slot:
            if slot.holder == self._table.process:
                slot.busy_until = 0
            if was_used:
                slot.last_at = time.time()
                del self._waiting_since[host]

    def reserve(self, address: str, *, share: float, by: float) -> float:
        """The next moment for a request to an address, `share` of the delay after the last. It is held if by `by`."""
        with self._table.edit(_HOST_SLOTS + hash63(address) % _ADDRESS_SLOTS) as slot:
            now = time.time()
            is_clock_set_back = slot.claimed_at > now
            moment = now if is_clock_set_back else max(now, slot.last_at + share * min(slot.delay, self._delay))
            if moment <= by:
                slot.last_at, slot.delay, slot.claimed_at = moment, self._delay, now
            return moment
