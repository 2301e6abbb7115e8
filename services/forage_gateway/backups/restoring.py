"""Restores a backup out of sight, under new uids. One transaction then makes all of it appear."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel, Field
from redis.client import Pipeline
from redis.exceptions import RedisError

from forage.backup.archive import Archive, SavedIndex, refuse_to_overwrite
from forage.backup.erasures import ERASURES, Sieve, saved_since
from forage.backup.kinds import Fate
from forage.backup.records import RecordWriter
from forage.catalog import DEFINITIONS, GRACE_SECONDS, Catalog, Index, new_uid
from forage.disk import require_room
from forage.errors import Code, ForageError
from forage.trained.shared_store import model_store
from forage.v1.backup_pb2 import DocumentBatch, RecordBatch
from forage.write_queue import Action
from forage_gateway.backends import Backends
from forage_gateway.failures import Error

# A restore that has shown no sign of life for this long has died, and retrieval erases its stores.
_LAPSE_SECONDS = 900


class Restored(BaseModel):
    indexes: dict[str, int] = Field(description="The number of each one's documents.")
    models: list[str] = Field(description="Those that the server lacked.")
    erased_users: int = Field(description="Left out, for they were erased after the backup began.")


class Progress(BaseModel):
    """One line of the answer. The last has `restored` or `error`."""

    done: int = Field(0, description="In batches of documents.")
    total: int = 0
    restored: Restored | None = None
    error: Error | None = None


class Restoring:
    def __init__(
        self, archive: Archive, names: Sequence[str], replace: bool, with_keys: bool, using: Backends
    ) -> None:
        """What can be refused is refused here, before anything is written."""
        self._archive, self._replace, self._with_keys, self._using = archive, replace, with_keys, using
        self._chosen = archive.backup.chosen(names)
        self._indexes = [_renewed(saved) for saved in self._chosen]
        self._in_the_way()
        archive.verify()
        self._reprieved = time.monotonic()

    def steps(self) -> Iterator[Progress]:
        total, done = sum(saved.documents.batches for saved in self._chosen), 0
        with ExitStack() as undo:
            undo.callback(self._retire, GRACE_SECONDS)
            for saved, index in zip(self._chosen, self._indexes, strict=True):
                for batch in self._archive.batches(saved.documents, DocumentBatch):
                    yield Progress(done=done, total=total)
                    self._reprieve()
                    require_room(self._using.settings.data, batch.ByteSize())
                    self._using.retrieval.import_documents(index, batch)
                    done += 1
            models = self._add_models(undo)
            erasures = self._erasures()
            sieves = [Sieve(index, erasures, self._using.visitors) for index in self._indexes]
            self._commit(self._stage_records(sieves), erasures, undo)
        for index in self._indexes:
            # Retrieval builds a store's vector graph after a write, so each gets an empty one.
            with suppress(ForageError, RedisError):
                self._using.queue.submit(index, Action.DELETE, [])
        counts = {index.name: index.contents.documents for index in self._indexes}
        restored = Restored(indexes=counts, models=models, erased_users=sum(len(s.caught) for s in sieves))
        yield Progress(done=done, total=total, restored=restored)

    def _in_the_way(self) -> list[Index]:
        found = [old for index in self._indexes if (old := self._using.catalog.find(index.name))]
        if not self._replace:
            refuse_to_overwrite(self._chosen, {old.name for old in found})
        return found

    def _add_models(self, undo: ExitStack) -> list[str]:
        """A model never changes, so one whose id the server knows is the same."""
        settings, added = self._using.settings, []
        store = model_store(settings, self._using.redis)
        for model in self._archive.backup.models:
            if not store.find(model.manifest.model_id):
                with TemporaryDirectory(dir=settings.data) as scratch:
                    draft = Path(scratch, "model")
                    draft.mkdir()
                    self._archive.unpack(model, draft)
                    store.add(draft, model.manifest)
                undo.callback(store.remove, model.manifest)
                added.append(model.manifest.model_id)
        return added

    def _erasures(self) -> set[bytes]:
        """Those that the backup's records may not reflect."""
        backup = self._archive.backup
        saved = saved_since(backup.created, self._archive.batches(backup.erasures, RecordBatch))
        return saved | self._using.erasures.since(backup.created)

    def _commit(self, records: RecordWriter, heeded: set[bytes], undo: ExitStack) -> None:
        def attempt(pipe: Pipeline) -> None:
            if not self._erasures() <= heeded:
                raise ForageError(Code.UNAVAILABLE, "A user was erased just as the restore ended. Try again.")
            replaced, catalog = self._in_the_way(), Catalog(pipe)
            # From here on the indexes may appear even if Redis's answer is lost. If not, their stores lapse.
            undo.pop_all()
            pipe.multi()
            records.commit(pipe)
            for old in replaced:
                catalog.remove(old)
            for index in self._indexes:
                catalog.save(index)

        self._reprieve()
        self._using.redis.transaction(attempt, DEFINITIONS, ERASURES)

    def _stage_records(self, sieves: Sequence[Sieve]) -> RecordWriter:
        archive, records = self._archive, RecordWriter(self._using.redis)
        for saved, index, sieve in zip(self._chosen, self._indexes, sieves, strict=True):
            records.add_index(index.uid, sieve.sift(partial(archive.batches, saved.records, RecordBatch)))
        records.add_to_server(Fate.ERASURES, archive.batches(archive.backup.erasures, RecordBatch))
        records.add_to_server(Fate.CACHE, archive.batches(archive.backup.caches, RecordBatch))
        if self._with_keys:
            records.add_to_server(Fate.ACCESS, archive.batches(archive.backup.keys, RecordBatch))
        return records

    def _reprieve(self) -> None:
        if time.monotonic() - self._reprieved > _LAPSE_SECONDS / 2:
            raise ForageError(Code.UNAVAILABLE, "The restore stood still for too long. Try again.")
        self._reprieved = time.monotonic()
        self._retire(_LAPSE_SECONDS)

    def _retire(self, seconds: float) -> None:
        pipe = self._using.redis.pipeline()
        for index in self._indexes:
            Catalog(pipe).retire(index.uid, index.store_id, seconds)
        pipe.execute()


def _renewed(saved: SavedIndex) -> Index:
    """No name from the file names a folder or a collection, and nothing of an earlier index is met."""
    lineage = Index(saved.definition, saved.contents).lineage
    definition = saved.definition.model_copy(
        update={"uid": new_uid(), "rebuilt_in": None, "first_uid": lineage}
    )
    return Index(definition, saved.contents.model_copy(update={"changes": saved.contents.documents}))
