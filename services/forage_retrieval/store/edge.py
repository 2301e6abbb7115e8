"""Qdrant Edge, in this process: a subfolder for each store, with a shard for each of its collections."""

import shutil
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import qdrant_edge as edge
from filelock import FileLock, Timeout

from forage.catalog import Index
from forage.errors import Code, ForageError
from forage.vectors import Floats
from forage_retrieval.store.collection import (
    EVERY_VALUE,
    PRESENCE,
    WEIGHTS,
    Fence,
    Found,
    Kind,
    Point,
    Scored,
    Sparse,
)
from forage_retrieval.store.conditions import Dialect, Where
from forage_retrieval.store.shard import Shard, closed

_WITH_IDF = edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)
_CONFIGS = {
    Kind.DOCUMENTS: edge.EdgeConfig(
        sparse_vectors={WEIGHTS: _WITH_IDF, PRESENCE: _WITH_IDF}, max_search_threads=1
    ),
    # The engine insists on some vector. A log would double the disk use, and pictures are flushed at once.
    Kind.PICTURES: edge.EdgeConfig(
        sparse_vectors={"unused": edge.EdgeSparseVectorParams()}, wal_enabled=False, max_search_threads=1
    ),
}
# Without a corpus of their own, IDF's counts would include deleted documents.
_LIVE_IDF = edge.SearchParams(idf=edge.IdfParams(edge.Filter()))

_translate = Dialect(
    filter=edge.Filter,
    among=lambda keys: edge.HasIdCondition(set(keys)),
    has_keyword=lambda path, keywords: edge.FieldCondition(path, match=edge.MatchAny(keywords)),
    in_range=lambda path, bounds: edge.FieldCondition(path, range=edge.RangeFloat(**bounds)),
    is_empty=edge.IsEmptyCondition,
    has_vector=edge.HasVectorCondition,
).translate


class Edge:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._shards: dict[tuple[str, Kind], Shard] = {}
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A second process that opened a shard would break the first one's flushes.
        self._owner = FileLock(root / "lock", thread_local=False)
        try:
            self._owner.acquire(timeout=2)
        except Timeout:
            raise ForageError(Code.UNAVAILABLE, f"Another retrieval service has {root} open.") from None

    def holds(self, store_id: str) -> bool:
        return Shard.exists(self._root / store_id / Kind.DOCUMENTS)

    def open(self, store_id: str) -> None:
        for kind, config in _CONFIGS.items():
            if (store_id, kind) not in self._shards:
                self._shards[store_id, kind] = Shard(self._root / store_id / kind, config)

    def points(self, index: Index, kind: Kind, fence: Fence | None) -> "EdgePoints":
        """The folder has one writer, so there is nobody to fence off."""
        if shard := self._shards.get((index.store_id, kind)):
            return EdgePoints(shard)
        raise closed()

    def erase(self, store_id: str) -> None:
        for kind in Kind:
            if shard := self._shards.pop((store_id, kind), None):
                shard.close()
        if (self._root / store_id).exists():
            shutil.rmtree(self._root / store_id)

    def close(self) -> None:
        for shard in self._shards.values():
            shard.close()
        self._owner.release()


class EdgePoints:
    most_numbers = None

    def __init__(self, shard: Shard) -> None:
        self.shard = shard

    def size(self) -> int:
        return self.count(())

    def count(self, where: Where) -> int:
        with self.shard.reading() as shard:
            return shard.count(edge.CountRequest(True, _translate(where)))

    def keys(self, where: Where, limit: int, start: int | None) -> list[int]:
        request = edge.ScrollRequest(start, limit, _translate(where), with_payload=False)
        with self.shard.reading() as shard:
            return [int(point.id) for point in shard.scroll(request)[0]]

    def get(self, keys: list[int], payload: list[str], vectors: list[str]) -> Sequence[Found]:
        with self.shard.reading() as shard:
            return shard.retrieve([*keys], payload or False, vectors or False)

    def indexed(self) -> Collection[str]:
        with self.shard.reading() as shard:
            return shard.info().payload_schema.keys()

    def facet(self, path: str, where: Where, limit: int) -> dict[str, int]:
        # `exact` runs the filter once for each value. Without it the engine counts in one pass, and samples
        # only if a field has more values than the limit.
        request = edge.FacetRequest(path, EVERY_VALUE, False, _translate(where))
        with self.shard.reading() as shard:
            return {str(hit.value): hit.count for hit in islice(shard.facet(request), limit)}

    def first_numbers(self, path: str, descending: bool, where: Where, limit: int) -> list[tuple[int, float]]:
        order = edge.OrderBy(path, edge.Direction.Desc if descending else edge.Direction.Asc)
        request = edge.ScrollRequest(None, limit, _translate(where), with_payload=False, order_by=order)
        with self.shard.reading() as shard:
            return [(int(point.id), float(point.order_value or 0)) for point in shard.scroll(request)[0]]

    def query(self, name: str, vector: Floats | Sparse, where: Where, limit: int) -> Sequence[Scored]:
        request = _request(name, vector, where, limit)
        with self.shard.reading() as shard:
            return shard.query(request)

    def idf(self, dimensions: Sequence[int]) -> list[float]:
        batch = edge.QueryBatchRequest([_request(PRESENCE, {one: 1.0}, (), 1) for one in dimensions])
        with self.shard.reading() as shard:
            return [points[0].score for points in shard.query_batch(batch) if points]

    def add_vectors(self, name: str, width: int, in_rows: bool) -> None:
        rows = edge.MultiVectorConfig(edge.MultiVectorComparator.MaxSim) if in_rows else None
        self.shard.update(edge.UpdateOperation.create_dense_vector(name, width, edge.Distance.Dot, rows))

    def add_index(self, path: str, of_numbers: bool) -> None:
        schema = edge.PayloadSchemaType.Float if of_numbers else edge.PayloadSchemaType.Keyword
        self.shard.update(edge.UpdateOperation.create_field_index(path, schema))

    def upsert(self, points: Sequence[Point]) -> None:
        made = [edge.Point(key, _vectors(vectors), payload) for key, vectors, payload in points]
        self.shard.update(edge.UpdateOperation.upsert_points(made))

    def set_vectors(self, vectors: Mapping[int, Mapping[str, Sparse]]) -> None:
        made = [edge.PointVectors(key, _vectors(named)) for key, named in vectors.items()]
        self.shard.update(edge.UpdateOperation.update_vectors(made))

    def delete(self, keys: list[int]) -> None:
        self.shard.update(edge.UpdateOperation.delete_points([*keys]))

    def flush(self) -> None:
        self.shard.flush()


def _request(name: str, query: Floats | Sparse, where: Where, limit: int) -> edge.QueryRequest:
    nearest = edge.Query.Nearest(_vector(query), name)
    params = _LIVE_IDF if isinstance(query, dict) else None
    return edge.QueryRequest(limit, query=nearest, filter=_translate(where), params=params)


def _vectors(named: Mapping[str, Floats | Sparse]) -> dict[str, Any]:
    return {name: _vector(vector) for name, vector in named.items()}


def _vector(vector: Floats | Sparse) -> Any:
    return edge.SparseVector([*vector], [*vector.values()]) if isinstance(vector, dict) else vector.tolist()
