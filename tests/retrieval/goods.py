"""A small index, written straight to a store."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import orjson

from forage.catalog import Contents, Definition, Index, IndexSettings, PictureSpace, TextSpace
from forage.documents import leaves
from forage_retrieval.store.documents import picture_vectors, text_vectors
from forage_retrieval.store.records import Entry, PassagePlace, Record, key_of

TEXT_SPACE = TextSpace(model="t", fingerprint="t", width=2, unrelated=0, related=1)
PICTURE_SPACE = PictureSpace(model="p", fingerprint="p", width=2, background=b"", mean=b"")
TEXT, PICTURE = text_vectors(TEXT_SPACE), picture_vectors(PICTURE_SPACE)


def entry(id, words="", rows=None, picture=None, **fields):
    values = defaultdict(list)
    for field, _, value in leaves(fields):
        values[field].append(value)
    record = Record(
        id=id,
        source=orjson.dumps(fields).decode(),
        length=len(words.split()),
        passages=[PassagePlace("t", row, row + 1, row) for row in range(1, 0 if rows is None else len(rows))],
        text_digest="text",
        picture_digest="picture" if picture else "",
        picture_size=(4, 3) if picture else None,
        features={"valence": 0.25},
        text_vectors=None if rows is None else np.float32(rows),
        picture_vector=None if picture is None else np.float32(picture),
    )
    return Entry(record, {term: float(n) for term, n in Counter(words.split()).items()}, values)


class Goods:
    def __init__(self, stores, text_space=TEXT_SPACE):
        self.stores, self._ids = stores, {}
        definition = Definition(name="goods", settings=IndexSettings(), picture_model="p")
        self.index = Index(definition, Contents(text_space=text_space, picture_space=PICTURE_SPACE))
        self.documents.add_spaces(self.index.contents)

    @property
    def documents(self):
        return self.stores.of(self.index).documents

    @property
    def pictures(self):
        return self.stores.of(self.index).pictures

    def put(self, *entries, fence=None):
        self._ids |= {key_of(one.record.id): one.record.id for one in entries}
        self.stores.of(self.index, fence).documents.upsert(entries, self.index.contents)
        self._publish()

    def delete(self, *ids, fence=None):
        self.stores.of(self.index, fence).documents.delete(map(key_of, ids))
        self._publish()

    def record(self, id):
        return self.documents.records([key_of(id)], self.index.contents).get(key_of(id))

    def passing(self, *where):
        return "".join(sorted(self._ids[key] for key in self.documents.keys(where, 100)))

    def scored(self, scores):
        """By id, best first."""
        return {self._ids[key]: value for key, value in zip(*(part.tolist() for part in scores), strict=True)}

    def _publish(self):
        totals = {"revision": self.index.contents.revision + 1, "documents": self.documents.size()}
        self.index = replace(self.index, contents=self.index.contents.model_copy(update=totals))
