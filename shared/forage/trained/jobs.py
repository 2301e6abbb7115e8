"""The queue of trainings, in the durable Redis. A job stays in it until its task has ended."""

from pathlib import Path
from typing import Any

import orjson
from redis import Redis
from redis.client import Pipeline
from redis.lock import Lock

from forage.catalog import Index
from forage.errors import Code, ForageError
from forage.stored import Stored
from forage.tasks import Failure, Status, Tasks
from forage.trained.request import Plan

_QUEUE = "forage:training:queue"
_LEASE = "forage:training:lease"
_LEASE_SECONDS = 10
_MOST_WAITING = 16
# A training's task counts in hundredths.
_STEPS = 100


def workshops(data: Path) -> Path:
    """Where the trainer keeps a folder for each index, by its uid, and for each job, by its task's id."""
    return data / "training"


class Job(Stored):
    task_id: str
    index: str
    uid: str
    # The index's contents when the job was asked for. It keys what is prepared, so a resumed job finds that.
    version: str
    plan: Plan

    @property
    def model_id(self) -> str:
        return f"{self.plan.model}-{self.task_id[:12]}"

    def is_for(self, index: Index) -> bool:
        """Not once that has been deleted or rebuilt, for the job would read vectors of two spaces."""
        return self.version.startswith(f"{index.edition}.")


class Jobs:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._tasks = Tasks(redis)

    def submit(self, job: Job, examples: list[Any] | None) -> None:
        def attempt(pipe: Pipeline) -> None:
            if self._redis.llen(_QUEUE) >= _MOST_WAITING:
                raise ForageError(Code.QUEUE_FULL, f"{_MOST_WAITING} trainings are waiting. Let one finish.")
            pipe.multi()
            self._tasks.begin(pipe, job.task_id, job.index, _STEPS, "training")
            pipe.hset(_key(job.task_id), "job", job.model_dump_json())
            pipe.hset(_key(job.task_id), "examples", orjson.dumps(examples))
            pipe.rpush(_QUEUE, job.task_id)

        self._redis.transaction(attempt, _QUEUE)

    def find(self, task_id: str) -> Job | None:
        stored = self._redis.hget(_key(task_id), "job")
        return Job.load(stored) if stored else None

    def waiting(self) -> list[Job]:
        """In order. The first may be under way."""
        task_ids: list[Any] = self._redis.lrange(_QUEUE, 0, -1)
        return [job for task_id in task_ids if (job := self.find(task_id.decode()))]

    def examples(self, job: Job) -> list[Any] | None:
        """As they were sent, unchecked."""
        examples: list[Any] | None = orjson.loads(self._redis.hget(_key(job.task_id), "examples") or "null")
        return examples

    def lease(self) -> Lock:
        """Whoever holds it runs the first job."""
        lease: Lock = self._redis.lock(_LEASE, timeout=_LEASE_SECONDS)
        return lease

    def report(self, job: Job, share: float) -> None:
        """Say how much is done, 0 to 1. It never goes back, not even after a restart."""

        def attempt(pipe: Pipeline) -> None:
            if self.find(job.task_id):
                gained = int(share * _STEPS) - self._tasks.get(job.task_id).done
                pipe.multi()
                self._tasks.start(pipe, job.task_id)
                self._tasks.advance(pipe, job.task_id, max(gained, 0), [])

        self._redis.transaction(attempt, _key(job.task_id))

    def note(self, job: Job, note: str | None) -> None:
        """Say what holds the job up, if anything does."""

        def attempt(pipe: Pipeline) -> None:
            if self.find(job.task_id) and self._tasks.get(job.task_id).note != note:
                pipe.multi()
                self._tasks.note(pipe, job.task_id, note)

        self._redis.transaction(attempt, _key(job.task_id))

    def count_crash(self, job: Job) -> int:
        return int(self._redis.hincrby(_key(job.task_id), "crashes", 1)) if self.find(job.task_id) else 0

    def succeed(self, job: Job, result: dict[str, Any]) -> None:
        self._end(job, "succeeded", done=_STEPS, result=result)

    def fail(self, job: Job, error: ForageError) -> None:
        self._end(job, "failed", error=Failure.of(None, error).model_dump())

    def cancel(self, job: Job) -> None:
        self._end(job, "canceled")

    def _end(self, job: Job, status: Status, **more: object) -> None:
        def attempt(pipe: Pipeline) -> None:
            if self.find(job.task_id):
                pipe.multi()
                self._tasks.finish(pipe, job.task_id, status, note=None, **more)
                pipe.lrem(_QUEUE, 0, job.task_id)
                pipe.delete(_key(job.task_id))

        self._redis.transaction(attempt, _key(job.task_id))


def _key(task_id: str) -> str:
    return f"forage:training:job:{task_id}"
