"""Documents as recommending sees them: a direction and some cues."""

import io
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np
import orjson
from cachetools import LRUCache, TTLCache
from PIL import Image

from forage.catalog import Index
from forage.retrieval_client import RetrievalClient
from forage.text.analyser import Analyser
from forage.v1.common_pb2 import Scope
from forage.v1.retrieval_pb2 import Include, StoredDocument
from forage.vectors import Floats, unit, unpack
from forage_feedback import cues
from forage_feedback.colours import dominant_colours

_SAMPLED, _SAMPLE_SECONDS = 128, 600
_INCLUDE = Include(document=True, vectors=True)


@dataclass(frozen=True)
class Item:
    id: str
    # Its text and its picture side by side, each measured from the index's mean.
    direction: Floats
    cues: frozenset[str]


@dataclass(frozen=True)
class Sample:
    """What documents in general are like."""

    mean_text: Floats
    cues: list[frozenset[str]]


class Items:
    def __init__(self, retrieval: RetrievalClient) -> None:
        self._retrieval, self._analyser_for = retrieval, cache(Analyser)
        self._lock = threading.Lock()
        # By the hash of the picture's vector, which changes when the picture does.
        self._colours: LRUCache[int, list[str]] = LRUCache(50_000)
        self._samples: TTLCache[tuple[object, ...], Sample] = TTLCache(32, _SAMPLE_SECONDS)

    def get(self, index: Index, scope: Scope, ids: Sequence[str]) -> list[Item]:
        """Without those that are deleted, or outside the scope."""
        documents = self._retrieval.documents(index.pinned(scope), ids, _INCLUDE) if ids else []
        picture_space = index.contents.picture_space
        means = self.sample(index, scope).mean_text, unpack(picture_space.mean if picture_space else b"")
        return [
            Item(document.id, _direction((document.text_vector, document.picture_vector), means), held)
            for document, held in zip(documents, self._cues(index, scope, documents), strict=True)
        ]

    def sample(self, index: Index, scope: Scope) -> Sample:
        """Taken anew every few minutes, and whenever the index has doubled."""
        key = index.edition, index.contents.documents.bit_length(), index.contents.has_text, scope.key_filter
        with self._lock:
            sample = self._samples.get(key)
        if not sample:
            whole = Scope(index=scope.index, key_filter=scope.key_filter)
            # The store's order is that of the ids' hashes, so its first documents are a random sample.
            documents = list(islice(self._retrieval.stream(index.pinned(whole), _INCLUDE), _SAMPLED))
            texts = [unpack(document.text_vector) for document in documents if document.text_vector]
            nothing = np.zeros(space.width if (space := index.contents.text_space) else 0, np.float32)
            # Shrunk towards zero, so that a handful of texts is not taken for the whole world.
            mean_text = sum(texts, nothing) / np.float32(len(texts) + 10)
            sample = Sample(mean_text, self._cues(index, whole, documents))
            with self._lock:
                self._samples[key] = sample
        return sample

    def _cues(self, index: Index, scope: Scope, documents: Sequence[StoredDocument]) -> list[frozenset[str]]:
        analyser, colours = self._analyser_for(index.settings.language), self._colours_of(scope, documents)
        return [
            frozenset(cues.of_fields(orjson.loads(document.document), index.settings, analyser)).union(
                cues.of_picture(document.width, document.height, colours.get(document.id) or [])
                if document.width
                else ()
            )
            for document in documents
        ]

    def _colours_of(self, scope: Scope, documents: Sequence[StoredDocument]) -> dict[str, list[str] | None]:
        keys = {document.id: hash(document.picture_vector) for document in documents if document.width}
        with self._lock:
            colours = {id: self._colours.get(key) for id, key in keys.items()}
        if unknown := [id for id, names in colours.items() if names is None]:
            for document in self._retrieval.documents(scope, unknown, Include(thumbnail=True)):
                if document.thumbnail:
                    names = colours[document.id] = dominant_colours(
                        Image.open(io.BytesIO(document.thumbnail))
                    )
                    with self._lock:
                        self._colours[keys[document.id]] = names
        return colours


def _direction(vectors: tuple[bytes, bytes], means: tuple[Floats, Floats]) -> Floats:
    halves = [unit(unpack(v) - mean) if v else 0 * mean for v, mean in zip(vectors, means, strict=True)]
    return unit(np.concatenate(halves))
