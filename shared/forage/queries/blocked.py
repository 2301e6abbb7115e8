"""The phrases that an admin has barred from an index's completions and corrections."""

from collections.abc import Sequence
from typing import Any

from redis import Redis

from forage.queries.versions import bump

MAX_BLOCKED = 1000


class BlockedPhrases:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def get(self, uid: str) -> list[str]:
        phrases: set[Any] = self._redis.smembers(_key(uid))
        return sorted(phrase.decode() for phrase in phrases)

    def replace(self, uid: str, phrases: Sequence[str]) -> None:
        pipe = self._redis.pipeline()
        pipe.delete(_key(uid))
        if phrases:
            pipe.sadd(_key(uid), *phrases)
        bump(pipe, uid, "blocked")
        pipe.execute()


def _key(uid: str) -> str:
    return f"forage:blocked:{uid}"
