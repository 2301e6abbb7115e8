"""A Qdrant server or cluster, which any number of retrieval's replicas share."""

import math
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import StrEnum
from functools import cached_property
from typing import Any

from cachetools import TTLCache
from qdrant_client import QdrantClient, models

from forage.catalog import Index
from forage.vectors import Floats
from forage_retrieval.store.client import reaching, unavailable
from forage_retrieval.store.collection import PRESENCE, WEIGHTS, Fence, Found, Point, Scored, Sparse
from forage_retrieval.store.conditions import Among, Dialect, Where
from forage_retrieval.store.pictures import PicturePoints

# The server's own IDF is each shard's, by which equal documents would score unequally. So a point lists its
# sparse dimensions in its payload, where they can be counted over all shards, and queries bring their IDF.
_DIMENSIONS = "dimensions"
# Listed by every point that has any. No term has it.
_ANY = -1
# Not for ever: a write that failed halfway, or a Redis failover, changes the counts under one revision.
_FREQUENCIES_KEPT, _FREQUENCY_SECONDS = 100_000, 60
# An exact count visits each point. Above this many documents, statistics are the server's estimates.
_COUNTED_EXACTLY = 100_000
# That of the last write to the point.
_POSITION = "position"
# A deleted point stays as a tombstone, which has only its position and this time, in seconds since 1970.
# Qdrant filters the updates of points that exist, so without one a late update would bring the point back.
_DELETED = "deleted"
_TOMBSTONE_SECONDS = 24 * 3600

_DIALECT = Dialect(
    filter=models.Filter,
    among=lambda keys: models.HasIdCondition(has_id=[*keys]),
    has_keyword=lambda path, keywords: models.FieldCondition(key=path, match=models.MatchAny(any=keywords)),
    in_range=lambda path, bounds: models.FieldCondition(key=path, range=models.Range(**bounds)),
    is_empty=lambda path: models.IsEmptyCondition(is_empty=models.PayloadField(key=path)),
    has_vector=lambda name: models.HasVectorCondition(has_vector=name),
)
_translate = _DIALECT.translate


def _living(where: Where) -> models.Filter:
    """For calls that would meet tombstones. Those that need a vector or a field never do."""
    return models.Filter(must=_translate(where), must_not=[_DIALECT.in_range(_DELETED, {"gte": 0})])


class Kind(StrEnum):
    """An index has one collection of each."""

    DOCUMENTS = "documents"
    PICTURES = "pictures"


class Cluster:
    def __init__(self, client: QdrantClient, shards: int, replicas: int) -> None:
        self._client, self._shards, self._replicas = client, shards, replicas
        self._frequencies = _Frequencies(client)

    @reaching()
    def holds(self, store_id: str) -> bool:
        return self._client.collection_exists(_name(store_id, Kind.DOCUMENTS))

    @reaching()
    def open(self, store_id: str) -> None:
        for kind in Kind:
            name = _name(store_id, kind)
            if not self._client.collection_exists(name):
                self._create(name, [WEIGHTS, PRESENCE] if kind is Kind.DOCUMENTS else [])
            # Without it the server could not estimate how many points are living.
            if _DELETED not in self._client.get_collection(name).payload_schema:
                self._client.create_payload_index(name, _DELETED, models.PayloadSchemaType.FLOAT)

    def documents(self, index: Index, fence: Fence | None) -> "ClusterPoints":
        return ClusterPoints(self._client, index, Kind.DOCUMENTS, fence, self._frequencies)

    def pictures(self, index: Index, fence: Fence | None) -> PicturePoints:
        return PicturePoints(ClusterPoints(self._client, index, Kind.PICTURES, fence, self._frequencies))

    @reaching()
    def erase(self, store_id: str) -> None:
        for kind in Kind:
            self._client.delete_collection(_name(store_id, kind))

    def close(self) -> None:
        self._client.close()

    def _create(self, name: str, sparse: Sequence[str]) -> None:
        try:
            self._client.create_collection(
                name,
                vectors_config={},
                sparse_vectors_config={vector: models.SparseVectorParams() for vector in sparse} or None,
                shard_number=self._shards,
                replication_factor=self._replicas,
                # A write goes to every live replica. It may lack one of two, or one of three.
                write_consistency_factor=math.ceil(self._replicas / 2),
                # Strict mode refuses filters on fields that no document has yet.
                strict_mode_config=models.StrictModeConfig(enabled=False),
            )
        except Exception:
            # Another replica may have been quicker.
            if not self._client.collection_exists(name):
                raise


