"""What a phrase's words say of documents."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from forage.text.analyser import Query
from forage.vectors import Floats
from forage_retrieval.ranking.evidence import spread
from forage_retrieval.store.conditions import Among
from forage_retrieval.store.documents import DocumentStore
from forage_retrieval.store.records import Keys


class Words:
    def __init__(self, query: Query, documents: DocumentStore) -> None:
        self.query = query
        self._documents = documents

    def bm25(self, keys: Keys) -> Floats:
        return spread(self._documents.bm25(self.query.weights, [Among(keys.tolist())], len(keys)), keys)

    def share_held(self, keys: Keys) -> Floats:
        """How much of the phrase each document holds, 0 to 1. Rare words count for more."""
        return self._share(self.query.words, keys)

    def share_in_codes(self, keys: Keys) -> Floats:
        return self._share(self.query.codes, keys)

    @property
    def share_needed(self) -> float:
        """Half of one or two words; less of a long question, which no answer repeats whole."""
        return min(0.5, (2 * max(len(self.query.words), 1)) ** -0.5) - 1e-4

    def _share(self, terms: Collection[str], keys: Keys) -> Floats:
        if not terms or not self._idf_of_all:
            return np.zeros(len(keys), np.float32)
        held = self._documents.idf_held(terms, [Among(keys.tolist())], len(keys))
        return (spread(held, keys) / self._idf_of_all).clip(max=1).astype(np.float32)

    @cached_property
    def _idf_of_all(self) -> float:
        known = self._documents.idf(self.query.words)
        # A word that no document holds counts like the rarest of the others, or one typo would outweigh them.
        return sum(known) + max(known, default=0) * (len(self.query.words) - len(known))
