"""Qdrant Edge, in this process: a subfolder for each store, with a shard and a file of pictures."""

import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import qdrant_edge as edge
from filelock import FileLock, Timeout

from forage.catalog import Index
from forage.errors import Code, ForageError
from forage.precedence import Precedence
from forage.vectors import Floats
from forage_retrieval.store.collection import (
    EVERY_VALUE,
    PRESENCE,
    WEIGHTS,
    Fence,
    Found,
    Point,
    Scored,
    Sparse,
)
from forage_retrieval.store.conditions import Among, Dialect, Where
from forage_retrieval.store.picture_file import PictureFile
from forage_retrieval.store.shard import Shard, closed

_Item = TypeVar("_Item")

# Mapped and not read in, for searches wait while an optimised copy is opened.
_MAPPED = edge.Memory.Cold
_TERMS = edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf, memory=_MAPPED)
# A filter that leaves fewer vectors than this is answered by a scan, which is exact and no slower.
_SCANNED_KILOBYTES = 75_000
_CONFIG = edge.EdgeConfig(
    sparse_vectors={WEIGHTS: _TERMS, PRESENCE: _TERMS},
    # Every field is indexed, and links for each would treble the building. ACORN serves any filter instead.
    hnsw_config=edge.HnswIndexConfig(16, 100, _SCANNED_KILOBYTES, payload_m=0, memory=_MAPPED),
    # One segment, for each one's graph is searched to the full depth. Runs are rare, so each should vacuum.
    optimizers=edge.EdgeOptimizersConfig(
        deleted_threshold=0.05, default_segment_number=1, max_segment_size=50_000_000
    ),
    max_search_threads=1,
)
_ACORN = edge.SearchParams(acorn=edge.AcornSearchParams(enable=True))
# So many of the nearest are found with no filter too, and then tested against it.
_SECOND_LOOK = 200
_DOCUMENTS, _PICTURES = "documents", "pictures.sqlite"
# No search runs during an update, so each is kept to a few milliseconds.
_UPSERTED_AT_ONCE, _DELETED_AT_ONCE = 16, 256
# Without a corpus of their own, IDF's counts would include deleted documents.
_LIVE_IDF = edge.SearchParams(idf=edge.IdfParams(edge.Filter()))
# Counting visits each point. Above this many the engine's own tallies serve, and IDF's include the deleted
# documents until the store is next optimised.
_COUNTED_EXACTLY = 50_000

_translate = Dialect(
    filter=edge.Filter,
    among=lambda keys: edge.HasIdCondition(set(keys)),
    has_keyword=lambda path, keywords: edge.FieldCondition(path, match=edge.MatchAny(keywords)),
    in_range=lambda path, bounds: edge.FieldCondition(path, range=edge.RangeFloat(**bounds)),
    is_empty=edge.IsEmptyCondition,
    has_vector=edge.HasVectorCondition,
).translate


class _Opened(NamedTuple):
    shard: Shard
    pictures: PictureFile

    def close(self) -> None:
        self.shard.close()
        self.pictures.close()


class Edge:
    """The folder has one writer, so there is nobody to fence off."""

    def __init__(self, root: Path, precedence: Precedence) -> None:
        self._root, self._precedence = root, precedence
        self._opened: dict[str, _Opened] = {}
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A second process that opened a shard would break the first one's flushes.
        self._owner = FileLock(root / "lock", thread_local=False)
        try:
            self._owner.acquire(timeout=2)
        except Timeout:
            raise ForageError(Code.UNAVAILABLE, f"Another retrieval service has {root} open.") from None

    def holds(self, store_id: str) -> bool:
        folder = self._root / store_id
        return Shard.exists(folder / _DOCUMENTS) and (folder / _PICTURES).exists()

    def open(self, store_id: str) -> None:
        folder = self._root / store_id
        self._opened[store_id] = _Opened(
            Shard(folder / _DOCUMENTS, _CONFIG, self._precedence), PictureFile(folder / _PICTURES)
        )

    def documents(self, index: Index, fence: Fence | None) -> "EdgePoints":
        return EdgePoints(self._of(index).shard)

    def pictures(self, index: Index, fence: Fence | None) -> PictureFile:
        return self._of(index).pictures

    def erase(self, store_id: str) -> None:
        if opened := self._opened.pop(store_id, None):
            opened.close()
        if (self._root / store_id).exists():
            shutil.rmtree(self._root / store_id)

    def close(self) -> None:
        for opened in self._opened.values():
            opened.close()
        self._owner.release()

    def _of(self, index: Index) -> _Opened:
        if opened := self._opened.get(index.store_id):
            return opened
        raise closed()


