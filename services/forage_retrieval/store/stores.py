"""Each index's store, on the engine that the settings choose."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

from forage.catalog import Index
from forage.errors import Code, ForageError
from forage.precedence import Precedence
from forage.settings import Settings
from forage_retrieval.store.collection import Fence, Points
from forage_retrieval.store.documents import DocumentStore
from forage_retrieval.store.edge import Edge
from forage_retrieval.store.ids import KnownIds
from forage_retrieval.store.pictures import PictureStore

_STORES_WITH_KNOWN_IDS = 8


@dataclass(frozen=True)
class Store:
    documents: DocumentStore
    pictures: PictureStore


class Engine(Protocol):
    def holds(self, store_id: str) -> bool: ...

    def open(self, store_id: str) -> None:
        """Create what is missing."""

    def documents(self, index: Index, fence: Fence | None) -> Points: ...

    def pictures(self, index: Index, fence: Fence | None) -> PictureStore: ...

    def erase(self, store_id: str) -> None: ...

    def close(self) -> None: ...


class Stores:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._open: set[str] = set()
        self._opening = threading.Lock()
        self._known_ids = lru_cache(_STORES_WITH_KNOWN_IDS)(lambda store_id: KnownIds())

    @classmethod
    def chosen_by(cls, settings: Settings, precedence: Precedence | None = None) -> "Stores":
        if not settings.qdrant_url:
            return cls(Edge(settings.data / "indexes", precedence or Precedence()))
        # Its import takes about a second.
        from forage_retrieval.store.client import connect
        from forage_retrieval.store.cluster import Cluster

        return cls(Cluster(connect(settings), settings.qdrant_shards, settings.qdrant_replicas))

    def of(self, index: Index, fence: Fence | None = None) -> Store:
        """For one call or one write. It may remember what it has read, so the next one needs its own."""
        if index.store_id not in self._open:
            self._open_once(index)
        documents = DocumentStore(self._engine.documents(index, fence), self._known_ids(index.store_id))
        return Store(documents, self._engine.pictures(index, fence))

    def erase(self, store_id: str) -> None:
        with self._opening:
            self._open.discard(store_id)
            self._known_ids.cache_clear()
            self._engine.erase(store_id)

    def close(self) -> None:
        with self._opening:
            self._engine.close()

    def _open_once(self, index: Index) -> None:
        with self._opening:
            if index.store_id in self._open:
                return
            if index.contents.documents and not self._engine.holds(index.store_id):
                raise ForageError(
                    Code.UNAVAILABLE,
                    f"The documents of index `{index.name}` are missing. Start Forage on the data folder or "
                    "the Qdrant that belongs with this Redis, or delete the index.",
                )
            self._engine.open(index.store_id)
            self._open.add(index.store_id)