class ClusterPoints:
    shard = None
    most_numbers = 2**20 - 1

    def __init__(
        self, client: QdrantClient, index: Index, kind: Kind, fence: Fence | None, frequencies: "_Frequencies"
    ) -> None:
        self._client, self._index, self._name = client, index, _name(index.store_id, kind)
        self._fence, self._frequencies = fence, frequencies

    # Reading

    @reaching()
    def size(self) -> int:
        return self._client.count(self._name, _living(()), exact=_is_small(self._index)).count

    @reaching()
    def count(self, where: Where) -> int:
        return self._client.count(self._name, _living(where)).count

    @reaching()
    def keys(self, where: Where, limit: int, start: int | None) -> list[int]:
        points, _ = self._client.scroll(self._name, _living(where), limit, offset=start, with_payload=False)
        return [int(point.id) for point in points]

    @reaching()
    def get(self, keys: list[int], payload: list[str], vectors: list[str]) -> Sequence[Found]:
        points = (
            self._client.retrieve(self._name, keys, [*payload, _DELETED], vectors or False) if keys else []
        )
        return [point for point in points if _DELETED not in (point.payload or {})]

    def indexed(self) -> Collection[str]:
        return self._indexed

    @reaching()
    def facet(self, path: str, where: Where, limit: int) -> dict[str, int]:
        hits = self._client.facet(self._name, path, _translate(where), limit, exact=True).hits
        return {str(hit.value): hit.count for hit in hits}

    @reaching()
    def first_numbers(self, path: str, descending: bool, where: Where, limit: int) -> list[tuple[int, float]]:
        order = models.OrderBy(
            key=path, direction=models.Direction.DESC if descending else models.Direction.ASC
        )
        points, _ = self._client.scroll(self._name, _translate(where), limit, order, with_payload=False)
        return [(int(point.id), float(point.order_value or 0)) for point in points]

    @reaching()
    def query(self, name: str, vector: Floats | Sparse, where: Where, limit: int) -> Sequence[Scored]:
        # Otherwise each shard is asked for its likely share of the limit, and a listed key may be left out.
        exact = any(isinstance(part, Among) and not part.negated for part in where)
        if isinstance(vector, dict):
            idf = self._frequencies.idf(self._index, vector)
            if not (vector := {dimension: vector[dimension] * weight for dimension, weight in idf.items()}):
                return []
            exact = True
        return self._client.query_points(
            self._name,
            _vector(vector),
            name,
            query_filter=_translate(where),
            search_params=models.SearchParams(exact=exact),
            limit=limit,
            with_payload=False,
        ).points

    @reaching()
    def idf(self, dimensions: Sequence[int]) -> list[float]:
        return [*self._frequencies.idf(self._index, dimensions).values()]

    @cached_property
    def _indexed(self) -> set[str]:
        return set(self._described().payload_schema)

    @reaching()
    def _described(self) -> models.CollectionInfo:
        return self._client.get_collection(self._name)

    # Writing

    def add_vectors(self, name: str, width: int, in_rows: bool) -> None:
        if name not in (self._described().config.params.vectors or {}):
            rows = models.MultiVectorConfig(comparator=models.MultiVectorComparator.MAX_SIM)
            dense = models.DenseVectorConfig(
                size=width, distance=models.Distance.DOT, multivector_config=rows if in_rows else None
            )
            self._update(self._client.create_vector_name, name, models.DenseVectorNameConfig(dense=dense))

    def add_index(self, path: str, of_numbers: bool) -> None:
        self._add_index(
            path, models.PayloadSchemaType.FLOAT if of_numbers else models.PayloadSchemaType.KEYWORD
        )

    def upsert(self, points: Sequence[Point]) -> None:
        made = []
        for key, vectors, payload in points:
            own: dict[str, Any] = {_POSITION: self._position}
            if PRESENCE in vectors:
                own[_DIMENSIONS] = [_ANY, *vectors[PRESENCE]]
            made.append(models.PointStruct(id=key, vector=_vectors(vectors), payload=payload | own))
        if any(PRESENCE in point.vectors for point in points) and _DIMENSIONS not in self._indexed:
            integers = models.IntegerIndexType.INTEGER
            counted = models.IntegerIndexParams(type=integers, lookup=True, range=False, enable_hnsw=False)
            self._add_index(_DIMENSIONS, counted)
        self._update(self._client.upsert, made, update_filter=self._not_written_since())

    def set_vectors(self, vectors: Mapping[int, Mapping[str, Sparse]]) -> None:
        made = [models.PointVectors(id=key, vector=_vectors(named)) for key, named in vectors.items()]
        self._update(self._client.update_vectors, made, update_filter=self._not_written_since())

    def delete(self, keys: list[int]) -> None:
        now = time.time()
        self.upsert([Point(key, {}, {_DELETED: now}) for key in keys])
        expired = _DIALECT.in_range(_DELETED, {"lt": now - _TOMBSTONE_SECONDS})
        self._update(self._client.delete, models.Filter(must=[expired]))

    def flush(self) -> None:
        """Each update has waited until its replicas had applied it, with their logs on disk."""

    @property
    def _position(self) -> int:
        return self._fence.position if self._fence else 0

    def _not_written_since(self) -> models.Filter:
        return models.Filter(must_not=[_DIALECT.in_range(_POSITION, {"gt": self._position})])

    def _add_index(self, path: str, schema: models.PayloadFieldSchema) -> None:
        self._update(self._client.create_payload_index, path, schema)
        self._indexed.add(path)

    @reaching()
    def _update(self, call: Callable[..., models.UpdateResult], *arguments: object, **more: object) -> None:
        if self._fence:
            self._fence.check()
        # Through each shard's leader. `STRONG` would stop all writes while that node is down.
        result = call(self._name, *arguments, wait=True, ordering=models.WriteOrdering.MEDIUM, **more)
        if result.status is models.UpdateStatus.WAIT_TIMEOUT:
            raise unavailable()


