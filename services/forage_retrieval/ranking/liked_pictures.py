"""What clicks say of pictures.

A click is a choice among the page that was shown (Cox and others, "The Bayesian Image Retrieval System,
PicHunter"): were a picture the one wanted, the searcher would pick from the page by a softmax of likeness to
it. Each candidate gains the log-likelihood of the choices that were made.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from forage.catalog import PictureSpace
from forage.hilbert.measurement import on_best_patches
from forage.patch_map import PatchMap
from forage.v1.common_pb2 import Judgement, State
from forage.vectors import Floats, unit, unpack
from forage_retrieval.ranking.evidence import Part, spread
from forage_retrieval.store import pictures
from forage_retrieval.store.conditions import Among, Where
from forage_retrieval.store.documents import picture_vectors
from forage_retrieval.store.records import Keys, key_of
from forage_retrieval.store.stores import Store

_TEMPERATURE, _CHOICES = 0.12, 1.7
# A like with no page around it is taken as a choice among this many unrelated pictures.
_UNSEEN_RIVALS = 9
_SHORTLIST, _LOOKED_INTO = 300, 120
_PATCHES, _CENTRING = 10, 0.8


class LikedPictures:
    def __init__(self, store: Store, space: PictureSpace, judgements: Sequence[Judgement]) -> None:
        self._store, self._space, self._name = store, space, picture_vectors(space)
        self._known = self.directions(key_of(id) for j in judgements for id in (j.id, *j.passed_over))
        self.judgements = [judgement for judgement in judgements if key_of(judgement.id) in self._known]

    def directions(self, keys: Iterable[int]) -> dict[int, Floats]:
        """From the index's mean picture, which leaves what is particular to each."""
        vectors, mean = self._store.documents.vectors(set(keys), self._name), unpack(self._space.mean)
        return {key: unit(vector - mean) for key, vector in vectors.items()}

    def neighbours(self, where: Where, limit: int) -> Keys:
        return self._store.documents.nearest(self._name, self._probe(), where, limit).keys

    def parts(self, keys: Keys, scores: Floats, state: State) -> list[Part]:
        """For `scores` whose best is 1. A linear estimate picks the pictures that are worth reading."""
        estimate = self._store.documents.nearest(self._name, self._probe(), [Among(keys.tolist())], len(keys))
        if not len(estimate.keys):
            return []
        hopes = scores + spread(estimate, keys, -np.inf)
        read = self.directions(keys[np.argsort(-hopes, kind="stable")[:_SHORTLIST]].tolist())
        if not read:
            return []
        candidates = np.stack(list(read.values()))
        gains = _CHOICES * _TEMPERATURE * sum(self._log_likelihood(j, candidates) for j in self.judgements)
        chosen = _above_least(dict(zip(read, np.asarray(gains).tolist(), strict=True)), keys)
        return [Part("feedback", (), chosen), *self._closer_look(keys, scores + chosen, state)]

    def _log_likelihood(self, judgement: Judgement, candidates: Floats) -> Floats:
        own = candidates @ self._known[key_of(judgement.id)] / _TEMPERATURE
        rivals = self._rivals(judgement)
        others = (
            np.logaddexp.reduce(candidates @ np.stack(rivals).T / _TEMPERATURE, axis=1)
            if rivals
            else np.float32(np.log(_UNSEEN_RIVALS))
        )
        # A dislike is the choice of anything but this one.
        picked = own if judgement.weight > 0 else others
        return np.asarray(abs(judgement.weight) * (picked - np.logaddexp(own, others)), np.float32)

    def _closer_look(self, keys: Keys, scores: Floats, state: State) -> list[Part]:
        """The clicks have settled the scene, so a lone phrase now tells by the region that answers it."""
        wanted = [vector for vector in state.vectors if not vector.unwanted]
        if len(wanted) != 1 or wanted[0].example or not wanted[0].picture:
            return []
        probe = unpack(wanted[0].picture) - _CENTRING * unpack(self._space.background)
        best = keys[np.argsort(-scores, kind="stable")[:_LOOKED_INTO]].tolist()
        answers = {
            key: _PATCHES
            * float(on_best_patches(PatchMap.from_bytes(data).similarities(probe[None]).ravel()))
            for key, data in self._store.pictures.get(best, pictures.Part.PATCHES).items()
        }
        return [Part("patches", wanted[0].turns, _above_least(answers, keys))] if answers else []

    def _probe(self) -> Floats:
        """Rocchio's: towards each choice, and away from its rivals."""
        probe = np.zeros(self._space.width, np.float32)
        for judgement in self.judgements:
            rivals = self._rivals(judgement)
            probe += judgement.weight * (
                self._known[key_of(judgement.id)] - sum(rivals) / max(len(rivals), 1)
            )
        return probe

    def _rivals(self, judgement: Judgement) -> list[Floats]:
        return [self._known[key] for key in map(key_of, judgement.passed_over) if key in self._known]


def _above_least(values: Mapping[int, float], keys: Keys) -> Floats:
    """Those that were not measured get the least, and so stay below."""
    least = min(values.values())
    return np.array([values.get(key, least) - least for key in keys.tolist()], np.float32)
