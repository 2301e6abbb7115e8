"""Sessions in Redis. Each is one hash, so it expires whole and lives on one node of a cluster.

header     a SessionHeader
need       the number of the current need
need:N     its NeedLog
queries    the number of the last search
query:N    a SavedQuery
events     its SessionEvents

A sorted set lists each user's sessions by their last use, so that they can be erased.
"""

import secrets
import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from redis import Redis

from forage.errors import Code, ForageError
from forage.stored import FORMAT, check_format
from forage.v1.session_pb2 import NeedLog, SavedQuery, SessionEvents, SessionHeader

# Of one session. Older ones are forgotten, so that a session that never ends stays bounded.
KEPT_QUERIES = 1000

_LOAD = """
local need = redis.call('HGET', KEYS[1], 'need')
if not need then return end
return {need, unpack(redis.call('HMGET', KEYS[1], 'header', 'need:' .. need, 'events', 'query:' .. ARGV[1]))}
"""
# Appends only to the log that the caller has seen, so that what it checked there still holds.
_SAVE = """
local header, seen_need, seen_size, entries, query, seconds, kept = unpack(ARGV)
if header ~= '' then redis.call('HSET', KEYS[1], 'header', header)
elseif redis.call('EXISTS', KEYS[1]) == 0 then return 0 end
local need = redis.call('HGET', KEYS[1], 'need') or '0'
if need ~= seen_need then return 0 end
if seen_size == '' then
  need = redis.call('HINCRBY', KEYS[1], 'need', 1)
  redis.call('HDEL', KEYS[1], 'need:' .. (need - kept))
elseif redis.call('HSTRLEN', KEYS[1], 'need:' .. need) ~= tonumber(seen_size) then
  return 0
end
redis.call('HSET', KEYS[1], 'need:' .. need, (redis.call('HGET', KEYS[1], 'need:' .. need) or '') .. entries)
local number = redis.call('HINCRBY', KEYS[1], 'queries', 1)
redis.call('HSET', KEYS[1], 'query:' .. number, query)
redis.call('HDEL', KEYS[1], 'query:' .. (number - kept))
redis.call('EXPIRE', KEYS[1], seconds)
return number
"""
_EXTEND = """
local field, seen_size, more, seconds = unpack(ARGV)
if redis.call('HSTRLEN', KEYS[1], field) ~= tonumber(seen_size) then return 0 end
redis.call('HSET', KEYS[1], field, redis.call('HGET', KEYS[1], field) .. more)
return redis.call('EXPIRE', KEYS[1], seconds)
"""
_REPLACE = """
local field, seen, new, seconds = unpack(ARGV)
if redis.call('EXISTS', KEYS[1]) == 0 or (redis.call('HGET', KEYS[1], field) or '') ~= seen then return 0 end
redis.call('HSET', KEYS[1], field, new)
return redis.call('EXPIRE', KEYS[1], seconds)
"""


@dataclass(frozen=True)
class Session:
    """As it stood when it was loaded."""

    id: str
    header: SessionHeader
    # 0 until it is first saved.
    need: int = 0
    stored_log: bytes = b""
    stored_events: bytes = b""

    @classmethod
    def begin(cls, owner: str, index: str, edition: str, user_id: str | None) -> "Session":
        header = SessionHeader(
            format=FORMAT, owner=owner, index=index, edition=edition, user_id=user_id or ""
        )
        return cls(secrets.token_hex(16), header)

    def belongs_to(self, owner: str, edition: str) -> bool:
        return (self.header.owner, self.header.edition) == (owner, edition)

    @property
    def log(self) -> NeedLog:
        return NeedLog.FromString(self.stored_log)

    @cached_property
    def events(self) -> SessionEvents:
        return SessionEvents.FromString(self.stored_events)


@dataclass(frozen=True)
class Query:
    id: str
    session: Session
    stored: bytes

    @property
    def saved(self) -> SavedQuery:
        return SavedQuery.FromString(self.stored)

    @property
    def number(self) -> int:
        return int(self.id.partition(".")[2])


