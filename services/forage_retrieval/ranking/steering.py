"""Lets behaviour reorder a search's matches: firmly by the need's events, gently by the user's profile."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from forage.documents import searched_texts
from forage.text.folding import fold
from forage.v1.common_pb2 import Judgement, State
from forage.vectors import Floats
from forage_retrieval.analysers import analyser_of
from forage_retrieval.ranking.evidence import Evidence, Part, pool, scaled, total
from forage_retrieval.ranking.liked_pictures import LikedPictures
from forage_retrieval.ranking.liked_texts import LikedTexts
from forage_retrieval.ranking.words import Words
from forage_retrieval.store.conditions import Where
from forage_retrieval.store.records import Keys, key_of
from forage_retrieval.view import View

_NEIGHBOURS = 100
# A profile adds at most this share of the best score, to this many of the best matches.
_NUDGE, _NUDGED = 0.15, 50
# The closest match gets the whole nudge, if it is at least this close to a taste.
_CLOSE_TO_A_TASTE = 0.3


class Steering:
    """With no judgements and no tastes it reads nothing and changes nothing."""

    def __init__(self, view: View, state: State) -> None:
        self._view, self._state = view, state
        self._sides = _sides(view, state.judgements)

    def neighbours(self, where: Where) -> Keys:
        """For a search that ranks everything: what the likes bring within its reach."""
        liking = (side for side in self._sides if any(j.weight > 0 for j in side.judgements))
        return pool(side.neighbours(where, _NEIGHBOURS) for side in liking)

    def applied(self, evidence: Evidence) -> Evidence:
        if not (self._sides or self._state.tastes) or not evidence.matched.any():
            return evidence
        keys = evidence.keys[evidence.matched]
        parts = [part._replace(values=part.values[evidence.matched]) for part in evidence.parts]
        codes = total((part for part in parts if part.signal == "code"), len(keys))
        scores = total(parts, len(keys)) - codes
        best = float(scores.max()) if scores.max() > 0 else 1.0

        gains = [part for side in self._sides for part in side.parts(keys, scores / best, self._state)]
        gains = scaled(gains, best / max(len(self._sides), 1))
        if gains and codes.any():
            # Whoever holds the code gets as much as any other document can, on top of their own.
            gains.append(Part("feedback", (), (codes == codes.max()) * np.ptp(total(gains, len(keys)))))
        parts += gains
        if self._state.tastes:
            parts.append(Part("profile", (), self._nudges(keys, total(parts, len(keys)), codes, best)))
        return replace(evidence, keys=keys, parts=parts, matched=np.ones(len(keys), bool))

    def _nudges(self, keys: Keys, scores: Floats, codes: Floats, best: float) -> Floats:
        head = np.sort(np.argsort(-scores, kind="stable")[:_NUDGED])
        closeness = np.zeros(len(head), np.float32)
        for side in _sides(self._view, self._state.tastes):
            known = side.directions([*keys[head].tolist(), *(key_of(taste.id) for taste in side.judgements)])
            tastes = [(t.weight, known[key_of(t.id)]) for t in side.judgements if key_of(t.id) in known]
            for at, key in enumerate(keys[head].tolist()):
                if key in known:
                    # The nearest taste alone counts, so that several interests do not blur into one.
                    near = (weight * max(float(taste @ known[key]), 0) ** 2 for weight, taste in tastes)
                    closeness[at] = max(closeness[at], *near, 0)
        wished = _NUDGE * best * closeness / max(closeness.max(), _CLOSE_TO_A_TASTE)
        nudges = np.zeros(len(keys), np.float32)
        nudges[head] = held_back(wished, scores[head], self._exactness(keys[head]) + 3 * (codes[head] > 0))
        return nudges

    def _exactness(self, keys: Keys) -> NDArray[np.int64]:
        """1 for holding every word that was asked for, and 2 for a field that is just those words."""
        view = self._view
        phrase = " ".join(vector.phrase for vector in self._state.vectors if not vector.unwanted).strip()
        complete = Words(analyser_of(view.index).query(phrase), view.store.documents).share_held(keys) > 0.999
        equal = [
            key
            for key, record in view.store.documents.records(keys[complete].tolist()).items()
            for text in searched_texts(record.fields, view.index.settings).values()
            if len(text) < 2 * len(phrase) and fold(text).split() == fold(phrase).split()
        ]
        return np.asarray(complete.astype(np.int64) + np.isin(keys, np.array(equal, np.uint64)))


def held_back(nudges: Floats, scores: Floats, exactness: NDArray[np.int64]) -> Floats:
    """The nudges, cut so that none takes a document past a more exact match."""
    nudges = nudges.copy()
    for at in np.argsort(-exactness, kind="stable"):
        ahead = (exactness > exactness[at]) & (scores >= scores[at])
        room = (scores + nudges)[ahead].min(initial=np.inf) - scores[at]
        nudges[at] = min(nudges[at], 0.99 * room)
    return nudges


def browsed(view: View, where: Where, state: State) -> Evidence:
    """With no query, the documents that are most like the likes."""
    steering = Steering(view, State(judgements=state.judgements))
    keys = steering.neighbours(where)
    return steering.applied(Evidence(keys, (), np.ones(len(keys), bool)))


def _sides(view: View, judgements: Sequence[Judgement]) -> list[LikedTexts | LikedPictures]:
    if not judgements:
        return []
    sides: list[LikedTexts | LikedPictures] = [LikedTexts(view, judgements)]
    if space := view.index.contents.picture_space:
        sides.append(LikedPictures(view.store, space, judgements))
    return [side for side in sides if side.judgements]
