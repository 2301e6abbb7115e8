"""The right to write to one index, which passes to another replica when its holder falls silent.

A holder that merely stalled does not know that it has been replaced. So the last taker's token is kept
beside the lease, and what a holder does in Redis takes effect only while that token is its own.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from redis import Redis
from redis.client import Pipeline
from redis.exceptions import LockNotOwnedError

SECONDS = 5

_TAKE = (
    "return redis.call('SET', KEYS[1], ARGV[1], 'NX', 'EX', ARGV[2]) and redis.call('SET', KEYS[2], ARGV[1])"
)
_RENEW = "return redis.call('GET', KEYS[2]) == ARGV[1] and redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2])"
_RELEASE = "return redis.call('GET', KEYS[2]) == ARGV[1] and redis.call('DEL', KEYS[1], KEYS[2])"


class Lease:
    def __init__(self, redis: Redis, uid: str) -> None:
        self._redis, self._token = redis, secrets.token_hex(16).encode()
        self._lease, self._taker = f"forage:lease:{uid}", f"forage:lease-taker:{uid}"

    def take(self) -> bool:
        return self._run(_TAKE)

    def renew(self) -> None:
        """Also one that ran out, if nobody has taken it since."""
        if not self._run(_RENEW):
            raise _replaced()

    def release(self) -> None:
        self._run(_RELEASE)

    @contextmanager
    def transaction(self, *watched: str) -> Iterator[Pipeline]:
        with self._redis.pipeline() as pipe:
            pipe.watch(self._taker, *watched)  # type: ignore[no-untyped-call]
            if pipe.get(self._taker) != self._token:
                raise _replaced()
            pipe.multi()
            yield pipe
            pipe.execute()

    def _run(self, script: str) -> bool:
        return bool(self._redis.eval(script, 2, self._lease, self._taker, self._token, SECONDS))


def _replaced() -> LockNotOwnedError:
    return LockNotOwnedError("Another replica has taken over.")
