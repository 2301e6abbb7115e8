"""The words and phrases of the documents that one key filter lets through."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import orjson

from forage.catalog import Index
from forage.documents import searched_texts
from forage.settings import MEGABYTE
from forage.text.mining import Miner
from forage.v1.retrieval_pb2 import StoredDocument
from forage_completion.phrases import Phrases

# Documents that come after this is reached feed nothing.
CAPACITY = 100 * MEGABYTE
_ROW_BYTES, _DOCUMENT_BYTES = 100, 300
# A phrase is offered once this many documents hold it. A whole value counts so by itself.
_FREQUENT = 2
# In searches: a phrase that people have asked for goes before one that documents merely hold.
_WORTH = 0.1
_MERGED_AT_ONCE = 50_000


@dataclass(frozen=True)
class Corpus:
    """Each weight is a number of documents."""

    revision: int = 0
    words: Phrases = field(default_factory=Phrases)
    phrases: Phrases = field(default_factory=Phrases)

    @cached_property
    def offers(self) -> list[Phrases]:
        """Weighted in searches."""
        frequent = self.phrases.where(self.phrases.weights >= _FREQUENT)
        return [Phrases(table.rows, _WORTH * np.log1p(table.weights)) for table in (frequent, self.words)]


class Ledger:
    """Remembers what each document gave, so that just that goes when the document does."""

    def __init__(self, index: Index, capacity: int = CAPACITY) -> None:
        self._settings, self._capacity = index.settings, capacity
        self._miner = Miner(index.settings.language)
        self._given: dict[str, tuple[str, str]] = {}
        self._given_bytes = 0
        self._words, self._phrases = Phrases(), Phrases()
        self._word_changes, self._phrase_changes = Counter[str](), Counter[str]()

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        rows = len(self._words) + len(self._phrases) + len(self._word_changes) + len(self._phrase_changes)
        return self._given_bytes + _ROW_BYTES * rows

    def add(self, documents: Iterable[StoredDocument]) -> None:
        for document in documents:
            self.remove([document.id])
            if self.size >= self._capacity:
                return
            texts = searched_texts(orjson.loads(document.document), self._settings, displayed=True)
            words, values, phrases = self._miner.mine(texts.values())
            counted = [*phrases, *[*(values - words)] * _FREQUENT]
            if words or counted:
                self._word_changes.update(words)
                self._phrase_changes.update(counted)
                self._given[document.id] = given = "\n".join(words), "\n".join(counted)
                self._given_bytes += _size_of(given)
            if len(self._phrase_changes) >= _MERGED_AT_ONCE:
                self._merge()

    def remove(self, ids: Iterable[str]) -> None:
        for id in ids:
            if given := self._given.pop(id, None):
                self._word_changes.subtract(given[0].splitlines())
                self._phrase_changes.subtract(given[1].splitlines())
                self._given_bytes -= _size_of(given)

    def corpus(self, revision: int) -> Corpus:
        self._merge()
        return Corpus(revision, self._words, self._phrases)

    def _merge(self) -> None:
        self._words = self._words.plus(self._word_changes)
        self._phrases = self._phrases.plus(self._phrase_changes)
        self._word_changes.clear()
        self._phrase_changes.clear()


def _size_of(given: tuple[str, str]) -> int:
    return _DOCUMENT_BYTES + sum(map(len, given))