class Sessions:
    def __init__(self, redis: Redis, seconds: int) -> None:
        self._redis, self._seconds = redis, seconds
        scripts = map(redis.register_script, (_LOAD, _SAVE, _EXTEND, _REPLACE))
        self._load, self._save, self._extend, self._replace = scripts

    def find(self, session_id: str) -> Session | None:
        return self._read(session_id, "")[0]

    def find_query(self, query_id: str) -> Query | None:
        session_id, _, number = query_id.partition(".")
        session, stored = self._read(session_id, number)
        return Query(query_id, session, stored) if session and stored else None

    def latest_queries(self, session_id: str, count: int) -> dict[int, SavedQuery]:
        """By number, oldest first."""
        last = int(self._redis.hget(_key(session_id), "queries") or 1)
        numbers = range(max(last - count, 0) + 1, last + 1)
        stored: Any = self._redis.hmget(_key(session_id), [f"query:{number}" for number in numbers])
        return {n: SavedQuery.FromString(query) for n, query in zip(numbers, stored, strict=True) if query}

    def save(self, session: Session, entries: NeedLog, query: SavedQuery, new_need: bool) -> str | None:
        """Give the new query's id, or None if the session has changed or gone since it was loaded."""
        self._list(session.id, session.header)
        number = self._save(
            [_key(session.id)],
            [
                b"" if session.need else session.header.SerializeToString(),
                session.need,
                "" if new_need or not session.need else len(session.stored_log),
                entries.SerializeToString(),
                query.SerializeToString(),
                self._seconds,
                KEPT_QUERIES,
            ],
        )
        return f"{session.id}.{number}" if number else None

    def extend(self, query: Query, more: SavedQuery) -> bool:
        """Merge `more` into the query, unless that has changed or gone since it was loaded."""
        self._list(query.session.id, query.session.header)
        arguments: list[str | int | bytes] = [
            f"query:{query.number}",
            len(query.stored),
            more.SerializeToString(),
            self._seconds,
        ]
        return bool(self._extend([_key(query.session.id)], arguments))

    def replace_events(self, session: Session, events: SessionEvents) -> bool:
        """Unless they have changed, or the session has gone, since it was loaded."""
        self._list(session.id, session.header)
        return self._swap(session.id, "events", session.stored_events, events.SerializeToString())

    def claim(self, session: Session, user_id: str | None) -> Session:
        """The session as this user's. One who signs in on the way keeps theirs; another user's is refused."""
        if not user_id or user_id == session.header.user_id:
            return session
        if session.header.user_id:
            raise session_not_found(session.id)
        header = SessionHeader()
        header.CopyFrom(session.header)
        header.user_id = user_id
        self._list(session.id, header)
        if self._swap(session.id, "header", session.header.SerializeToString(), header.SerializeToString()):
            return replace(session, header=header)
        if changed := self.find(session.id):
            return self.claim(changed, user_id)
        raise session_not_found(session.id)

    def erase_user(self, uid: str, user_id: str) -> int:
        """End the user's sessions on the index, and give their number."""
        listing = _listing(uid, user_id)
        ended = 0
        for session_id, _ in list(self._redis.zscan_iter(listing)):
            ended += self._redis.delete(_key(session_id.decode()))
            self._redis.zrem(listing, session_id)
        return ended

    def delete(self, session_id: str) -> None:
        self._redis.delete(_key(session_id))

    def _swap(self, session_id: str, field: str, seen: bytes, new: bytes) -> bool:
        arguments: list[str | int | bytes] = [field, seen, new, self._seconds]
        return bool(self._replace([_key(session_id)], arguments))

    def _list(self, session_id: str, header: SessionHeader) -> None:
        """Before each write and for longer, so that no session outlives its entry."""
        if header.user_id:
            listing, now = _listing(header.edition.partition(".")[0], header.user_id), time.time()
            pipe = self._redis.pipeline(transaction=False)
            pipe.zadd(listing, {session_id: now})
            pipe.zremrangebyscore(listing, 0, now - 2 * self._seconds)
            pipe.expire(listing, 2 * self._seconds)
            pipe.execute()

    def _read(self, session_id: str, query_number: str) -> tuple[Session | None, bytes | None]:
        found = self._load([_key(session_id)], [query_number])
        if not found:
            return None, None
        need, stored_header, log, events, query = found
        header = SessionHeader.FromString(stored_header)
        check_format(header.format, "The session")
        return Session(session_id, header, int(need), log, events or b""), query


def session_not_found(session_id: str) -> ForageError:
    return ForageError(
        Code.SESSION_NOT_FOUND,
        f"The session `{session_id[:80]}` is unknown, has expired, or belongs to another key, user or index. "
        "Leave `session_id` out to begin a new one.",
    )


def query_not_found(query_id: str) -> ForageError:
    return ForageError(
        Code.QUERY_NOT_FOUND,
        f"`query_id` is `{query_id[:80]}`, which is unknown, has expired with its session, or belongs to "
        "another key or index. Send the search again.",
    )


def _listing(uid: str, user_id: str) -> str:
    return f"forage:sessions-of:{uid}:{user_id}"


def _key(session_id: str) -> str:
    return f"forage:session:{session_id}"
