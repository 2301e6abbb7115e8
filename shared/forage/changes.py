"""Which documents of an index have changed, for the services that keep something derived from them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson
from redis import Redis

# Writes, or parts of them. A follower that falls further behind reads the whole index again.
_KEPT = 2000
_READ_AT_ONCE = 16


class Announcement(NamedTuple):
    entry: bytes
    revision: int


class Changes:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def announce(self, uid: str, revision: int, ids: Sequence[str]) -> None:
        """These may differ, or be gone, from `revision` on. Said first, so that a crash hides none."""
        if ids:
            self._redis.xadd(_stream(uid), {"revision": revision, "ids": orjson.dumps(ids)}, maxlen=_KEPT)

    def between(self, uid: str, seen: int, revision: int) -> set[str] | None:
        """The ids that may differ between the two revisions, or None if that is no longer known."""
        ids: set[str] = set()
        newest, read = b"+", 0
        while True:
            entries: Any = self._redis.xrevrange(_stream(uid), max=newest, count=_READ_AT_ONCE)
            if not entries:
                return ids if read < _KEPT else None
            for _, fields in entries:
                if int(fields[b"revision"]) <= seen:
                    return ids
                if int(fields[b"revision"]) <= revision:
                    ids.update(orjson.loads(fields[b"ids"]))
            newest, read = b"(" + entries[-1][0], read + len(entries)

    def latest(self, uid: str) -> Announcement | None:
        entries: Any = self._redis.xrevrange(_stream(uid), count=1)
        return next((Announcement(entry, int(fields[b"revision"])) for entry, fields in entries), None)

    def forget(self, uid: str) -> None:
        self._redis.delete(_stream(uid))


def _stream(uid: str) -> str:
    return f"forage:changes:{uid}"
