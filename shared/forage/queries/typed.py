"""The searches of the last few seconds, in the sessions' Redis, until it shows which were finished."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson
from redis import Redis

_STREAM = "forage:typed"
# These bound it while the completion service is down.
_KEPT = 20_000
_KEPT_SECONDS = 600


class TypedQuery(NamedTuple):
    index_name: str
    uid: str
    # The key's filter; empty for none.
    key_filter: str
    visitor: str
    q: str
    # It began a need by itself, and it had hits.
    worth_offering: bool


class Entry(NamedTuple):
    id: bytes
    # In seconds since 1970.
    typed_at: float
    query: TypedQuery


class TypedQueries:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def add(self, query: TypedQuery) -> None:
        pipe = self._redis.pipeline(transaction=False)
        pipe.xadd(_STREAM, {"at": time.time(), "query": orjson.dumps(tuple(query))}, maxlen=_KEPT)
        pipe.expire(_STREAM, _KEPT_SECONDS)
        pipe.execute()

    def entries(self) -> list[Entry]:
        """The oldest first."""
        stored: Any = self._redis.xrange(_STREAM)
        return [Entry(id, float(f[b"at"]), TypedQuery(*orjson.loads(f[b"query"]))) for id, f in stored]

    def remove(self, entries: Sequence[Entry]) -> list[Entry]:
        """Give those that were still there."""
        pipe = self._redis.pipeline(transaction=False)
        for entry in entries:
            pipe.xdel(_STREAM, entry.id)
        return [entry for entry, removed in zip(entries, pipe.execute(), strict=True) if removed]
