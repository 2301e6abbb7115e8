"""An index's imported queries: a list of compressed batches in the durable Redis, the oldest first."""

import struct
import time
import zlib
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import orjson
from redis import Redis
from redis.client import Pipeline

from forage.catalog import Index
from forage.errors import Code, ForageError
from forage.queries.versions import bump
from forage.settings import MEGABYTE
from forage.stored import FORMAT, check_format
from forage.tasks import Failure, Tasks, new_task_id

# What an index's log may take in a replica's memory, and what a row takes there beside its text.
CAPACITY = 200 * MEGABYTE
_ROW_BYTES = 70
# Losing rows makes every replica read the log again, so a full log makes room for many imports at once.
_SHARE_KEPT = 0.8
_BATCH_ROWS = 20_000
# A batch's format, when it came, and its share of the capacity.
_HEADER = struct.Struct("<HdI")
_SIZES = "forage:query-log-sizes"
_WAITING = "forage:query-imports"


class LoggedQuery(NamedTuple):
    q: str
    times: float
    # The document that the searcher wanted, if the log says.
    object_id: str | None


class Batch(NamedTuple):
    # In seconds since 1970.
    imported_at: float
    rows: list[LoggedQuery]


class WaitingImport(NamedTuple):
    task_id: str
    index_name: str
    uid: str
    rows: int


class ImportedQueries:
    def __init__(self, redis: Redis, capacity: int = CAPACITY) -> None:
        self._redis, self._capacity, self._tasks = redis, capacity, Tasks(redis)

    def submit(self, index: Index, rows: Sequence[LoggedQuery], failed: Sequence[Failure]) -> str:
        """Store the rows. The task succeeds once the completion service has put them into effect."""
        batches = [_pack(rows[start : start + _BATCH_ROWS]) for start in range(0, len(rows), _BATCH_ROWS)]
        size, task_id = sum(map(_size_of, batches)), new_task_id()
        if size > self._capacity * _SHARE_KEPT:
            raise ForageError(
                Code.PAYLOAD_TOO_LARGE,
                f"The log has {len(rows):,} rows, and an index keeps about "
                f"{int(len(rows) * self._capacity * _SHARE_KEPT / size):,} like these. Merge repeats "
                "with `count`, and leave out the rarest.",
            )
        self._make_room(index.uid, size)
        pipe = self._redis.pipeline()
        self._tasks.begin(pipe, task_id, index.name, len(rows) + len(failed), "queries")
        self._tasks.advance(pipe, task_id, len(failed), failed)
        for batch in batches:
            pipe.rpush(_key(index.uid), batch)
        pipe.hincrby(_SIZES, index.uid, size)
        pipe.hset(_WAITING, task_id, orjson.dumps([index.name, index.uid, len(rows)]))
        bump(pipe, index.uid, "imports")
        pipe.execute()
        return task_id

    def rows(self, uid: str) -> Iterator[LoggedQuery]:
        for batch in self.batches(uid):
            yield from batch.rows

    def batches(self, uid: str, skip: int = 0) -> Iterator[Batch]:
        for number in count(skip):
            stored: Any = self._redis.lindex(_key(uid), number)
            if not stored:
                return
            format, imported_at, _ = _HEADER.unpack_from(stored)
            check_format(format, "The imported log")
            rows = orjson.loads(zlib.decompress(stored[_HEADER.size :]))
            yield Batch(imported_at, list(map(LoggedQuery._make, rows)))

    def clear(self, uid: str) -> None:
        pipe = self._redis.pipeline()
        pipe.delete(_key(uid))
        pipe.hdel(_SIZES, uid)
        bump(pipe, uid, "log_era")
        pipe.execute()

    def waiting(self) -> list[WaitingImport]:
        stored: dict[Any, Any] = self._redis.hgetall(_WAITING)
        return [WaitingImport(task_id.decode(), *orjson.loads(rest)) for task_id, rest in stored.items()]

    def start(self, waiting: WaitingImport) -> None:
        def attempt(pipe: Pipeline) -> None:
            if self._tasks.status(waiting.task_id) == "enqueued":
                pipe.multi()
                self._tasks.start(pipe, waiting.task_id)

        self._redis.transaction(attempt, _WAITING)

    def finish(self, waiting: WaitingImport, canceled: bool = False) -> None:
        """Every replica loads an import, and the first to be done ends its task."""

        def attempt(pipe: Pipeline) -> None:
            if pipe.hexists(_WAITING, waiting.task_id):
                pipe.multi()
                pipe.hdel(_WAITING, waiting.task_id)
                self._tasks.advance(pipe, waiting.task_id, 0 if canceled else waiting.rows, [])
                self._tasks.finish(pipe, waiting.task_id, "canceled" if canceled else "succeeded")

        self._redis.transaction(attempt, _WAITING)

    def _make_room(self, uid: str, needed: int) -> None:
        def attempt(pipe: Pipeline) -> None:
            held = int(self._redis.hget(_SIZES, uid) or 0)
            if held + needed <= self._capacity:
                return
            dropped = 0
            while held and held + needed > self._capacity * _SHARE_KEPT:
                oldest: Any = self._redis.lindex(_key(uid), dropped)
                held, dropped = held - _size_of(oldest) if oldest else 0, dropped + 1
            pipe.multi()
            pipe.ltrim(_key(uid), dropped, -1)
            pipe.hset(_SIZES, uid, held)
            bump(pipe, uid, "log_era")

        self._redis.transaction(attempt, _key(uid))


def _pack(rows: Sequence[LoggedQuery]) -> bytes:
    text = orjson.dumps(list(map(tuple, rows)))
    return _HEADER.pack(FORMAT, time.time(), len(text) + _ROW_BYTES * len(rows)) + zlib.compress(text, 1)


def _size_of(batch: bytes) -> int:
    size: int = _HEADER.unpack_from(batch)[2]
    return size


def _key(uid: str) -> str:
    return f"forage:query-log:{uid}"
