"""Puts a process's queries ahead of its indexing."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Each second of work earns this many of waiting, so that indexing keeps a fifth of the time under any load.
_WAITING_EARNED = 4
_LONGEST_WAIT_SECONDS = 0.4


class _Patience(threading.local):
    seconds = _LONGEST_WAIT_SECONDS
    resumed = 0.0


class Precedence:
    """Indexing works in short steps, and gives way before each."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._queries = 0
        self._patience = _Patience()

    @contextmanager
    def query(self) -> Iterator[None]:
        self._count(+1)
        try:
            yield
        finally:
            self._count(-1)

    def give_way(self) -> None:
        """Wait until no query is running, or this thread's patience is spent."""
        if not self._queries:
            return
        own, started = self._patience, time.monotonic()
        allowed = min(own.seconds + _WAITING_EARNED * (started - own.resumed), _LONGEST_WAIT_SECONDS)
        with self._changed:
            self._changed.wait_for(lambda: not self._queries, allowed)
        own.resumed = time.monotonic()
        own.seconds = allowed - (own.resumed - started)

    def _count(self, change: int) -> None:
        with self._changed:
            self._queries += change
            self._changed.notify_all()
