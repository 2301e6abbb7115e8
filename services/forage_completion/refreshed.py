"""A value that is made again in the background when what it was made from has changed."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextlib import suppress
from typing import Generic, TypeVar

T = TypeVar("T")

log = logging.getLogger(__name__)

# It rests this many times as long as its last making took, so a stream of changes costs little.
_REST = 20
_LONGEST_REST_SECONDS = 300
_RETRY_SECONDS = 2


class Refreshed(Generic[T]):
    def __init__(self, value: T) -> None:
        self.value = value
        self.version: Hashable = None
        self._lock = threading.Lock()
        self._making: Future[None] | None = None
        self._rested_at = 0.0

    def get(self, version: Hashable, make: Callable[[], T], seconds: float, urgent: bool = False) -> T:
        """The value, which is an older one if the making rests, fails, or takes more than `seconds`."""
        if version == self.version or (not urgent and time.monotonic() < self._rested_at):
            return self.value
        with self._lock:
            if not self._making or self._making.done():
                self._making = Future()
                threading.Thread(target=self._make, args=(version, make, self._making), daemon=True).start()
            making = self._making
        with suppress(TimeoutError):
            making.result(seconds)
        return self.value

    def _make(self, version: Hashable, make: Callable[[], T], making: Future[None]) -> None:
        started = time.monotonic()
        try:
            self.value, self.version = make(), version
        except Exception as error:
            log.warning("Completions go on with older data: %r", error)
            time.sleep(_RETRY_SECONDS)
        ended = time.monotonic()
        self._rested_at = ended + min(_REST * (ended - started), _LONGEST_REST_SECONDS)
        making.set_result(None)
