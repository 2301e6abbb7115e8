"""Which documents of an index have changed, for the services that keep something derived from them."""

from collections.abc import Sequence

import orjson
from redis import Redis

# Writes. A follower that falls further behind reads the whole index again.
_KEPT = 2000


class Changes:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def announce(self, uid: str, revision: int, ids: Sequence[str]) -> None:
        """These may differ, or be gone, from `revision` on. Said first, so that a crash hides none."""
        if ids:
            self._redis.xadd(_stream(uid), {"revision": revision, "ids": orjson.dumps(ids)}, maxlen=_KEPT)

    def forget(self, uid: str) -> None:
        self._redis.delete(_stream(uid))


def _stream(uid: str) -> str:
    return f"forage:changes:{uid}"
