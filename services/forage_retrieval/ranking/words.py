"""What a phrase's words say of documents."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from forage.text.analyser import Query
from forage.vectors import Floats
from forage_retrieval.ranking.evidence import spread
from forage_retrieval.store.conditions import Among, Where
from forage_retrieval.store.documents import DocumentStore
from forage_retrieval.store.records import Keys, Scores


class Words:
    def __init__(self, query: Query, documents: DocumentStore) -> None:
        self.query = query
        self._documents = documents
        self._found = Scores(np.empty(0, np.uint64), np.empty(0, np.float32))
        self._found_all = False

    def best(self, where: Where, limit: int) -> Keys:
        """Their scores are kept, so that `bm25` asks the engine about other documents only."""
        self._found = self._documents.bm25(self.query.weights, where, limit)
        self._found_all = len(self._found.keys) < limit
        return self._found.keys

    def bm25(self, keys: Keys) -> Floats:
        """`keys` must hold what `best` gave."""
        scores = spread(self._found, keys)
        if not self._found_all and (rest := keys[scores == 0].tolist()):
            scores += spread(self._documents.bm25(self.query.weights, [Among(rest)], len(rest)), keys)
        return scores

    def share_held(self, keys: Keys) -> Floats:
        """How much of the phrase each document holds, 0 to 1. Rare words count for more."""
        return self._share(self.query.words, keys)

    def share_in_codes(self, keys: Keys) -> Floats:
        return self._share(self.query.codes, keys)

    @property
    def share_needed(self) -> float:
        """Half of a few words; less of a long question, which no answer repeats whole."""
        return min(0.5, float(max(len(self.query.words), 1) ** -0.5)) - 1e-4

    def _share(self, terms: Collection[str], keys: Keys) -> Floats:
        asked = self._found.keys if self._found_all else keys
        if not terms or not len(asked) or not self._idf_of_all:
            return np.zeros(len(keys), np.float32)
        held = self._documents.idf_held(terms, [Among(asked.tolist())], len(asked))
        return (spread(held, keys) / self._idf_of_all).clip(max=1).astype(np.float32)

    @cached_property
    def _idf_of_all(self) -> float:
        known = self._documents.idf(self.query.words)
        # A word that no document holds counts like the rarest of the others, or one typo would outweigh them.
        return sum(known) + max(known, default=0) * (len(self.query.words) - len(known))
