"""Ranks documents by their pictures."""

import numpy as np

from forage.v1.common_pb2 import State, StateVector
from forage.vectors import unit, unpack
from forage_retrieval.ranking.evidence import DEPTH, Evidence, Part, pool, spread
from forage_retrieval.store.conditions import Among, Where
from forage_retrieval.store.documents import picture_vectors
from forage_retrieval.store.records import Keys
from forage_retrieval.view import View


class PictureRanker:
    def __init__(self, view: View, where: Where) -> None:
        self._documents, self._where = view.store.documents, where
        self._space = view.index.contents.picture_space

    def evidence(self, state: State) -> Evidence:
        wanted = [v for v in state.vectors if v.picture and not v.unwanted]
        if not wanted or not self._space:
            return Evidence()
        mean = unit(np.sum([v.weight * unpack(v.picture) for v in wanted], axis=0))
        found = self._documents.nearest(picture_vectors(self._space), mean, self._where, DEPTH + 1)
        keys = pool([found.keys])
        cosines = spread(found, keys)
        return Evidence(keys, [Part("picture", wanted[0].turns, cosines * 6)], cosines >= 0.07)

    def presence(self, vector: StateVector, keys: Keys) -> list[Part]:
        if not vector.picture or not self._space:
            return []
        found = self._documents.nearest(
            picture_vectors(self._space), unpack(vector.picture), [Among(keys.tolist())], len(keys)
        )
        return [Part("picture", vector.turns, np.clip((spread(found, keys) - 0.04) / 0.04, 0, 1))]
