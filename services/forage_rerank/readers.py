"""Each user's own preferences, fitted from their feedback."""

import threading
import time
from collections.abc import Iterable, Sequence

import numpy as np
from cachetools import TTLCache, cached

from forage.catalog import Index
from forage.profiles import Profiles, fading
from forage.reranking import Scores
from forage.retrieval_client import RetrievalClient
from forage.v1.common_pb2 import Scope
from forage.v1.retrieval_pb2 import Include, StoredDocument
from forage.visits import NEUTRAL, Visit
from forage_rerank.preferences import Choice, fit_weights, traits_of

# These bound the documents that one fit reads.
_LATEST_VISITS, _RIVALS = 40, 9
_KEPT_FITS, _KEPT_SECONDS = 10_000, 600
# How far from neutral a bare click is.
_CLICK = 0.3


def traits_by_id(documents: Iterable[StoredDocument]) -> dict[str, Scores]:
    return {d.id: traits for d in documents if (traits := traits_of(d.features)) is not None}


class Readers:
    def __init__(self, profiles: Profiles, retrieval: RetrievalClient) -> None:
        self._profiles, self._retrieval = profiles, retrieval
        # Known by the visits and not by the user, so new feedback and erasure both count at once.
        self._fitted = cached(TTLCache(_KEPT_FITS, _KEPT_SECONDS), _key, threading.Lock())(self._fit)

    def weights(self, index: Index, user_id: str) -> Scores:
        visits = [visit for visit in self._profiles.get(index.uid, user_id).visits if visit.passed_over]
        return self._fitted(index, visits[-_LATEST_VISITS:])

    def _fit(self, index: Index, visits: Sequence[Visit]) -> Scores:
        ids = {id for visit in visits for id in (visit.object_id, *visit.passed_over[:_RIVALS])}
        traits = traits_by_id(self._retrieval.documents(Scope(index=index.name), sorted(ids), Include()))
        choices, now = [], time.time()
        for visit in visits:
            rivals = [traits[id] for id in visit.passed_over[:_RIVALS] if id in traits]
            if rivals and visit.object_id in traits:
                weight = fading(visit, now) * (visit.strength - NEUTRAL) / _CLICK
                choices.append(Choice(traits[visit.object_id] - np.array(rivals), weight))
        return fit_weights(choices)


def _key(index: Index, visits: Sequence[Visit]) -> int:
    return hash((index.uid, *((visit.key, visit.time, visit.strength) for visit in visits)))
