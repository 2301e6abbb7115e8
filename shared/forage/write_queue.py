"""The write queue: one Redis stream an index, capped in bytes over all of them.

A task is cut into small writes, so that progress shows and a crash repeats little. A write leaves the stream
only once its effect is on disk, in the transaction that advances its task.
"""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import orjson
from prometheus_client import Counter
from redis import Redis
from redis.client import Pipeline

from forage.catalog import Index
from forage.errors import Code, ForageError
from forage.lease import Lease
from forage.metrics import COUNTS
from forage.stored import FORMAT, check_format
from forage.tasks import Failure, Kind, Status, Tasks, new_task_id

_BYTES = "forage:queue-bytes"
_WAKE = "forage:queue-wake"
_COPIED = "forage:queue-copied"
_WRITE_BYTES, _WRITE_ITEMS = 1_000_000, 512
# Large photographs come several to a write all the same, or they would be read one at a time.
_LARGE_WRITE_BYTES, _LARGE_WRITE_ITEMS = 16_000_000, 4
# Of one index. Each may have a task, which takes more memory than a small write's own bytes.
MAX_WAITING_WRITES = 100_000
_COPYING_MS = 5000
_WRITTEN = Counter("forage_written_documents", "Documents that left the queue", ["outcome"], registry=COUNTS)
_STORED, _REFUSED, _FAILED = map(_WRITTEN.labels, ("ok", "refused", "failed"))


class Action(StrEnum):
    REPLACE = "replace"
    MERGE = "merge"
    DELETE = "delete"
    DELETE_MATCHING = "delete_matching"


@dataclass(frozen=True)
class Write:
    entry: bytes
    task_id: str
    action: Action
    # A JSON array of documents, of ids, or of one filter.
    body: bytes
    ends_task: bool

    @property
    def position(self) -> int:
        """Never lower than an earlier write's, even after a failover. A float holds it exactly."""
        milliseconds, number = map(int, self.entry.split(b"-"))
        return 1000 * milliseconds + min(number, 999)

    def items(self) -> list[Any]:
        items: list[Any] = orjson.loads(self.body)
        return items


@dataclass(frozen=True)
class Outcome:
    done: int
    failed: list[Failure] = field(default_factory=list)
    result: dict[str, Any] | None = None


