"""Thumbnails and patch maps. They have their own collection, so that reading a document never reads them."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum

import pybase64

from forage_retrieval.store.collection import Point, Points
from forage_retrieval.store.records import key_of


class Part(StrEnum):
    THUMBNAIL = "thumbnail"
    PATCHES = "patches"


class PictureStore:
    def __init__(self, points: Points) -> None:
        self._points = points

    def put(self, pictures: Mapping[str, Mapping[Part, bytes]]) -> None:
        """On disk when it returns: a record that is written afterwards may rely on its picture."""
        points = [
            Point(key_of(id), {}, {p.value: pybase64.b64encode_as_string(d) for p, d in parts.items()})
            for id, parts in pictures.items()
        ]
        if points:
            self._points.upsert(points)
            self._points.flush()

    def get(self, keys: Sequence[int], part: Part) -> dict[int, bytes]:
        points = self._points.get(list(keys), [part.value], [])
        return {p.id: pybase64.b64decode(p.payload[part], validate=True) for p in points if p.payload}

    def whole(self, keys: Sequence[int]) -> dict[int, dict[Part, bytes]]:
        points = self._points.get(list(keys), [part.value for part in Part], [])
        return {
            p.id: {part: pybase64.b64decode(p.payload[part]) for part in Part} for p in points if p.payload
        }

    def delete(self, keys: Iterable[int]) -> None:
        if listed := list(keys):
            self._points.delete(listed)
            self._points.flush()
