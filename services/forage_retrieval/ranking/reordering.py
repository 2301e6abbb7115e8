"""Lets a trained composer or session model reorder the best pictures.

Those pictures trade their scores among themselves. So the matches and the scale of the scores stay the
default's, and text, negation and clicks weigh against the pictures as they do untrained.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from forage.catalog import PictureSpace
from forage.hilbert.state import wanted_in_pictures
from forage.patch_map import PatchMap
from forage.trained.chosen import Chosen
from forage.trained.reorderer import DEPTH, SIGNALS, Picture, Reorderer, feed_of, role_for
from forage.trained.request import Role
from forage.v1.retrieval_pb2 import SearchRequest
from forage.vectors import unpack
from forage_retrieval.ranking.evidence import Evidence, Part, total
from forage_retrieval.ranking.pictures import patches_of
from forage_retrieval.store import pictures
from forage_retrieval.store.documents import picture_vectors
from forage_retrieval.store.records import key_of
from forage_retrieval.view import View

Reorderers = Mapping[Role, Chosen[Reorderer]]
# Of some of an `Evidence`'s keys.
Places = NDArray[np.intp]

_SAME_PICTURE = 0.995


class Reordering:
    def __init__(self, view: View, request: SearchRequest, models: Reorderers) -> None:
        self._view, self._request, self._models = view, request, models

    def applied(self, evidence: Evidence, space: PictureSpace) -> Evidence:
        """For the evidence of the pictures alone."""
        request = self._request
        role = role_for(request.state)
        if not role or not evidence.matched.any():
            return evidence
        if request.HasField("picture_order"):
            order = _places(request.picture_order.ids, evidence)
        elif model := self._models[role].of(self._view.index):
            order = self._order(model, evidence, space)
        else:
            return evidence
        if not len(order):
            return evidence
        held = evidence.scores[order]
        gains = np.zeros(len(evidence.keys), np.float32)
        gains[order] = np.sort(held)[::-1] - held
        turns = sorted({turn for part in evidence.parts for turn in part.turns})
        return replace(evidence, parts=[*evidence.parts, Part(role.value, turns, gains)])

    def _order(self, model: Reorderer, evidence: Evidence, space: PictureSpace) -> Places:
        """Without what has been deleted since it was scored, and empty if that is the example."""
        store, state = self._view.store, self._request.state
        ranked = np.argsort(-evidence.scores, kind="stable")
        best = ranked[evidence.matched[ranked]][:DEPTH]
        keys = evidence.keys[best].tolist()
        vectors = store.documents.vectors(keys, picture_vectors(space))
        example = None
        for vector in wanted_in_pictures(state)[0]:
            if not (patches := patches_of(vector, store)):
                return best[:0]
            example = Picture.of(unpack(vector.picture), patches)
            if not vector.like:
                # No list of training held its own example, so the stored copy of an upload stays where it is.
                vectors = {key: v for key, v in vectors.items() if v @ example.vector < _SAME_PICTURE}
        stored = store.pictures.get(list(vectors), pictures.Part.PATCHES)
        listed = [Picture.of(vectors[key], PatchMap.from_bytes(stored[key])) for key in keys if key in stored]
        best = best[[key in stored for key in keys]]
        if len(best) < 2:
            return best
        size = len(evidence.keys)
        signals = [total((p for p in evidence.parts if p.signal == name), size)[best] for name in SIGNALS]
        scores = model.scores(feed_of(state, np.stack(signals, axis=1), listed, example))
        return best[np.argsort(-scores, kind="stable")]


def _places(ids: Sequence[str], evidence: Evidence) -> Places:
    known = {key: place for place, key in enumerate(evidence.keys.tolist())}
    return np.array([known[key] for key in map(key_of, ids) if key in known], np.intp)
