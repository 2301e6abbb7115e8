"""A document on its way into the store: checked, merged with what is there, and compared with it."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from forage.catalog import IndexSettings
from forage.documents import leaves, searched_texts
from forage.errors import Code, ForageError
from forage.v1.encoder_pb2 import EncodedPicture
from forage.values import Scalar
from forage.vectors import Floats, unit, unpack
from forage_retrieval.features.judge import prose_of
from forage_retrieval.store.records import PassagePlace, Record
from forage_retrieval.writing.prose import passages_of

# "War and Peace" has 3.2 million.
MAX_CHARACTERS = 5_000_000


@dataclass(frozen=True)
class Picture:
    digest: str
    # None for the stored picture, which a merge keeps.
    file: bytes | None = None

    @classmethod
    def of(cls, file: bytes) -> "Picture":
        return cls(_digest(file), file)


class Draft:
    def __init__(
        self,
        id: str,
        fields: Mapping[str, Any],
        picture: Picture | None,
        old: Record | None,
        settings: IndexSettings,
    ) -> None:
        if old and old.id != id:
            raise ForageError(
                Code.INVALID_DOCUMENT, f"The id has the same hash as `{old.id}`. Choose another."
            )
        self.id, self.fields, self.picture, self.old = id, fields, picture, old
        self._settings = settings
        self.texts = searched_texts(fields, settings)
        if (characters := sum(map(len, self.texts.values()))) > MAX_CHARACTERS:
            raise ForageError(
                Code.INVALID_DOCUMENT,
                f"The searched fields hold {characters:,} characters; the limit is {MAX_CHARACTERS:,}. "
                "Split the document.",
            )
        self.values = values_of(fields)
        self._passages = passages_of(self.texts)
        self._text_digest = _digest(orjson.dumps([passage.reading for passage in self._passages]))

    @property
    def readings_to_encode(self) -> list[str]:
        unchanged = self.old and self.old.text_digest == self._text_digest
        return [] if unchanged else [passage.reading for passage in self._passages]

    @property
    def kept_features(self) -> Mapping[str, float]:
        """The old record's, if what they were measured on is unchanged."""
        if not self.old or self.readings_to_encode:
            return {}
        unchanged = prose_of(searched_texts(self.old.fields, self._settings)) == prose_of(self.texts)
        return self.old.features if unchanged else {}

    @property
    def file_to_encode(self) -> bytes | None:
        if not self.picture or (self.old and self.old.picture_digest == self.picture.digest):
            return None
        return self.picture.file

    def record(self, length: int, vectors: list[Floats], encoded: EncodedPicture | None) -> Record:
        """Take the vectors of `readings_to_encode` and `file_to_encode`; the rest is the old record's."""
        if self.old and self.old.text_digest == self._text_digest:
            text_vectors, rows = self.old.text_vectors, [place.row for place in self.old.passages]
        else:
            text_vectors, rows = _stacked(vectors)
        picture_vector, size = None, None
        if encoded:
            picture_vector, size = unpack(encoded.vector), (encoded.width, encoded.height)
        elif self.picture and self.old:
            picture_vector, size = self.old.picture_vector, self.old.picture_size
        return Record(
            id=self.id,
            source=orjson.dumps(self.fields).decode(),
            length=length,
            passages=[
                PassagePlace(p.field, p.start, p.end, r) for p, r in zip(self._passages, rows, strict=True)
            ],
            text_digest=self._text_digest,
            picture_digest=self.picture.digest if self.picture else "",
            picture_size=size,
            text_vectors=text_vectors,
            picture_vector=picture_vector,
        )


def values_of(fields: Mapping[str, Any]) -> dict[str, list[Scalar]]:
    values = defaultdict(list)
    for field, _, value in leaves(fields):
        values[field].append(value)
    return values


def _stacked(vectors: list[Floats]) -> tuple[Floats | None, list[int | None]]:
    """The whole text's vector above its passages' vectors, and each passage's row."""
    read = [vector for vector in vectors if vector.size]
    if len(read) > 1:
        read.insert(0, unit(np.mean(read, axis=0)))
    rows = iter(range(len(read) > 1, len(read)))
    return np.stack(read) if read else None, [next(rows) if vector.size else None for vector in vectors]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
