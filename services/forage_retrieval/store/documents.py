"""One index's documents, terms and vectors."""

import base64
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from forage.catalog import Contents, Space
from forage.vectors import Floats, pack, unpack
from forage_retrieval.store.collection import PRESENCE, WEIGHTS, Found, Point, Points, Scored, Sparse
from forage_retrieval.store.conditions import KEYWORDS, NUMBERS, Where, field_of, filterable, path, slot
from forage_retrieval.store.ids import KnownIds
from forage_retrieval.store.records import Entry, PassagePlace, Record, Scores, key_of

_ID = "id"
# The engine gives all of a text's rows or none, and a book has thousands. So from this many rows on, the
# first, which is the whole text's, is in the payload too.
_WHOLE_TEXT, _MANY_ROWS = "whole_text", 16


def text_vectors(space: Space) -> str:
    """The weights' fingerprint is in the name, so that two models' vectors cannot meet."""
    return f"text-{space.fingerprint[:16]}"


def picture_vectors(space: Space) -> str:
    return f"picture-{space.fingerprint[:16]}"


class DocumentStore:
    def __init__(self, points: Points, known_ids: KnownIds) -> None:
        self._points, self._known_ids = points, known_ids
        self.shard = points.shard

    # Reading

    def size(self) -> int:
        return self._points.size()

    def count(self, where: Where = ()) -> int:
        return self._points.count(where)

    def keys(self, where: Where, limit: int, start: int | None = None) -> list[int]:
        """The lowest keys from `start` on."""
        return self._points.keys(where, limit, start) if limit else []

    def batches(self, where: Where, size: int = 256) -> Iterator[list[int]]:
        start = 0
        while keys := self.keys(where, size + 1, start):
            yield keys[:size]
            if len(keys) <= size:
                return
            start = keys[size]

    def records(
        self, keys: Iterable[int], vectors_of: Contents | None = None, *, passage_vectors: bool = True
    ) -> dict[int, Record]:
        """Without `passage_vectors`, a record's `text_vectors` is just its first row."""
        text, picture = _vector_names(vectors_of)
        names = [name for name in (text if passage_vectors else "", picture) if name]
        points = self._points.get([*keys], [_ID, "record", _WHOLE_TEXT], names)
        payloads, held = _payloads(points), {point.id: _dense(point) for point in points}
        if text and not passage_vectors:
            for key, vector in self._whole_texts(payloads, text).items():
                held[key][text] = vector[None]
        return {
            k: _record(payload, held[k].get(text), held[k].get(picture)) for k, payload in payloads.items()
        }

    def vectors(self, keys: Iterable[int], name: str) -> dict[int, Floats]:
        points = self._points.get([*keys], [], [name])
        return {point.id: vector for point in points for vector in _dense(point).values()}

    def whole_texts(self, keys: Iterable[int], name: str) -> dict[int, Floats]:
        """The first row of each one's text vectors."""
        return self._whole_texts(_payloads(self._points.get([*keys], [_WHOLE_TEXT], [])), name)

    def ids(self, keys: Collection[int]) -> dict[int, str]:
        """It may still name a document that has been deleted."""
        ids = self._known_ids.of(keys)
        if unknown := [key for key in keys if key not in ids]:
            ids |= {key: id for key, (id, _) in self.values(unknown, ()).items()}
        return ids

    def values(
        self, keys: Iterable[int], fields: Sequence[str]
    ) -> dict[int, tuple[str, list[list[float] | list[str]]]]:
        """Each document's id, and each field's numbers or else its keywords."""
        paths = [path(kind, field) for field in fields for kind in (NUMBERS, KEYWORDS)]
        slots = [slot(field) for field in fields]
        payloads = _payloads(self._points.get([*keys], [_ID, *paths], []))
        self._known_ids.note({key: payload[_ID] for key, payload in payloads.items()})
        return {
            key: (p[_ID], [p.get(NUMBERS, {}).get(s) or p.get(KEYWORDS, {}).get(s, []) for s in slots])
            for key, p in payloads.items()
        }

    def lengths(self, keys: Iterable[int]) -> list[int]:
        payloads = _payloads(self._points.get([*keys], ["record.length"], []))
        return [payload["record"]["length"] for payload in payloads.values()]

    def fields(self) -> set[str]:
        return {field_of(p.partition(".")[2]) for p in self._points.indexed() if p.startswith(f"{KEYWORDS}.")}

    def keyword_counts(self, field: str, where: Where, limit: int) -> dict[str, int]:
        if path(KEYWORDS, field) not in self._points.indexed():
            return {}
        return {value: n for value, n in self._points.facet(path(KEYWORDS, field), where, limit).items() if n}

    def first_numbers(
        self, field: str, descending: bool, where: Where, limit: int
    ) -> list[tuple[int, float]]:
        if not limit or path(NUMBERS, field) not in self._points.indexed():
            return []
        return self._points.first_numbers(path(NUMBERS, field), descending, where, limit)

    def nearest(self, name: str, query: Floats, where: Where, limit: int) -> Scores:
        """By dot product. A matrix is a query for text vectors, where each document's best row counts."""
        return _scores(self._points.query(name, query, where, limit) if limit else ())

    def bm25(self, terms: Mapping[str, float], where: Where, limit: int) -> Scores:
        return self._matching(WEIGHTS, terms, where, limit)

    def idf_held(self, terms: Collection[str], where: Where, limit: int) -> Scores:
        """The summed IDF of those of the terms that each document holds."""
        return self._matching(PRESENCE, dict.fromkeys(terms, 1.0), where, limit)

    def idf(self, terms: Collection[str]) -> list[float]:
        """Of those of the terms that some document holds."""
        return self._points.idf([_dimension(term) for term in sorted(terms)])

    def _whole_texts(self, payloads: Mapping[int, Mapping[str, Any]], name: str) -> dict[int, Floats]:
        copies = {
            k: unpack(base64.b64decode(p[_WHOLE_TEXT])) for k, p in payloads.items() if _WHOLE_TEXT in p
        }
        return copies | {key: rows[0] for key, rows in self.vectors(payloads.keys() - copies, name).items()}

    def _matching(self, name: str, terms: Mapping[str, float], where: Where, limit: int) -> Scores:
        return _scores(self._points.query(name, _sparse(terms), where, limit) if terms and limit else ())

    # Writing

    def add_spaces(self, contents: Contents) -> None:
        if text := contents.text_space:
            self._points.add_vectors(text_vectors(text), text.width, in_rows=True)
        if picture := contents.picture_space:
            self._points.add_vectors(picture_vectors(picture), picture.width, in_rows=False)

    def upsert(self, entries: Sequence[Entry], contents: Contents) -> None:
        points, paths = [], set[str]()
        for entry in entries:
            record, values = entry.record.within(self._points.most_numbers), filterable(entry.values)
            paths |= {f"{kind}.{s}" for kind, slots in values.items() for s in slots}
            dense = zip(_vector_names(contents), (record.text_vectors, record.picture_vector), strict=True)
            vectors = _term_vectors(entry.terms) | {name: v for name, v in dense if v is not None}
            payload = {_ID: record.id, "record": _payload(record), **values}
            if record.text_vectors is not None and len(record.text_vectors) >= _MANY_ROWS:
                payload[_WHOLE_TEXT] = base64.b64encode(pack(record.text_vectors[0])).decode()
            points.append(Point(key_of(record.id), vectors, payload))
        for new in sorted(paths.difference(self._points.indexed())):
            self._points.add_index(new, of_numbers=new.startswith(f"{NUMBERS}."))
        self._points.upsert(points)

    def reweigh(self, terms: Mapping[int, Mapping[str, float]]) -> None:
        if vectors := {key: _term_vectors(weights) for key, weights in terms.items() if weights}:
            self._points.set_vectors(vectors)

    def delete(self, keys: Iterable[int]) -> None:
        if listed := [*keys]:
            self._points.delete(listed)

    def flush(self) -> None:
        self._points.flush()


