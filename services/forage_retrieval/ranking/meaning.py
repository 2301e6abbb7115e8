"""What a direction in the text model's space says of documents, each judged by its closest passage."""

import numpy as np

from forage.catalog import TextSpace
from forage.vectors import Floats, unpack
from forage_retrieval.ranking.evidence import spread
from forage_retrieval.store.conditions import Among, Where
from forage_retrieval.store.documents import DocumentStore, text_vectors
from forage_retrieval.store.records import Keys, Scores

# How far above the closeness that chance brings a match must be, and what chance brings with most models.
_MARGIN, _USUAL_CHANCE = 0.3, 0.2


class Meaning:
    def __init__(self, direction: Floats, space: TextSpace, documents: DocumentStore) -> None:
        self._probe = without(unpack(space.brevity), direction[None])
        self._space, self._documents = space, documents
        self._found = Scores(np.empty(0, np.uint64), np.empty(0, np.float32))
        self._found_all = False

    def best(self, where: Where, limit: int) -> Keys:
        """Their cosines are kept, so that `closeness` asks the engine about other documents only."""
        self._found = self._nearest(where, limit)
        self._found_all = len(self._found.keys) < limit
        return self._found.keys

    def closeness(self, keys: Keys) -> Floats:
        """0 for unrelated texts, 1 for an ordinary good answer, and NaN for what the model could not read.

        `keys` must hold what `best` gave.
        """
        cosines = spread(self._found, keys, np.nan)
        if not self._found_all and (rest := keys[np.isnan(cosines)].tolist()):
            cosines = np.fmax(cosines, spread(self._nearest([Among(rest)], len(rest)), keys, np.nan))
        return self._on_scale(cosines).clip(min=0)

    @property
    def closeness_needed(self) -> float:
        chance = self._space.chance
        return _MARGIN + (_USUAL_CHANCE if chance is None else float(self._on_scale(np.array(chance))))

    def _nearest(self, where: Where, limit: int) -> Scores:
        return self._documents.nearest(text_vectors(self._space), self._probe, where, limit)

    def _on_scale(self, cosines: Floats) -> Floats:
        return (cosines - self._space.unrelated) / (self._space.related - self._space.unrelated)


def without(axis: Floats, rows: Floats) -> Floats:
    """The rows less their parts along a unit vector, which may be empty."""
    return rows - np.outer(rows @ axis, axis) if axis.size else rows