class _Frequencies:
    """How many documents hold each term. A count serves until any replica has ended another write."""

    def __init__(self, client: QdrantClient) -> None:
        self._client = client
        self._counted: TTLCache[tuple[str, int, int], int] = TTLCache(_FREQUENCIES_KEPT, _FREQUENCY_SECONDS)
        self._lock = threading.Lock()
        self._asking = ThreadPoolExecutor(16)

    def idf(self, index: Index, dimensions: Collection[int]) -> dict[int, float]:
        """Edge's formula, for those of the dimensions that some document has."""
        keys = [(index.store_id, index.contents.revision, dimension) for dimension in (_ANY, *dimensions)]
        with self._lock, self._counted.timer:
            known = {key: self._counted[key] for key in keys if key in self._counted}
        missing = [key for key in keys if key not in known]
        new = dict(
            zip(missing, self._asking.map(lambda key: self._count(index, key[2]), missing), strict=True)
        )
        with self._lock:
            self._counted.update(new)
        everyone, *holders = map((known | new).__getitem__, keys)
        return {
            dimension: math.log1p((max(everyone - n, 0) + 0.5) / (n + 0.5))
            for dimension, n in zip(dimensions, holders, strict=True)
            if n
        }

    def _count(self, index: Index, dimension: int) -> int:
        holding = models.FieldCondition(key=_DIMENSIONS, match=models.MatchValue(value=dimension))
        name = _name(index.store_id, Kind.DOCUMENTS)
        return self._client.count(name, models.Filter(must=[holding]), exact=_is_small(index)).count


def _name(store_id: str, kind: Kind) -> str:
    return f"forage-{store_id}-{kind}"


def _is_small(index: Index) -> bool:
    return index.contents.documents <= _COUNTED_EXACTLY


def _vectors(named: Mapping[str, Floats | Sparse]) -> dict[str, Any]:
    return {name: _vector(vector) for name, vector in named.items()}


def _vector(vector: Floats | Sparse) -> Any:
    if isinstance(vector, dict):
        return models.SparseVector(indices=[*vector], values=[*vector.values()])
    return vector.tolist()
