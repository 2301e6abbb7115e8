"""Runs the steps of a call: a query's at once, and indexing's on the cores that queries leave idle."""

import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from forage.errors import Code, ForageError
from forage.precedence import Precedence
from forage_encoder.shelf import Wanted, steps_at_once

Step = TypeVar("Step")
Result = TypeVar("Result")

_INDEXING_NICENESS = 10


class Scheduler:
    def __init__(self, threads: int) -> None:
        self._indexers = ThreadPoolExecutor(steps_at_once(threads), "indexing", _be_nice)
        self._precedence = Precedence()

    def run(
        self, work: Callable[[Step], Result], steps: Iterable[Step], *, query: bool, wanted: Wanted
    ) -> list[Result]:
        def take(step: Step) -> Result:
            if not query:
                self._precedence.give_way()
            if not wanted():
                raise ForageError(Code.UNAVAILABLE, "The caller stopped waiting.")
            return work(step)

        if not query:
            return list(self._indexers.map(take, steps))
        with self._precedence.query():
            return [take(step) for step in steps]


def _be_nice() -> None:
    """So that the other services' share of a search goes first too. Elsewhere a thread has no niceness."""
    if sys.platform == "linux":
        os.nice(_INDEXING_NICENESS)
