"""Sessions in Redis. Each is one hash, so it expires whole and lives on one node of a cluster.

header     a SessionHeader
need       the number of the current need
need:N     its NeedLog
queries    the number of the last search
query:N    a SavedQuery
"""

import secrets
from dataclasses import dataclass

from redis import Redis

from forage.errors import Code, ForageError
from forage.stored import FORMAT, check_format
from forage.v1.session_pb2 import NeedLog, SavedQuery, SessionHeader

# Of one session. Older ones are forgotten, so that a session that never ends stays bounded.
KEPT_QUERIES = 1000

_LOAD = """
local need = redis.call('HGET', KEYS[1], 'need')
return need and {need, unpack(redis.call('HMGET', KEYS[1], 'header', 'need:' .. need, 'query:' .. ARGV[1]))}
"""
# Appends only to the log that the caller has seen, so that what it checked there still holds.
_SAVE = """
local header, seen_need, seen_size, entries, query, seconds, kept = unpack(ARGV)
if header ~= '' then redis.call('HSET', KEYS[1], 'header', header)
elseif redis.call('EXISTS', KEYS[1]) == 0 then return 0 end
local need = redis.call('HGET', KEYS[1], 'need')
if seen_need == '' then
  need = redis.call('HINCRBY', KEYS[1], 'need', 1)
  redis.call('HDEL', KEYS[1], 'need:' .. (need - kept))
elseif need ~= seen_need or redis.call('HSTRLEN', KEYS[1], 'need:' .. need) ~= tonumber(seen_size) then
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


@dataclass(frozen=True)
class Session:
    """As it stood when it was loaded."""

    id: str
    header: SessionHeader
    # 0 until it is first saved.
    need: int = 0
    stored_log: bytes = b""

    @classmethod
    def begin(cls, owner: str, index: str, edition: str, user_id: str | None) -> "Session":
        header = SessionHeader(
            format=FORMAT, owner=owner, index=index, edition=edition, user_id=user_id or ""
        )
        return cls(secrets.token_hex(16), header)

    @property
    def log(self) -> NeedLog:
        return NeedLog.FromString(self.stored_log)


@dataclass(frozen=True)
class Query:
    id: str
    session: Session
    stored: bytes

    @property
    def saved(self) -> SavedQuery:
        return SavedQuery.FromString(self.stored)


class Sessions:
    def __init__(self, redis: Redis, seconds: int) -> None:
        self._redis, self._seconds = redis, seconds
        self._load, self._save, self._extend = map(redis.register_script, (_LOAD, _SAVE, _EXTEND))

    def find(self, session_id: str) -> Session | None:
        return self._read(session_id, "")[0]

    def find_query(self, query_id: str) -> Query | None:
        session_id, _, number = query_id.partition(".")
        session, stored = self._read(session_id, number)
        return Query(query_id, session, stored) if session and stored else None

    def save(self, session: Session, entries: NeedLog, query: SavedQuery, new_need: bool) -> str | None:
        """Give the new query's id, or None if the session has changed or gone since it was loaded."""
        number = self._save(
            [_key(session.id)],
            [
                b"" if session.need else session.header.SerializeToString(),
                "" if new_need or not session.need else session.need,
                len(session.stored_log),
                entries.SerializeToString(),
                query.SerializeToString(),
                self._seconds,
                KEPT_QUERIES,
            ],
        )
        return f"{session.id}.{number}" if number else None

    def extend(self, query: Query, more: SavedQuery) -> bool:
        """Merge `more` into the query, unless that has changed or gone since it was loaded."""
        field = f"query:{query.id.partition('.')[2]}"
        arguments: list[str | int | bytes] = [
            field,
            len(query.stored),
            more.SerializeToString(),
            self._seconds,
        ]
        return bool(self._extend([_key(query.session.id)], arguments))

    def delete(self, session_id: str) -> None:
        self._redis.delete(_key(session_id))

    def _read(self, session_id: str, query_number: str) -> tuple[Session | None, bytes | None]:
        found = self._load([_key(session_id)], [query_number])
        if not found:
            return None, None
        need, stored_header, log, query = found
        header = SessionHeader.FromString(stored_header)
        check_format(header.format, "The session")
        return Session(session_id, header, int(need), log), query


def session_not_found(session_id: str) -> ForageError:
    return ForageError(
        Code.SESSION_NOT_FOUND,
        f"The session `{session_id[:80]}` is unknown, has expired, or belongs to another key or index. "
        "Leave `session_id` out to begin a new one.",
    )


def _key(session_id: str) -> str:
    return f"forage:session:{session_id}"
