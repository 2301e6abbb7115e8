"""Live queries, in the durable Redis. Each is a visitor's vote, which can be capped and erased."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import orjson
from redis import Redis

from forage.queries.versions import bump
from forage_completion.corpus import Corpus
from forage_completion.phrases import Phrases
from forage_completion.settings import CompletionSettings

# Of one index. The oldest go first.
_KEPT = 100_000
_KEPT_SECONDS = 90 * 24 * 3600
# So that one visitor cannot push out everyone else's.
_VOTES_AN_HOUR = 30


class Vote(NamedTuple):
    visitor: str
    audience: str
    text: str
    # The keys of its words that documents held. When one of these leaves the index, so does the query.
    held: Sequence[str]


def audience_of(key_filter: str) -> str:
    return key_filter and hashlib.blake2b(key_filter.encode(), digest_size=8).hexdigest()


class LiveQueries:
    """Those that enough visitors of one audience have finished."""

    def __init__(self, weights: Mapping[str, float], held: Mapping[str, Sequence[str]]) -> None:
        self._weights, self._held = weights, held

    @cached_property
    def table(self) -> Phrases:
        return Phrases().plus(self._weights)

    def still_stands(self, text: str, corpus: Corpus) -> bool:
        return all(word in corpus.words for word in self._held.get(text, ()))


class Votes:
    def __init__(self, redis: Redis, session_redis: Redis, settings: CompletionSettings) -> None:
        self._redis, self._session_redis, self._settings = redis, session_redis, settings

    def cast(self, uid: str, votes: Sequence[Vote]) -> None:
        counting = self._session_redis.pipeline(transaction=False)
        for vote in votes:
            counting.incr(_counter(uid, vote.visitor))
            counting.expire(_counter(uid, vote.visitor), 3600, nx=True)
        so_far, now = counting.execute()[::2], time.time()
        allowed = {
            orjson.dumps(tuple(vote)): now
            for vote, n in zip(votes, so_far, strict=True)
            if n <= _VOTES_AN_HOUR
        }
        if allowed:
            pipe = self._redis.pipeline()
            pipe.zadd(_key(uid), allowed)
            pipe.zremrangebyrank(_key(uid), 0, -_KEPT - 1)
            pipe.zremrangebyscore(_key(uid), 0, now - _KEPT_SECONDS)
            pipe.expire(_key(uid), _KEPT_SECONDS)
            bump(pipe, uid, "votes")
            pipe.execute()

    def tally(self, uid: str) -> dict[str, LiveQueries]:
        """By audience."""
        voters: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
        held, now = {}, time.time()
        stored: list[Any] = sorted(self._redis.zscan_iter(_key(uid), count=1000), key=lambda vote: vote[1])
        for vote, cast_at in stored:
            if now - cast_at < _KEPT_SECONDS:
                visitor, audience, text, held_then = orjson.loads(vote)
                voters[audience, text][visitor], held[audience, text] = cast_at, held_then
        weights: dict[str, dict[str, float]] = defaultdict(dict)
        for (audience, text), times in voters.items():
            if len(times) >= self._settings.visitors:
                weights[audience][text] = sum(self._settings.faded(now - at) for at in times.values())
        return {
            audience: LiveQueries(offered, {text: held[audience, text] for text in offered})
            for audience, offered in weights.items()
        }

    def forget(self, uid: str, visitor: str) -> None:
        opening = orjson.dumps([visitor])[:-1]
        theirs = [
            vote for vote, _ in self._redis.zscan_iter(_key(uid), count=1000) if vote.startswith(opening)
        ]
        self._session_redis.delete(_counter(uid, visitor))
        if theirs:
            pipe = self._redis.pipeline()
            pipe.zrem(_key(uid), *theirs)
            bump(pipe, uid, "votes")
            pipe.execute()

    def erase(self, uid: str) -> None:
        self._redis.delete(_key(uid))


def _key(uid: str) -> str:
    return f"forage:votes:{uid}"


def _counter(uid: str, visitor: str) -> str:
    return f"forage:votes-cast:{uid}:{visitor}"
