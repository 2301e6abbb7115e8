"""Holds an index's writes back for a moment, so that a backup can end on a state that stands still."""

import time

from redis import Redis

# It lapses by itself, so a backup that dies or stalls holds nothing up for long.
_SECONDS = 10
_POLL_SECONDS = 0.02


class Pauses:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def hold(self, uid: str) -> None:
        """The write that is under way, or else the next one, still ends."""
        self._redis.set(_key(uid), 1, ex=_SECONDS)

    def release(self, uid: str) -> None:
        self._redis.delete(_key(uid))

    def wait_out(self, uid: str) -> None:
        while self._redis.exists(_key(uid)):
            time.sleep(_POLL_SECONDS)


def _key(uid: str) -> str:
    return f"forage:pause:{uid}"