class WriteQueue:
    def __init__(self, redis: Redis, capacity: int, copies: int = 0) -> None:
        self._redis = redis
        self._capacity, self._copies = capacity, copies
        self._tasks = Tasks(redis)
        self._admitting = threading.Lock()

    def submit(
        self, index: Index, action: Action, items: Sequence[Any], failed: Sequence[Failure] = ()
    ) -> str:
        """Queue the items as one task. `failed` are those that the caller has already turned down."""
        bodies = list(_cut(map(orjson.dumps, items))) or [b"[]"]
        size, task_id = sum(map(len, bodies)), new_task_id()
        pipe = self._redis.pipeline()
        kind: Kind = "documents" if action in (Action.REPLACE, Action.MERGE) else "deletion"
        self._tasks.begin(pipe, task_id, index.name, len(items) + len(failed), kind)
        self._tasks.advance(pipe, task_id, len(failed), failed)
        for number, body in enumerate(bodies, 1):
            ends = int(number == len(bodies))
            pipe.xadd(
                _stream(index.uid),
                {"format": FORMAT, "task": task_id, "action": action.value, "body": body, "ends": ends},
            )
        pipe.hincrby(_BYTES, index.uid, size)
        pipe.publish(_WAKE, index.uid)
        # A lock and not WATCH: the consumer changes the count so often that a large write would never win.
        with self._admitting:
            waiting = sum(self.backlog().values())
            # An empty queue takes any body, or a small cap would refuse a large one for ever.
            if waiting and waiting + size > self._capacity:
                raise ForageError(
                    Code.QUEUE_FULL,
                    f"The write queue holds {waiting:,} of {self._capacity:,} bytes and has no room for "
                    f"{size:,} more. Send this again after `Retry-After` seconds.",
                )
            if self._redis.xlen(_stream(index.uid)) >= MAX_WAITING_WRITES:
                raise ForageError(
                    Code.QUEUE_FULL,
                    f"{MAX_WAITING_WRITES:,} writes to `{index.name}` are waiting. Send this again after "
                    "`Retry-After` seconds, and more documents at a time.",
                )
            pipe.execute()
        if not self._is_copied(task_id):
            raise ForageError(
                Code.UNAVAILABLE,
                "Too few Redis replicas confirmed the write, so it may be applied or lost. Send it again.",
            )
        return task_id

    def backlog(self) -> dict[str, int]:
        """The waiting bytes of each index that has any, by uid."""
        sizes: dict[Any, Any] = self._redis.hgetall(_BYTES)
        return {uid.decode(): int(size) for uid, size in sizes.items() if int(size)}

    def wakeups(self, at_least_every: float) -> Iterator[None]:
        with self._redis.pubsub() as subscription:
            subscription.subscribe(_WAKE)
            while True:
                subscription.get_message(timeout=at_least_every)
                yield

    def lease(self, uid: str) -> Lease:
        """Held by an index's one consumer, who renews it."""
        return Lease(self._redis, uid)

    def peek(self, uid: str, after: Write | None = None) -> Write | None:
        entries: Any = self._redis.xrange(_stream(uid), min=b"(" + after.entry if after else "-", count=1)
        if not entries:
            return None
        entry, fields = entries[0]
        check_format(int(fields[b"format"]), "A queued write")
        action = Action(fields[b"action"].decode())
        return Write(entry, fields[b"task"].decode(), action, fields[b"body"], fields[b"ends"] == b"1")

    def start(self, write: Write, lease: Lease) -> None:
        with lease.transaction() as pipe:
            self._tasks.start(pipe, write.task_id)

    def settle(self, uid: str, write: Write, outcome: Outcome, lease: Lease) -> None:
        with lease.transaction() as pipe:
            _remove(pipe, uid, write)
            self._tasks.advance(pipe, write.task_id, outcome.done, outcome.failed)
            if write.ends_task:
                self._tasks.finish(pipe, write.task_id, "succeeded", result=outcome.result)
        _STORED.inc(outcome.done - len(outcome.failed))
        _REFUSED.inc(len(outcome.failed))
        # So that a failover repeats this write at most, and never one that later writes have built on.
        self._is_copied(write.task_id)

    def fail(self, uid: str, write: Write, error: ForageError, lease: Lease) -> None:
        self._abandon(uid, write, lease, "failed", error=Failure.of(None, error).model_dump())
        _FAILED.inc(len(write.items()))

    def cancel_all(self, uid: str, lease: Lease) -> None:
        while write := self.peek(uid):
            self._abandon(uid, write, lease, "canceled")
        self._redis.delete(_stream(uid))
        self._redis.hdel(_BYTES, uid)

    def _abandon(self, uid: str, first: Write, lease: Lease, status: Status, **more: object) -> None:
        """End the task, and take this write and the task's later ones out of the queue."""
        with lease.transaction() as pipe:
            write: Write | None = first
            while write:
                _remove(pipe, uid, write)
                write = None if write.ends_task else self.peek(uid, after=write)
            self._tasks.finish(pipe, first.task_id, status, **more)

    def _is_copied(self, task_id: str) -> bool:
        """Waits until enough replicas have all that was written before, the task included."""
        if not self._copies:
            return True
        # WAIT covers what its own connection wrote, and a message counts as a write.
        pipe = self._redis.pipeline(transaction=False)
        pipe.publish(_COPIED, task_id)
        pipe.wait(self._copies, _COPYING_MS)
        # After a failover, it would be the new master that answered.
        return bool(pipe.execute()[1] >= self._copies and self._tasks.status(task_id))


def _remove(pipe: Pipeline, uid: str, write: Write) -> None:
    pipe.xdel(_stream(uid), write.entry)
    pipe.hincrby(_BYTES, uid, -len(write.body))


def _stream(uid: str) -> str:
    return f"forage:queue:{uid}"


def _cut(items: Iterable[bytes]) -> Iterator[bytes]:
    batch: list[bytes] = []
    size = 0
    for item in items:
        batch.append(item)
        size += len(item)
        enough = _WRITE_BYTES if len(batch) >= _LARGE_WRITE_ITEMS else _LARGE_WRITE_BYTES
        if size >= enough or len(batch) >= _WRITE_ITEMS:
            yield b"[%s]" % b",".join(batch)
            batch, size = [], 0
    if batch:
        yield b"[%s]" % b",".join(batch)
