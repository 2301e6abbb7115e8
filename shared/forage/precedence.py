"""Puts a process's queries ahead of its indexing."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Under a stream of queries that never lets up, indexing still gets its turn.
_LONGEST_WAIT_SECONDS, _TURN_SECONDS = 0.4, 0.1


class Precedence:
    """Indexing works in short steps, and gives way before each."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._queries = 0
        self._turn_ends = 0.0

    @contextmanager
    def query(self) -> Iterator[None]:
        self._count(+1)
        try:
            yield
        finally:
            self._count(-1)

    def give_way(self) -> None:
        """Wait until no query is running."""
        if self._queries and time.monotonic() > self._turn_ends:
            with self._changed:
                if not self._changed.wait_for(lambda: not self._queries, _LONGEST_WAIT_SECONDS):
                    self._turn_ends = time.monotonic() + _TURN_SECONDS

    def _count(self, change: int) -> None:
        with self._changed:
            self._queries += change
            self._changed.notify_all()
