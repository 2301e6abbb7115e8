"""What the store takes and gives."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from forage.values import Scalar
from forage.vectors import Floats, unit

Keys = NDArray[np.uint64]


def key_of(id: str) -> int:
    """The engine wants integer ids. They are hashes, so the first keys are a random sample too."""
    return int.from_bytes(hashlib.blake2b(id.encode(), digest_size=8).digest())


class Scores(NamedTuple):
    """Best first."""

    keys: Keys
    values: Floats


class PassagePlace(NamedTuple):
    field: str
    start: int
    end: int
    # Its row among the record's text vectors, if the model could read it.
    row: int | None


@dataclass(frozen=True)
class Record:
    id: str
    # The fields as JSON, without the picture.
    source: str
    # The number of its terms.
    length: int
    passages: Sequence[PassagePlace]
    # Of what was encoded, so that an update encodes only what it changed. Empty where there is nothing.
    text_digest: str
    picture_digest: str
    picture_size: tuple[int, int] | None
    # Those of `forage.features.FEATURES` that could be measured.
    features: Mapping[str, float] = field(default_factory=dict)
    # The whole text's vector, then each passage's if there are several. None unless fetched with vectors.
    text_vectors: Floats | None = None
    picture_vector: Floats | None = None

    @cached_property
    def fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = orjson.loads(self.source)
        return fields

    def within(self, most_numbers: int | None) -> "Record":
        """With neighbouring passages sharing the mean of their vectors, if the engine cannot hold each."""
        rows = self.text_vectors
        if rows is None or most_numbers is None or rows.size <= most_numbers:
            return self
        sharing = math.ceil((len(rows) - 1) / (most_numbers // rows.shape[1] - 1))
        means = [unit(rows[start : start + sharing].mean(axis=0)) for start in range(1, len(rows), sharing)]
        passages = [p._replace(row=p.row and 1 + (p.row - 1) // sharing) for p in self.passages]
        return replace(self, text_vectors=np.stack([rows[0], *means]), passages=passages)


@dataclass(frozen=True)
class Entry:
    """A record with all that makes it findable."""

    record: Record
    # BM25's weight of each term, before IDF.
    terms: Mapping[str, float]
    values: Mapping[str, Sequence[Scalar]]
