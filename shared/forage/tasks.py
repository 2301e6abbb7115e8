"""Tasks: the progress of work that was answered 202, in the durable Redis."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal

import orjson
from pydantic import BaseModel
from redis import Redis
from redis.client import Pipeline

from forage.errors import Code, ForageError
from forage.stored import FORMAT, check_format

LISTED = 200
_LATEST = "forage:tasks"
_KEPT_SECONDS = 7 * 24 * 3600
_FAILURES_LISTED = 10_000
# Of ended tasks and their failures together. The oldest go first.
KEPT_ROWS = 200_000
_ENDED, _ROWS = "forage:tasks:ended", "forage:tasks:rows"

_KEEP = """
local task_id, most, task, failures = unpack(ARGV)
local rows = 1 + redis.call('LLEN', failures .. task_id)
redis.call('RPUSH', KEYS[1], task_id .. ' ' .. rows)
local held = redis.call('INCRBY', KEYS[2], rows)
while held > tonumber(most) do
  local oldest, its_rows = string.match(redis.call('LPOP', KEYS[1]), '(%S+) (%d+)')
  redis.call('UNLINK', task .. oldest, failures .. oldest)
  held = redis.call('DECRBY', KEYS[2], its_rows)
end
"""

Status = Literal["enqueued", "processing", "succeeded", "failed", "canceled"]
Kind = Literal["documents", "deletion", "queries", "training", "rebuild"]


class Failure(BaseModel):
    id: str | None
    code: str
    message: str

    @classmethod
    def of(cls, id: str | None, error: ForageError) -> "Failure":
        return cls(id=id, code=error.code.slug, message=error.message)


class TaskSummary(BaseModel):
    task_id: str
    index: str
    kind: Kind = "documents"
    created: datetime | None = None
    status: Status
    # Items dealt with, the failed ones included.
    done: int
    total: int
    # All of them, where `failed` lists only the first.
    failures: int = 0
    # What holds a training up, such as a pod that cannot be scheduled.
    note: str | None = None
    # Why the task as a whole failed.
    error: Failure | None = None
    result: dict[str, Any] | None = None


class Task(TaskSummary):
    failed: list[Failure]


def new_task_id() -> str:
    return secrets.token_hex(12)


class Tasks:
    """The methods that take a pipeline join the caller's transaction."""

    def __init__(self, redis: Redis, kept_rows: int = KEPT_ROWS) -> None:
        self._redis, self._kept_rows = redis, kept_rows

    def get(self, task_id: str) -> Task:
        pipe = self._redis.pipeline()
        pipe.hgetall(_key(task_id))
        pipe.lrange(_failures_key(task_id), 0, -1)
        stored, failed = pipe.execute()
        if not stored:
            raise task_not_found(task_id)
        failed = [Failure.model_validate_json(failure) for failure in failed]
        return Task(task_id=task_id, failed=failed, **_fields(stored))

    def latest(self, limit: int) -> list[TaskSummary]:
        task_ids: list[Any] = self._redis.lrange(_LATEST, 0, limit - 1)
        pipe = self._redis.pipeline()
        for task_id in task_ids:
            pipe.hgetall(_key(task_id.decode()))
        return [
            TaskSummary(task_id=task_id.decode(), **_fields(stored))
            for task_id, stored in zip(task_ids, pipe.execute(), strict=True)
            if stored
        ]

    def status(self, task_id: str) -> Status | None:
        stored = self._redis.hget(_key(task_id), "status")
        return orjson.loads(stored) if stored else None

    def begin(self, pipe: Pipeline, task_id: str, index: str, total: int, kind: Kind = "documents") -> None:
        _set(pipe, task_id, format=FORMAT, kind=kind, index=index, created=datetime.now(UTC))
        _set(pipe, task_id, status="enqueued", done=0, total=total)
        pipe.lpush(_LATEST, task_id)
        pipe.ltrim(_LATEST, 0, LISTED - 1)

    def start(self, pipe: Pipeline, task_id: str) -> None:
        _set(pipe, task_id, status="processing")

    def note(self, pipe: Pipeline, task_id: str, note: str | None) -> None:
        _set(pipe, task_id, note=note)

    def advance(self, pipe: Pipeline, task_id: str, done: int, failed: Sequence[Failure]) -> None:
        pipe.hincrby(_key(task_id), "done", done)
        if failed:
            pipe.hincrby(_key(task_id), "failures", len(failed))
            pipe.rpush(_failures_key(task_id), *(f.model_dump_json() for f in failed[:_FAILURES_LISTED]))
            pipe.ltrim(_failures_key(task_id), 0, _FAILURES_LISTED - 1)

    def finish(self, pipe: Pipeline, task_id: str, status: Status, **more: object) -> None:
        _set(pipe, task_id, status=status, **more)
        pipe.expire(_key(task_id), _KEPT_SECONDS)
        pipe.expire(_failures_key(task_id), _KEPT_SECONDS)
        pipe.eval(_KEEP, 2, _ENDED, _ROWS, task_id, self._kept_rows, _key(""), _failures_key(""))


def task_not_found(task_id: str) -> ForageError:
    message = f"There is no task `{task_id[:80]}`. Finished ones are kept a week at most."
    return ForageError(Code.TASK_NOT_FOUND, message)


def _fields(stored: dict[bytes, bytes]) -> dict[str, Any]:
    fields = {name.decode(): orjson.loads(value) for name, value in stored.items()}
    check_format(fields.pop("format"), "The task")
    return fields


def _set(pipe: Pipeline, task_id: str, **fields: object) -> None:
    pipe.hset(_key(task_id), mapping={name: orjson.dumps(value) for name, value in fields.items()})


def _key(task_id: str) -> str:
    return f"forage:task:{task_id}"


def _failures_key(task_id: str) -> str:
    return f"forage:failures:{task_id}"
