"""Each key's requests a minute. Every gateway worker counts by itself, so that no search waits for Redis."""

import math
import time

from cachetools import TTLCache

from forage.errors import Code, ForageError
from forage_gateway.access.keys import Key

_MINUTE = 60
_KEYS_COUNTED = 100_000


class RateError(ForageError):
    def __init__(self, key: Key, seconds: float) -> None:
        super().__init__(
            Code.TOO_MANY_REQUESTS,
            f"This key may make {key.requests_per_minute:,} requests a minute. "
            "Send this again after `Retry-After` seconds.",
        )
        self.headers = {"Retry-After": str(math.ceil(seconds))}


class Rates:
    """A bucket for each key, which holds a minute's requests and refills evenly. For the event loop only."""

    def __init__(self) -> None:
        # When each bucket will be full again. That is within a minute, so it can then be forgotten.
        self._full_at: TTLCache[str, float] = TTLCache(_KEYS_COUNTED, _MINUTE)

    def count(self, key: Key) -> None:
        if key.is_admin:
            return
        now = time.monotonic()
        owed = max(self._full_at.get(key.id, now) - now, 0) + _MINUTE / key.requests_per_minute
        if owed > _MINUTE:
            raise RateError(key, owed - _MINUTE)
        self._full_at[key.id] = now + owed