def _vector_names(contents: Contents | None) -> tuple[str, str]:
    text, picture = (contents.text_space, contents.picture_space) if contents else (None, None)
    return text_vectors(text) if text else "", picture_vectors(picture) if picture else ""


def _dimension(term: str) -> int:
    return zlib.crc32(term.encode())


def _sparse(terms: Mapping[str, float]) -> Sparse:
    return {_dimension(term): weight for term, weight in terms.items()}


def _term_vectors(terms: Mapping[str, float]) -> dict[str, Sparse]:
    weights = _sparse(terms)
    return {WEIGHTS: weights, PRESENCE: dict.fromkeys(weights, 1.0)} if weights else {}


def _scores(points: Sequence[Scored]) -> Scores:
    return Scores(
        np.fromiter(map(attrgetter("id"), points), np.uint64, len(points)),
        np.fromiter(map(attrgetter("score"), points), np.float32, len(points)),
    )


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


def _record(payload: Mapping[str, Any], text_vectors: Floats | None, picture_vector: Floats | None) -> Record:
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
        text_vectors=text_vectors,
        picture_vector=picture_vector,
    )


# Edge makes a point's `payload` and `vector` anew each time that they are read.


def _payloads(points: Iterable[Found]) -> dict[int, dict[str, Any]]:
    return {point.id: point.payload or {} for point in points}


def _dense(point: Found) -> dict[str, Floats]:
    vectors = point.vector
    return {name: np.array(v, np.float32) for name, v in vectors.items()} if isinstance(vectors, dict) else {}