class EdgePoints:
    most_numbers = None

    def __init__(self, shard: Shard) -> None:
        self.shard = shard

    def size(self) -> int:
        return self.count(())

    def count(self, where: Where) -> int:
        with self.shard.reading() as shard:
            if not where and (tally := shard.info().points_count) > _COUNTED_EXACTLY:
                return tally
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
        if isinstance(vector, dict):
            return self._answer(_request(name, vector, where, limit, self._of_terms))
        found = self._answer(_request(name, vector, where, limit, _ACORN))
        if not self._may_miss(where):
            return found
        nearest = [point.id for point in self._answer(_request(name, vector, (), _SECOND_LOOK, None))]
        passing = self._answer(_request(name, vector, [*where, Among(nearest)], _SECOND_LOOK, None))
        merged = {point.id: point for point in (*found, *passing)}
        return sorted(merged.values(), key=attrgetter("score"), reverse=True)[:limit]

    def idf(self, dimensions: Sequence[int]) -> list[float]:
        batch = edge.QueryBatchRequest(
            [_request(PRESENCE, {d: 1}, (), 1, self._of_terms) for d in dimensions]
        )
        with self.shard.reading() as shard:
            return [points[0].score for points in shard.query_batch(batch) if points]

    def _answer(self, request: edge.QueryRequest) -> Sequence[Scored]:
        with self.shard.reading() as shard:
            return shard.query(request)

    def _may_miss(self, where: Where) -> bool:
        """A walk that keeps to a filter misses those whose few neighbours in the graph all fail it."""
        lists = [part for part in where if isinstance(part, Among)]
        with self.shard.reading() as shard:
            has_graph = shard.info().segments_count > 1
        return has_graph and len(lists) < len(where) and all(part.negated for part in lists)

    @cached_property
    def _of_terms(self) -> edge.SearchParams | None:
        with self.shard.reading() as shard:
            return _LIVE_IDF if shard.info().points_count <= _COUNTED_EXACTLY else None

    def add_vectors(self, name: str, width: int, in_rows: bool) -> None:
        rows = edge.MultiVectorConfig(edge.MultiVectorComparator.MaxSim) if in_rows else None
        self.shard.update(edge.UpdateOperation.create_dense_vector(name, width, edge.Distance.Dot, rows))

    def add_index(self, path: str, of_numbers: bool) -> None:
        schema = (edge.FloatIndexParams if of_numbers else edge.KeywordIndexParams)(memory=_MAPPED)
        self.shard.update(edge.UpdateOperation.create_field_index(path, schema))

    def upsert(self, points: Sequence[Point]) -> None:
        for some in _in_steps(points, _UPSERTED_AT_ONCE):
            made = [edge.Point(key, _vectors(vectors), payload) for key, vectors, payload in some]
            self.shard.update(edge.UpdateOperation.upsert_points(made))

    def set_vectors(self, vectors: Mapping[int, Mapping[str, Sparse]]) -> None:
        for some in _in_steps([*vectors], _UPSERTED_AT_ONCE):
            made = [edge.PointVectors(key, _vectors(vectors[key])) for key in some]
            self.shard.update(edge.UpdateOperation.update_vectors(made))

    def delete(self, keys: list[int]) -> None:
        for some in _in_steps(keys, _DELETED_AT_ONCE):
            self.shard.update(edge.UpdateOperation.delete_points([*some]))

    def flush(self) -> None:
        self.shard.flush()


def _in_steps(items: Sequence[_Item], size: int) -> Iterator[Sequence[_Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _request(
    name: str, query: Floats | Sparse, where: Where, limit: int, params: edge.SearchParams | None
) -> edge.QueryRequest:
    nearest = edge.Query.Nearest(_vector(query), name)
    return edge.QueryRequest(limit, query=nearest, filter=_translate(where), params=params)


def _vectors(named: Mapping[str, Floats | Sparse]) -> dict[str, Any]:
    return {name: _vector(vector) for name, vector in named.items()}


def _vector(vector: Floats | Sparse) -> Any:
    return edge.SparseVector([*vector], [*vector.values()]) if isinstance(vector, dict) else vector.tolist()
