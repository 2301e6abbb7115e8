"""Lets a trained composer or session model reorder the best pictures.

Those pictures trade their scores among themselves. So the matches and the scale of the scores stay the
default's, and text, negation and clicks weigh against the pictures as they do untrained.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from forage.catalog import PictureSpace
from forage.patch_map import PatchMap
from forage.trained.chosen import Chosen
from forage.trained.reorderer import DEPTHS, SIGNALS, Asked, Cells, Reorderer, role_for
from forage.trained.request import Role
from forage.v1.common_pb2 import State
from forage.v1.retrieval_pb2 import SearchRequest
from forage_retrieval.ranking.evidence import Evidence, Part, total
from forage_retrieval.ranking.pictures import similarities
from forage_retrieval.store import pictures
from forage_retrieval.store.records import key_of
from forage_retrieval.view import View

Reorderers = Mapping[Role, Chosen[Reorderer]]
# Of some of an `Evidence`'s keys.
Places = NDArray[np.intp]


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
            order = self._order(model, DEPTHS[role], evidence, request.state, space)
        else:
            return evidence
        if not len(order):
            return evidence
        held = evidence.scores[order]
        gains = np.zeros(len(evidence.keys), np.float32)
        gains[order] = np.sort(held)[::-1] - held
        turns = sorted({turn for part in evidence.parts for turn in part.turns})
        return replace(evidence, parts=[*evidence.parts, Part(role.value, turns, gains)])

    def _order(
        self, model: Reorderer, depth: int, evidence: Evidence, state: State, space: PictureSpace
    ) -> Places:
        store, size, cells = self._view.store, len(evidence.keys), None
        ranked = np.argsort(-evidence.scores, kind="stable")
        best = np.sort(ranked[evidence.matched[ranked]][:depth])
        if model.reads_cells:
            stored = store.pictures.get(evidence.keys[best].tolist(), pictures.Part.PATCHES)
            # A picture may have been deleted since it was scored.
            best = best[[key in stored for key in evidence.keys[best].tolist()]]
            if not len(best):
                return best
            cells = Cells.of([PatchMap.from_bytes(stored[key]) for key in evidence.keys[best].tolist()])
        signals = [total((p for p in evidence.parts if p.signal == name), size)[best] for name in SIGNALS]
        scores, probe = model.run(Asked.of(state), np.stack(signals, axis=1), cells)
        return best[
            np.argsort(-scores - similarities(store, space, probe, evidence.keys[best]), kind="stable")
        ]


def _places(ids: Sequence[str], evidence: Evidence) -> Places:
    known = {key: place for place, key in enumerate(evidence.keys.tolist())}
    return np.array([known[key] for key in map(key_of, ids) if key in known], np.intp)
