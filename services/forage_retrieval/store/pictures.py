"""Thumbnails and patch maps. They have a shard of their own, so that reading a document never reads them."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path

import pybase64
import qdrant_edge as edge

from forage_retrieval.store.records import key_of
from forage_retrieval.store.shard import Shard


class Part(StrEnum):
    THUMBNAIL = "thumbnail"
    PATCHES = "patches"


class PictureStore:
    def __init__(self, root: Path) -> None:
        # The engine insists on some vector. A log would double the disk use, and `put` flushes at once.
        config = edge.EdgeConfig(
            sparse_vectors={"unused": edge.EdgeSparseVectorParams()}, wal_enabled=False, max_search_threads=1
        )
        self._shard = Shard(root, config)

    def put(self, pictures: Mapping[str, Mapping[Part, bytes]]) -> None:
        """On disk when it returns: a record that is written afterwards may rely on its picture."""
        points = [
            edge.Point(key_of(id), {}, {p.value: pybase64.b64encode_as_string(d) for p, d in parts.items()})
            for id, parts in pictures.items()
        ]
        if points:
            self._shard.update(edge.UpdateOperation.upsert_points(points))
            self._shard.flush()

    def get(self, keys: Sequence[int], part: Part) -> dict[int, bytes]:
        with self._shard.reading() as shard:
            points = shard.retrieve(list(keys), [part.value], False)
        return {int(p.id): pybase64.b64decode(p.payload[part], validate=True) for p in points if p.payload}

    def delete(self, keys: Iterable[int]) -> None:
        if listed := list(keys):
            self._shard.update(edge.UpdateOperation.delete_points([*listed]))
            self._shard.flush()

    def close(self) -> None:
        self._shard.close()
