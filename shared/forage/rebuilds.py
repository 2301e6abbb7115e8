"""The indexes that are being made anew with another text model, language or text fields."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from redis import Redis
from redis.client import Pipeline
from redis.exceptions import WatchError

from forage.catalog import DEFINITIONS, Catalog, Contents, Definition, Index, IndexSettings, new_uid
from forage.errors import ForageError
from forage.lease import Lease
from forage.stored import Stored
from forage.tasks import Failure, Status, Tasks, new_task_id

REBUILT_FOR = ("text_model", "language", "text_fields")
_REBUILDS = "forage:rebuilds"


class Rebuild(Stored):
    task_id: str
    uid: str
    # The store that is being filled.
    store_id: str
    # The new values of `REBUILT_FOR`.
    wanted: dict[str, Any]
    # The documents with lower keys are in the new store, as they stood at that revision of the index.
    next_key: int = 0
    revision: int

    def applied_to(self, settings: IndexSettings) -> IndexSettings:
        return settings.model_copy(update=self.wanted)


def rebuilt_for(settings: IndexSettings) -> dict[str, Any]:
    return settings.model_dump(include=set(REBUILT_FOR))


class Rebuilds:
    def __init__(self, redis: Redis) -> None:
        self._redis, self._catalog, self._tasks = redis, Catalog(redis), Tasks(redis)

    def find(self, uid: str) -> Rebuild | None:
        stored = self._redis.hget(_REBUILDS, uid)
        return Rebuild.load(stored) if stored else None

    def uids(self) -> set[str]:
        uids: list[Any] = self._redis.hkeys(_REBUILDS)
        return {uid.decode() for uid in uids}

    def ask(self, name: str, wanted: Mapping[str, Any], even_if_same: bool = False) -> str | None:
        """The task that brings the index there, if it needs one. A rebuild towards anything else ends."""

        def attempt(pipe: Pipeline) -> Any:
            index = self._catalog.get(name)
            running = self.find(index.uid)
            if running and running.wanted == wanted:
                return running.task_id
            pipe.multi()
            if running:
                self._end(pipe, running, running.store_id, "canceled")
            if wanted == rebuilt_for(index.settings) and not even_if_same:
                return None
            rebuild = Rebuild(
                task_id=new_task_id(),
                uid=index.uid,
                store_id=new_uid(),
                wanted=dict(wanted),
                revision=index.contents.revision,
            )
            self._tasks.begin(pipe, rebuild.task_id, name, index.contents.documents, "rebuild")
            pipe.hset(_REBUILDS, index.uid, rebuild.model_dump_json())
            return rebuild.task_id

        task_id: Any = self._redis.transaction(attempt, _REBUILDS, DEFINITIONS, value_from_callable=True)
        return str(task_id) if task_id else None

    def advance(self, rebuild: Rebuild, copied: int, lease: Lease) -> None:
        """Save how far it has come."""

        def step(pipe: Pipeline) -> None:
            task = self._tasks.get(rebuild.task_id)
            pipe.hset(_REBUILDS, rebuild.uid, rebuild.model_dump_json())
            self._tasks.start(pipe, rebuild.task_id)
            # The total is that of the beginning, and the index may have grown since.
            self._tasks.advance(pipe, rebuild.task_id, min(copied, task.total - task.done), [])

        self._unless_ended(rebuild, lease, step)

    def swap(
        self, rebuild: Rebuild, name: str, built: Contents, fits: Callable[[str], bool], lease: Lease
    ) -> None:
        """Put the new store in the old one's place. `fits` tells which trained models can serve it."""

        def step(pipe: Pipeline) -> None:
            old = self._catalog.find(name)
            if not old or old.uid != rebuild.uid:
                return
            new = _redefined(old, rebuild, fits)
            # A new era ends the sessions, whose vectors are the old model's.
            counts = {"era": old.contents.era + 1, "revision": old.contents.revision + 1}
            Catalog(pipe).save(Index(new, built.model_copy(update=counts)))
            lost = dict(old.settings.models.items() - new.settings.models.items())
            result = {"documents": built.documents, "deactivated": lost}
            done = self._tasks.get(rebuild.task_id).total
            self._end(pipe, rebuild, old.store_id, "succeeded", done=done, result=result)

        self._unless_ended(rebuild, lease, step)

    def abandon(self, rebuild: Rebuild, error: ForageError | None, lease: Lease) -> None:
        """It has failed, or without an error is canceled. The index stays as it is."""
        status: Status = "failed" if error else "canceled"
        cause = error and Failure.of(None, error).model_dump()
        self._unless_ended(
            rebuild, lease, lambda pipe: self._end(pipe, rebuild, rebuild.store_id, status, error=cause)
        )

    def _unless_ended(self, rebuild: Rebuild, lease: Lease, step: Callable[[Pipeline], None]) -> None:
        while True:
            with suppress(WatchError):
                with lease.transaction(_REBUILDS, DEFINITIONS) as pipe:
                    if (running := self.find(rebuild.uid)) and running.task_id == rebuild.task_id:
                        step(pipe)
                return

    def _end(self, pipe: Pipeline, rebuild: Rebuild, unused: str, status: Status, **more: object) -> None:
        pipe.hdel(_REBUILDS, rebuild.uid)
        Catalog(pipe).retire(rebuild.uid, unused)
        self._tasks.finish(pipe, rebuild.task_id, status, **more)


def _redefined(old: Index, rebuild: Rebuild, fits: Callable[[str], bool]) -> Definition:
    models = {role: id for role, id in old.settings.models.items() if id and fits(id)}
    history = old.definition.earlier_models
    return old.definition.model_copy(
        update={
            "settings": rebuild.applied_to(old.settings).model_copy(update={"models": models}),
            "earlier_models": {
                role: [id for id in ids if not id or fits(id)] for role, ids in history.items()
            },
            "rebuilt_in": rebuild.store_id,
        }
    )
