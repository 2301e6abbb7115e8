"""Reads a whole index while writes go on, and ends on a state that the index really had.

Documents that change during the reading are sent again after it. Only for that do the writes pause.
"""

import time
from collections.abc import Generator, Iterator, Sequence

from redis import Redis

from forage.catalog import Catalog
from forage.changes import Announcement, Changes
from forage.errors import Code, ForageError
from forage.rpc.sizes import batches
from forage.v1.backup_pb2 import DocumentBatch
from forage.v1.retrieval_pb2 import ExportIndexResponse
from forage.write_queue import WriteQueue
from forage_retrieval.moving.saved import saved_documents
from forage_retrieval.store.records import key_of
from forage_retrieval.store.stores import Stores
from forage_retrieval.writing.pause import Pauses

_READ_AT_ONCE = 256
# For the write that is under way to end.
_PATIENCE_SECONDS, _POLL_SECONDS = 600, 0.02


class Export:
    """One reading of one index."""

    def __init__(self, redis: Redis, stores: Stores, queue: WriteQueue, name: str) -> None:
        self._catalog, self._changes, self._pauses = Catalog(redis), Changes(redis), Pauses(redis)
        self._stores, self._queue = stores, queue
        self._index = self._catalog.get(name)
        # The ids that may have changed since they were read.
        self._stale: set[str] = set()

    def responses(self) -> Iterator[ExportIndexResponse]:
        for keys in self._stores.of(self._index).documents.batches((), _READ_AT_ONCE):
            yield from self._read(keys)
            self._catch_up()
        try:
            while not (yield from self._read_stale()):
                pass
        finally:
            self._pauses.release(self._index.uid)
        definition, contents = self._index.definition, self._index.contents
        yield ExportIndexResponse(
            definition=definition.model_dump_json(), contents=contents.model_dump_json()
        )

    def _read_stale(self) -> Generator[ExportIndexResponse, None, bool]:
        """Says whether the index stood still meanwhile."""
        uid, before = self._index.uid, self._between_writes()
        stale, self._stale = sorted(self._stale), set()
        for at in range(0, len(stale), _READ_AT_ONCE):
            self._pauses.hold(uid)
            ids = stale[at : at + _READ_AT_ONCE]
            yield from self._read([*map(key_of, ids)], removed=ids)
        return self._changes.latest(uid) == before

    def _between_writes(self) -> Announcement | None:
        """Wait until no write is half applied, and give the last that was announced."""
        uid, deadline = self._index.uid, time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            self._pauses.hold(uid)
            # A write that failed was announced, and never got its revision.
            latest, idle = self._changes.latest(uid), uid not in self._queue.backlog()
            self._catch_up()
            if idle or not latest or latest.revision <= self._index.contents.revision:
                return latest
            time.sleep(_POLL_SECONDS)
        raise self._given_up("a write to it is stuck halfway")

    def _catch_up(self) -> None:
        old, new = self._index, self._catalog.find(self._index.name)
        if not new or new.edition != old.edition:
            raise self._given_up("it was rebuilt, emptied or deleted meanwhile")
        changed = self._changes.between(old.uid, old.contents.revision, new.contents.revision + 1)
        if changed is None:
            raise self._given_up("it changed faster than it was read")
        self._index = new
        self._stale |= changed

    def _read(self, keys: Sequence[int], removed: Sequence[str] = ()) -> Iterator[ExportIndexResponse]:
        for documents in batches(saved_documents(keys, self._stores.of(self._index), self._index.contents)):
            yield ExportIndexResponse(batch=DocumentBatch(removed=removed, documents=documents))
            removed = ()

    def _given_up(self, cause: str) -> ForageError:
        return ForageError(Code.UNAVAILABLE, f"`{self._index.name}` cannot be saved: {cause}. Try again.")
