"""Drains the write queue: one thread for each index that has work, so that none waits for another.

Every replica runs this. The one that holds an index's lease applies its writes, in their order, and
between them takes the steps of its rebuild.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from redis.exceptions import LockError, RedisError

from forage.catalog import Catalog, Index
from forage.disk import has_room
from forage.errors import Code, ForageError
from forage.lease import Lease
from forage.logs import following
from forage.rebuilds import Rebuild
from forage.settings import Settings
from forage.write_queue import Write, WriteQueue
from forage_retrieval.store.collection import Fence
from forage_retrieval.store.stores import Stores
from forage_retrieval.writing.indexer import Indexer, Tools
from forage_retrieval.writing.pause import Pauses
from forage_retrieval.writing.rebuilder import Rebuilder

log = logging.getLogger(__name__)

_ROUND_SECONDS = 0.5
_MOST_WORKERS = 4
# Writes go before a rebuild, but for no longer than this at a stretch.
_WRITING_SECONDS = 2
# Each run copies the whole store, so runs grow rarer as it grows.
_SHARE_TO_OPTIMISE = 0.1


class Consumer:
    def __init__(
        self,
        queue: WriteQueue,
        stores: Stores,
        tools: Tools,
        rebuilder: Rebuilder,
        pauses: Pauses,
        settings: Settings,
    ) -> None:
        self._settings, self._had_room = settings, True
        self._queue, self._stores, self._tools = queue, stores, tools
        self._rebuilder, self._rebuilds, self._pauses = rebuilder, rebuilder.rebuilds, pauses
        self._workers: dict[str, tuple[threading.Thread, Lease]] = {}
        self._applying = threading.Semaphore(_MOST_WORKERS)

    def run(self) -> None:
        """For ever. It needs no orderly end: a write that is cut short stays in the queue."""
        while True:
            try:
                for _ in self._queue.wakeups(_ROUND_SECONDS):
                    self._round()
            except RedisError as error:
                log.warning("Redis cannot be reached: %s", error)
            except Exception:
                log.exception("The queue's consumer failed")
            time.sleep(_ROUND_SECONDS)

    def _round(self) -> None:
        catalog = self._tools.catalog
        self._workers = {uid: worker for uid, worker in self._workers.items() if worker[0].is_alive()}
        for _, lease in self._workers.values():
            # A worker that has been replaced learns it at its next step.
            with suppress(LockError):
                lease.renew()
        for uid in set(catalog.dropped()) - self._workers.keys():
            self._start(uid, partial(self._erase, uid))
        retired = catalog.retired().keys()
        busy = self._queue.backlog().keys() | self._rebuilds.uids() | retired
        if waiting := busy - self._workers.keys():
            names = {index.uid: index.name for index in catalog.all()}
            for uid in waiting:
                if uid not in names:
                    self._start(uid, partial(self._wind_up, uid))
                elif uid in retired or self._has_room():
                    self._start(uid, partial(self._drain, names[uid], uid))

    def _has_room(self) -> bool:
        had, self._had_room = self._had_room, has_room(self._settings.data)
        if had and not self._had_room:
            log.error("The disk of %s is full. Writes wait until it has room", self._settings.data)
        return self._had_room

    def _start(self, uid: str, job: Callable[[Lease], None]) -> None:
        """Unless another replica is at work on the index."""
        lease = self._queue.lease(uid)

        def work() -> None:
            try:
                job(lease)
                lease.release()
            except (RedisError, ForageError) as error:
                log.warning("Work on the index %s waits: %s", uid, error)

        if lease.take():
            worker = threading.Thread(target=work, daemon=True)
            self._workers[uid] = worker, lease
            worker.start()

    def _erase(self, uid: str, lease: Lease) -> None:
        self._queue.cancel_all(uid, lease)
        self._stores.erase(uid)
        self._tools.changes.forget(uid)
        self._tools.catalog.forget(uid)

    def _wind_up(self, uid: str, lease: Lease) -> None:
        """What is left of an index that is not in the catalog."""
        self._queue.cancel_all(uid, lease)
        if rebuild := self._rebuilds.find(uid):
            self._rebuilds.abandon(rebuild, None, lease)
        self._erase_retired(uid)

    def _erase_retired(self, uid: str) -> None:
        for store_id in self._tools.catalog.retired().get(uid, ()):
            self._stores.erase(store_id)
            self._tools.catalog.forget_store(uid, store_id)

    def _drain(self, name: str, uid: str, lease: Lease) -> None:
        stepped = time.monotonic()
        while True:
            # On a full disk too, for this is what makes room.
            self._erase_retired(uid)
            if not self._has_room():
                return
            # The write first: while one waits, settings change only by this thread's swap.
            write = self._queue.peek(uid)
            index = self._tools.catalog.find(name)
            if not index or index.uid != uid:
                return
            rebuild = self._rebuilds.find(uid)
            if rebuild and (not write or time.monotonic() - stepped > _WRITING_SECONDS):
                with self._applying, following(rebuild.task_id):
                    self._rebuild(index, rebuild, lease)
                stepped = time.monotonic()
                continue
            if write:
                with self._applying, following(write.task_id):
                    self._apply(index, write, lease)
            if not self._optimise(index, lease, idle=not write) and not write:
                return

    def _apply(self, index: Index, write: Write, lease: Lease) -> None:
        self._queue.start(write, lease)
        with self._attempt(
            f"Writing to {index.name}",
            "The write could not be stored",
            lambda error: self._queue.fail(index.uid, write, error, lease),
        ):
            store = self._stores.of(index, Fence(write.position, lease.renew))
            outcome = Indexer(index, store, self._tools, lease).apply(write)
            self._queue.settle(index.uid, write, outcome, lease)
            self._pauses.wait_out(index.uid)

    def _rebuild(self, index: Index, rebuild: Rebuild, lease: Lease) -> None:
        with self._attempt(
            f"Rebuilding {index.name}",
            "The index could not be rebuilt, and is as it was",
            lambda error: self._rebuilds.abandon(rebuild, error, lease),
        ):
            self._rebuilder.step(index, rebuild, lease)

    @contextmanager
    def _attempt(self, work: str, apology: str, give_up: Callable[[ForageError], object]) -> Iterator[None]:
        """Work that meets an outage or a full disk stays, and is tried again. Other failures end it."""
        try:
            yield
        except RedisError:
            raise
        except ForageError as error:
            if error.code is Code.UNAVAILABLE:
                log.warning("%s waits: %s", work, error)
                time.sleep(1)
            else:
                give_up(error)
        except Exception:
            log.exception("%s failed", work)
            if self._has_room():
                give_up(ForageError(Code.INTERNAL, f"{apology}; the server's log has the cause."))

    def _optimise(self, index: Index, lease: Lease, idle: bool) -> bool:
        """Build the vector graph and win back deleted documents' room. Says whether that is under way."""
        shard, contents = self._stores.of(index).documents.shard, index.contents
        if not shard:
            return False
        enough = max(self._settings.optimise_changes, _SHARE_TO_OPTIMISE * contents.documents)
        try:
            if shard.optimising:
                if not shard.finish_optimising() and idle:
                    time.sleep(0.05)
            elif idle and contents.changes >= enough and shard.has_room_to_optimise():
                with lease.transaction() as pipe:
                    Catalog(pipe).save_contents(index.store_id, contents.model_copy(update={"changes": 0}))
                shard.start_optimising()
        except OSError:
            log.exception(
                "Optimising %s failed. It is whole, but searches scan more than they need to", index.name
            )
        return shard.optimising
