"""Large indexes without the hours of encoding: each document is a blend of two real ones."""

from collections.abc import Iterator

import numpy as np
import orjson
from redis import Redis

from forage.catalog import Catalog
from forage.retrieval_client import RetrievalClient
from forage.rpc.sizes import batches
from forage.services import Service
from forage.v1.backup_pb2 import DocumentBatch, SavedDocument
from forage.vectors import pack, unit, unpack
from tests.api import Index
from tests.stack import Stack

# Each document stands on one at random, so that `shelf < 5` leaves 5%.
SHELVES = 100
_NOISE = 0.2


class Blends:
    def __init__(self, stack: Stack, real: Index) -> None:
        self._catalog = Catalog(Redis.from_url(stack.runtime.redis_urls["redis"]))
        self._retrieval = RetrievalClient(stack.channel(Service.RETRIEVAL))
        exported = (d for part in self._retrieval.export_index(real.name) for d in part.batch.documents)
        self._real = [document for document in exported if document.text_vectors or document.picture_vector]
        self._random = np.random.default_rng(0)

    def fill(self, index: Index, size: int) -> None:
        """As a restore does. The index must hold some real documents, and is not optimised."""
        found = self._catalog.get(index.name)
        for documents in batches(self._blends(found.contents.documents, size)):
            self._retrieval.import_documents(found, DocumentBatch(documents=documents))
        self._catalog.save_contents(found.store_id, found.contents.model_copy(update={"documents": size}))

    def call_for_optimising(self, index: Index) -> None:
        found = self._catalog.get(index.name)
        self._catalog.save_contents(found.store_id, found.contents.model_copy(update={"changes": 10**9}))
        index.delete(ids=["none"])

    def _blends(self, start: int, end: int) -> Iterator[SavedDocument]:
        for number in range(start, end):
            one, other = (self._real[at] for at in self._random.integers(len(self._real), size=2))
            fields = {"id": f"blend-{number}", "shelf": int(self._random.integers(SHELVES))}
            blend = SavedDocument()
            blend.CopyFrom(one)
            if one.picture_vector:
                blend.picture_vector = self._between(one.picture_vector, other.picture_vector, 768)
            else:
                opening, ending = (orjson.loads(d.fields)["text"].split() for d in (one, other))
                fields["text"] = " ".join(opening[: len(opening) // 2] + ending[len(ending) // 2 :])
                blend.text_vectors = self._between(one.text_vectors, other.text_vectors, 384)
                del blend.passages[:]
                blend.passages.add(field="text", end=len(fields["text"]), row=0)
            blend.id, blend.fields = fields["id"], orjson.dumps(fields).decode()
            yield blend

    def _between(self, one: bytes, other: bytes, width: int) -> bytes:
        share, noise = self._random.uniform(0.3, 0.7), self._random.normal(0, _NOISE / width**0.5, width)
        return pack(unit(share * unpack(one)[:width] + (1 - share) * unpack(other)[:width] + noise))
