"""Connections to Redis, with every wait bounded."""

from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from forage.errors import Code, ForageError

# A 100 MB write has to reach the disk within this.
_REPLY_SECONDS = 30


def connect(url: str) -> Redis:
    # The client's own retries could send a write twice; the pool replaces dead connections without them.
    return Redis.from_url(
        url, socket_timeout=_REPLY_SECONDS, socket_connect_timeout=2, retry=Retry(NoBackoff(), 0)
    )


def unavailable() -> ForageError:
    return ForageError(Code.UNAVAILABLE, "Redis cannot be reached or cannot write. Try again shortly.")
