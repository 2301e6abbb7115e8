"""Gathers what a `Bank` is made of. Phrases' vectors are kept in Redis, so each is computed once."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
from redis import Redis

from forage.catalog import Index
from forage.encoder_client import EncoderClient
from forage.errors import Code, ForageError
from forage.queries.versions import register
from forage.retrieval_client import RetrievalClient
from forage.v1.common_pb2 import Scope
from forage.v1.retrieval_pb2 import Include, StoredDocument
from forage.vectors import Floats, unpack
from forage_completion.bank import Bank
from forage_completion.candidates import Source
from forage_completion.log import QueryLog
from forage_completion.stock import STOCK

_SAMPLED_PICTURES = 200
_WANTED_PICTURES = 3000
_AT_ONCE = 64
# What documents and live queries may take of the vectors, so that a large log leaves them some.
_SHARE_BESIDE_LOG = 0.25


class BankBuilder:
    def __init__(self, redis: Redis, retrieval: RetrievalClient, encoder: EncoderClient, size: int) -> None:
        self._redis, self._retrieval, self._encoder, self._size = redis, retrieval, encoder, size

    def build(
        self, index: Index, log: QueryLog, others: Sequence[Source], lasting: bool = True
    ) -> Bank | None:
        """None if there are no phrases, no pictures, or no longer the model that saw them.

        One that is not `lasting` neither changes the stored vectors nor favours the phrases that have one.
        """
        space = index.contents.picture_space
        if not space:
            return None
        stored = self._stored(index, _key(index.uid))
        favoured = stored if lasting else {}
        weights = _most_useful(others, favoured, int(self._size * _SHARE_BESIDE_LOG))
        weights |= _most_useful([Source(log.queries)], favoured, self._size - len(weights))
        try:
            vectors = self._vectors(index, _key(index.uid) if lasting else None, list(weights), stored)
        except ForageError as error:
            # Waiting would not mend it, and searches of the index already name the cause.
            if error.code is Code.MODEL_MISMATCH:
                return None
            raise
        if not vectors or not (sample := self._sample(index)):
            return None
        return Bank(weights, vectors, space, sample, log.wishes, self._wanted_pictures(index, log))

    def stock(self, index: Index) -> Bank | None:
        """Of the stock phrases, whose vectors all the indexes with one picture model share."""
        space = index.contents.picture_space
        if not space or not (sample := self._sample(index)):
            return None
        key = _key(f"stock:{space.fingerprint}")
        vectors = self._vectors(index, key, list(STOCK), self._stored(index, key))
        return Bank(STOCK, vectors, space, sample, (), {})

    def erase(self, uid: str) -> None:
        self._redis.delete(_key(uid))

    def _stored(self, index: Index, key: str) -> dict[str, bytes]:
        """Drops those that other weights made."""
        stored: dict[Any, Any] = self._redis.hgetall(key)
        if stored.pop(b"", None) != index.picture_model.fingerprint.encode():
            self._redis.delete(key)
            return {}
        return {text.decode(): vector for text, vector in stored.items()}

    def _vectors(
        self, index: Index, key: str | None, texts: list[str], stored: dict[str, bytes]
    ) -> dict[str, Floats]:
        """Under a key, Redis is left with just these."""
        if key and (unused := stored.keys() - set(texts)):
            self._redis.hdel(key, *unused)
        missing = [text for text in texts if text not in stored]
        for start in range(0, len(missing), _AT_ONCE):
            batch = missing[start : start + _AT_ONCE]
            stored |= self._kept(index, key, batch) if key else self._encoded(index, batch)
        return {text: np.frombuffer(stored[text], "<f2").astype(np.float32) for text in texts if stored[text]}

    def _kept(self, index: Index, key: str, texts: list[str]) -> dict[str, bytes]:
        # Another replica may be at the same work.
        found: list[Any] = self._redis.hmget(key, texts)
        known = {text: vector for text, vector in zip(texts, found, strict=True) if vector is not None}
        fresh: dict[Any, bytes] = self._encoded(index, [text for text in texts if text not in known])
        pipe = self._redis.pipeline()
        pipe.hset(key, mapping=fresh | {"": index.picture_model.fingerprint.encode()})
        register(pipe, index.uid)
        pipe.execute()
        return known | fresh

    def _encoded(self, index: Index, texts: list[str]) -> dict[str, bytes]:
        vectors = self._encoder.texts(index.picture_model, texts)
        return {text: vector.astype("<f2").tobytes() for text, vector in zip(texts, vectors, strict=True)}

    def _sample(self, index: Index) -> Sequence[StoredDocument]:
        """Documents come in the order of their ids' hashes, so the first are a fair sample."""
        scope = Scope(index=index.name)
        pictured = (document.id for document in self._retrieval.stream(scope, Include()) if document.width)
        ids = list(islice(pictured, _SAMPLED_PICTURES))
        return self._retrieval.documents(scope, ids, Include(vectors=True, patches=True))

    def _wanted_pictures(self, index: Index, log: QueryLog) -> dict[str, Floats]:
        ids = list(dict.fromkeys(id for _, id in reversed(log.wishes)))[:_WANTED_PICTURES]
        return {
            document.id: unpack(document.picture_vector)
            for start in range(0, len(ids), _AT_ONCE)
            for document in self._retrieval.documents(
                Scope(index=index.name), ids[start : start + _AT_ONCE], Include(vectors=True)
            )
            if document.picture_vector
        }


def _most_useful(sources: Sequence[Source], stored: Mapping[str, bytes], count: int) -> dict[str, float]:
    """Among equals, those that have a vector already."""
    weights = {
        text: weight * source.worth
        for source in sources
        for text, weight in source.table.top("", 4 * count).items()
    }
    # Fading sets equal counts of two imports a hair apart.
    ranked = sorted(weights, key=lambda text: (-weights[text] * (1.01 if text in stored else 1), text))
    return {text: weights[text] for text in ranked[:count]}


def _key(uid: str) -> str:
    return f"forage:phrase-vectors:{uid}"
