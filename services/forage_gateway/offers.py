"""Tells whether completions are taken, with no help from the client: a search for one just offered takes it.

The sessions' Redis holds each visitor's latest offer for a minute, as hashes, so any gateway can tell.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from prometheus_client import Counter, Histogram
from redis import Redis
from redis.exceptions import RedisError

from forage.metrics import COUNTS
from forage.text.wording import MAX_CHARACTERS, shown

_SECONDS = 60
_PHRASES = Counter("forage_phrases", "Searches with a `q`", registry=COUNTS)
_TAKEN = Histogram(
    "forage_completion_taken_position",
    "Where a completion that was then searched for stood in its list, from 1",
    buckets=(1, 2, 3, 5, 10),
    registry=COUNTS,
)


class Offers:
    def __init__(self, session_redis: Redis) -> None:
        self._redis = session_redis

    def note(self, index: str, visitor: str, prefix: str, completions: Sequence[str]) -> None:
        # What has been typed out in full is not taken from the list.
        typed = shown(prefix)
        offer = b" ".join(b"-" if text == typed else _hash(text) for text in completions)
        with suppress(RedisError):
            self._redis.set(_key(index, visitor), offer, ex=_SECONDS)

    def count_search(self, index: str, visitor: str, q: str) -> None:
        """Another search leaves the offer standing, for a page may search at every keystroke."""
        _PHRASES.inc()
        with suppress(RedisError):
            offer: Any = self._redis.get(_key(index, visitor))
            if not offer or len(q) > MAX_CHARACTERS:
                return
            offered, asked = offer.split(), _hash(shown(q))
            # Of two searches at once, one deletes it.
            if asked in offered and self._redis.delete(_key(index, visitor)):
                _TAKEN.observe(offered.index(asked) + 1)


def _hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=6).hexdigest().encode()


def _key(index: str, visitor: str) -> str:
    return f"forage:offer:{index}:{visitor}"
