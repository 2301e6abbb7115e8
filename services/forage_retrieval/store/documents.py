"""One index's documents, terms and vectors."""

import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import qdrant_edge as edge

from forage.catalog import Contents, Space
from forage.vectors import Floats
from forage_retrieval.store.conditions import (
    KEYWORDS,
    NUMBERS,
    Where,
    field_of,
    filterable,
    path,
    slot,
    translate,
)
from forage_retrieval.store.records import Entry, PassagePlace, Record, Scores, key_of
from forage_retrieval.store.shard import Shard

# Two sparse vectors over the same terms: BM25's weights, and ones, which tell how much of a query is held.
_WEIGHTS, _PRESENCE = "weights", "presence"
_ID = "id"
# Without a corpus of their own, IDF's counts would include deleted documents.
_LIVE_IDF = edge.SearchParams(idf=edge.IdfParams(edge.Filter()))


def text_vectors(space: Space) -> str:
    """The weights' fingerprint is in the name, so that two models' vectors cannot meet."""
    return f"text-{space.fingerprint[:16]}"


def picture_vectors(space: Space) -> str:
    return f"picture-{space.fingerprint[:16]}"


class DocumentStore:
    def __init__(self, root: Path) -> None:
        sparse = edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)
        config = edge.EdgeConfig(sparse_vectors={_WEIGHTS: sparse, _PRESENCE: sparse}, max_search_threads=1)
        self.shard = Shard(root, config)
        self._index_payload({_ID: edge.PayloadSchemaType.Keyword})

    # Reading

    def count(self, where: Where = ()) -> int:
        with self.shard.reading() as shard:
            return shard.count(edge.CountRequest(True, translate(where)))

    def keys(self, where: Where, limit: int, start: int | None = None) -> list[int]:
        """The lowest keys from `start` on."""
        request = edge.ScrollRequest(start, limit, translate(where), with_payload=False)
        with self.shard.reading() as shard:
            return [int(point.id) for point in shard.scroll(request)[0]]

    def batches(self, where: Where, size: int = 256) -> Iterator[list[int]]:
        start = 0
        while keys := self.keys(where, size + 1, start):
            yield keys[:size]
            if len(keys) <= size:
                return
            start = keys[size]

    def records(self, keys: Iterable[int], vectors_of: Contents | None = None) -> dict[int, Record]:
        text, picture = _vector_names(vectors_of)
        with self.shard.reading() as shard:
            points = shard.retrieve([*keys], [_ID, "record"], [n for n in (text, picture) if n] or False)
        return {int(point.id): _record(point, text, picture) for point in points}

    def vectors(self, keys: Iterable[int], name: str) -> dict[int, Floats]:
        with self.shard.reading() as shard:
            points = shard.retrieve([*keys], False, [name])
        found = {int(point.id): _vector(point, name) for point in points}
        return {key: vector for key, vector in found.items() if vector is not None}

    def values(
        self, keys: Iterable[int], fields: Sequence[str]
    ) -> dict[int, tuple[str, list[list[float] | list[str]]]]:
        """Each document's id, and each field's numbers or else its keywords."""
        paths = [path(kind, field) for field in fields for kind in (NUMBERS, KEYWORDS)]
        slots = [slot(field) for field in fields]
        with self.shard.reading() as shard:
            payloads = {int(p.id): p.payload or {} for p in shard.retrieve([*keys], [_ID, *paths], False)}
        return {
            key: (p[_ID], [p.get(NUMBERS, {}).get(s) or p.get(KEYWORDS, {}).get(s, []) for s in slots])
            for key, p in payloads.items()
        }

    def fields(self) -> set[str]:
        return {field_of(p.partition(".")[2]) for p in self._indexed() if p.startswith(f"{KEYWORDS}.")}

    def keyword_counts(self, field: str, where: Where, limit: int) -> dict[str, int]:
        if path(KEYWORDS, field) not in self._indexed():
            return {}
        request = edge.FacetRequest(path(KEYWORDS, field), limit, True, translate(where))
        with self.shard.reading() as shard:
            return {str(hit.value): hit.count for hit in shard.facet(request) if hit.count}

    def first_numbers(self, field: str, descending: bool, where: Where, limit: int) -> list[float]:
        if path(NUMBERS, field) not in self._indexed():
            return []
        order = edge.OrderBy(path(NUMBERS, field), edge.Direction.Desc if descending else edge.Direction.Asc)
        request = edge.ScrollRequest(None, limit, translate(where), with_payload=False, order_by=order)
        with self.shard.reading() as shard:
            return [float(point.order_value or 0) for point in shard.scroll(request)[0]]

    def nearest(self, name: str, query: Floats, where: Where, limit: int) -> Scores:
        """By dot product. A matrix is a query for text vectors, where each document's best row counts."""
        return self._query(edge.Query.Nearest(query.tolist(), name), where, limit)

    def bm25(self, terms: Mapping[str, float], where: Where, limit: int) -> Scores:
        return self._query(edge.Query.Nearest(_sparse(terms), _WEIGHTS), where, limit, _LIVE_IDF)

    def idf_held(self, terms: Collection[str], where: Where, limit: int) -> Scores:
        """The summed IDF of those of the terms that each document holds."""
        ones = _sparse(dict.fromkeys(terms, 1.0))
        return self._query(edge.Query.Nearest(ones, _PRESENCE), where, limit, _LIVE_IDF)

    def idf(self, terms: Collection[str]) -> list[float]:
        """Of those of the terms that some document holds."""
        probes = (edge.Query.Nearest(_sparse({term: 1.0}), _PRESENCE) for term in sorted(terms))
        batch = edge.QueryBatchRequest([edge.QueryRequest(1, query=p, params=_LIVE_IDF) for p in probes])
        with self.shard.reading() as shard:
            return [points[0].score for points in shard.query_batch(batch) if points]

    def _query(
        self, query: edge.Query, where: Where, limit: int, params: edge.SearchParams | None = None
    ) -> Scores:
        request = edge.QueryRequest(limit, query=query, filter=translate(where), params=params)
        with self.shard.reading() as shard:
            points = shard.query(request)
        return Scores(
            np.array([p.id for p in points], np.uint64), np.array([p.score for p in points], np.float32)
        )

    def _indexed(self) -> Collection[str]:
        with self.shard.reading() as shard:
            return shard.info().payload_schema.keys()

    # Writing

    def add_spaces(self, contents: Contents) -> None:
        create = edge.UpdateOperation.create_dense_vector
        if space := contents.text_space:
            rows = edge.MultiVectorConfig(edge.MultiVectorComparator.MaxSim)
            self.shard.update(create(text_vectors(space), space.width, edge.Distance.Dot, rows))
        if picture := contents.picture_space:
            self.shard.update(create(picture_vectors(picture), picture.width, edge.Distance.Dot))

    def upsert(self, entries: Sequence[Entry], contents: Contents) -> None:
        points, schema = [], dict[str, edge.PayloadSchemaType]()
        for entry in entries:
            record, values = entry.record, filterable(entry.values)
            schema |= {f"{KEYWORDS}.{s}": edge.PayloadSchemaType.Keyword for s in values[KEYWORDS]}
            schema |= {f"{NUMBERS}.{s}": edge.PayloadSchemaType.Float for s in values[NUMBERS]}
            dense = zip(_vector_names(contents), (record.text_vectors, record.picture_vector), strict=True)
            vectors = _term_vectors(entry.terms) | {name: v.tolist() for name, v in dense if v is not None}
            payload = {_ID: record.id, "record": _payload(record), **values}
            points.append(edge.Point(key_of(record.id), vectors, payload))
        self._index_payload(schema)
        self.shard.update(edge.UpdateOperation.upsert_points(points))

    def reweigh(self, terms: Mapping[int, Mapping[str, float]]) -> None:
        points = [edge.PointVectors(key, _term_vectors(weights)) for key, weights in terms.items() if weights]
        self.shard.update(edge.UpdateOperation.update_vectors(points))

    def delete(self, keys: Iterable[int]) -> None:
        self.shard.update(edge.UpdateOperation.delete_points([*keys]))

    def _index_payload(self, schema: Mapping[str, edge.PayloadSchemaType]) -> None:
        for key in sorted(schema.keys() - set(self._indexed())):
            self.shard.update(edge.UpdateOperation.create_field_index(key, schema[key]))


