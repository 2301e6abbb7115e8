"""Counters that tell a replica, in one read, which of an index's queries it has to load again."""

from typing import Any, NamedTuple

from redis import Redis
from redis.client import Pipeline

_INDEXES = "forage:query-indexes"


class Versions(NamedTuple):
    # Grows when the imported log loses rows. Within one era it is only appended to.
    log_era: int = 0
    imports: int = 0
    votes: int = 0
    blocked: int = 0


def read_versions(redis: Redis, uid: str) -> Versions:
    numbers: list[Any] = redis.hmget(_key(uid), Versions._fields)
    return Versions(*(int(number or 0) for number in numbers))


def bump(pipe: Pipeline, uid: str, counter: str) -> None:
    pipe.hincrby(_key(uid), counter)
    register(pipe, uid)


def register(pipe: Pipeline, uid: str) -> None:
    """Note that the index has something to erase when it is deleted."""
    pipe.sadd(_INDEXES, uid)


def registered(redis: Redis) -> set[str]:
    uids: set[Any] = redis.smembers(_INDEXES)
    return {uid.decode() for uid in uids}


def unregister(redis: Redis, uid: str) -> None:
    redis.delete(_key(uid))
    redis.srem(_INDEXES, uid)


def _key(uid: str) -> str:
    return f"forage:query-versions:{uid}"
