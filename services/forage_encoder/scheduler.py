"""Puts queries ahead of indexing."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from forage.errors import Code, ForageError
from forage_encoder.shelf import Wanted

Step = TypeVar("Step")
Result = TypeVar("Result")

# Steps side by side fill the cores that one step leaves idle, as when it decodes a picture.
_MOST_INDEXING_STEPS = 4
# Under a stream of queries that never lets up, indexing still moves.
_LONGEST_YIELD_SECONDS = 0.5


class Scheduler:
    """Work comes in short steps. A query's start at once; indexing's wait until no query is running."""

    def __init__(self, threads: int) -> None:
        self._indexers = ThreadPoolExecutor(min(threads, _MOST_INDEXING_STEPS), "indexing")
        self._changed = threading.Condition()
        self._queries = 0

    def run(
        self, work: Callable[[Step], Result], steps: Iterable[Step], *, query: bool, wanted: Wanted
    ) -> list[Result]:
        def take(step: Step) -> Result:
            if not query:
                with self._changed:
                    self._changed.wait_for(lambda: not self._queries, _LONGEST_YIELD_SECONDS)
            if not wanted():
                raise ForageError(Code.UNAVAILABLE, "The caller stopped waiting.")
            return work(step)

        if not query:
            return list(self._indexers.map(take, steps))
        self._count_queries(+1)
        try:
            return [take(step) for step in steps]
        finally:
            self._count_queries(-1)

    def _count_queries(self, change: int) -> None:
        with self._changed:
            self._queries += change
            self._changed.notify_all()