def _vector_names(contents: Contents | None) -> tuple[str, str]:
    text, picture = (contents.text_space, contents.picture_space) if contents else (None, None)
    return text_vectors(text) if text else "", picture_vectors(picture) if picture else ""


def _sparse(terms: Mapping[str, float]) -> edge.SparseVector:
    dimensions = {zlib.crc32(term.encode()): weight for term, weight in terms.items()}
    return edge.SparseVector(list(dimensions), list(dimensions.values()))


def _term_vectors(terms: Mapping[str, float]) -> dict[str, Any]:
    if not terms:
        return {}
    weights = _sparse(terms)
    dimensions = weights.indices
    return {_WEIGHTS: weights, _PRESENCE: edge.SparseVector(dimensions, [1.0] * len(dimensions))}


def _payload(record: Record) -> dict[str, Any]:
    return {
        "source": record.source,
        "length": record.length,
        "passages": [list(place) for place in record.passages],
        "text_digest": record.text_digest,
        "picture_digest": record.picture_digest,
        "picture_size": record.picture_size and list(record.picture_size),
        "features": dict(record.features),
    }


def _record(point: edge.Record, text: str, picture: str) -> Record:
    payload = point.payload or {}
    stored = payload["record"]
    return Record(
        id=payload[_ID],
        source=stored["source"],
        length=stored["length"],
        passages=[PassagePlace(*place) for place in stored["passages"]],
        text_digest=stored["text_digest"],
        picture_digest=stored["picture_digest"],
        picture_size=stored["picture_size"] and tuple(stored["picture_size"]),
        features=stored.get("features") or {},
        text_vectors=_vector(point, text),
        picture_vector=_vector(point, picture),
    )


def _vector(point: edge.Record, name: str) -> Floats | None:
    vectors = point.vector
    return np.array(vectors[name], np.float32) if isinstance(vectors, dict) and name in vectors else None
