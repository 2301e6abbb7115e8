"""Thumbnails and patch maps. They are stored apart, so that reading a document never reads them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum

import pybase64

from forage_retrieval.store.collection import Point, Points
from forage_retrieval.store.records import key_of


class Part(StrEnum):
    THUMBNAIL = "thumbnail"
    PATCHES = "patches"


class PictureStore(ABC):
    """A change is on disk when its call returns: a record that is written afterwards may rely on it."""

    @abstractmethod
    def put(self, pictures: Mapping[str, Mapping[Part, bytes]]) -> None: ...

    @abstractmethod
    def get(self, keys: Sequence[int], part: Part) -> dict[int, bytes]: ...

    @abstractmethod
    def delete(self, keys: Iterable[int]) -> None: ...

    def whole(self, keys: Sequence[int]) -> dict[int, dict[Part, bytes]]:
        found = {part: self.get(keys, part) for part in Part}
        present = (key for key in keys if all(key in held for held in found.values()))
        return {key: {part: found[part][key] for part in Part} for key in present}


class PicturePoints(PictureStore):
    """In a collection of a cluster."""

    def __init__(self, points: Points) -> None:
        self._points = points

    def put(self, pictures: Mapping[str, Mapping[Part, bytes]]) -> None:
        points = [
            Point(key_of(id), {}, {p.value: pybase64.b64encode_as_string(d) for p, d in parts.items()})
            for id, parts in pictures.items()
        ]
        if points:
            self._points.upsert(points)

    def get(self, keys: Sequence[int], part: Part) -> dict[int, bytes]:
        points = self._points.get(list(keys), [part.value], [])
        return {p.id: pybase64.b64decode(p.payload[part], validate=True) for p in points if p.payload}

    def delete(self, keys: Iterable[int]) -> None:
        if listed := list(keys):
            self._points.delete(listed)
