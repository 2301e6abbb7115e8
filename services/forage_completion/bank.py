"""A picture index's most useful phrases, ready to be held against a picture within a keystroke."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from forage.catalog import PictureSpace
from forage.hilbert import evidence
from forage.patch_map import PatchMap
from forage.v1.common_pb2 import StateVector
from forage.v1.retrieval_pb2 import StoredDocument
from forage.vectors import Floats, unit, unpack
from forage_completion.phrases import Phrases, heaviest, text_of


class Bank:
    def __init__(
        self,
        weights: Mapping[str, float],
        vectors: Mapping[str, Floats],
        space: PictureSpace,
        sample: Sequence[StoredDocument],
        wishes: Sequence[tuple[str, str]],
        wanted_pictures: Mapping[str, Floats],
    ) -> None:
        """`sample` is some of the index's pictures; `wanted_pictures` are those that `wishes` name, by id."""
        self._phrases = Phrases().plus({text: weights[text] for text in vectors})
        self._places = {text_of(row): place for place, row in enumerate(self._phrases.rows)}
        self._vectors = np.array([vectors[text] for text in self._places], np.float32)
        self._mean, self._background = unpack(space.mean), unpack(space.background)
        fits = [
            evidence.fit(self._vectors, unpack(d.picture_vector), PatchMap.from_bytes(d.patches))
            for d in sample
        ]
        self._habits = evidence.habits(np.array(fits))

        pictures = np.array(list(wanted_pictures.values()), np.float32).reshape(-1, space.width)
        self._pictures = unit(pictures - self._mean)
        picture_places, wanted = {id: place for place, id in enumerate(wanted_pictures)}, defaultdict(list)
        for q, id in wishes:
            if id in picture_places and q in self._places:
                wanted[q].append(picture_places[id])
        self._wanted = [np.array(wanted.get(text, ()), np.intp) for text in self._places]

    def __contains__(self, text: str) -> bool:
        return text in self._places

    @property
    def rows(self) -> list[str]:
        return list(self._phrases.rows)

    def shortlist(self, prefix_key: str, context: Sequence[StateVector], count: int) -> list[str]:
        """The rows with this beginning that seem to suit the context best."""
        span = self._phrases.span(prefix_key)
        promise = np.log(self._phrases.weights[span])
        if len(promise) > count:
            for vector in context:
                promise += _signed_weight(vector) * self._roughly(self._vectors[span], vector)
        return list(self._phrases.rows[span][heaviest(promise, count)])

    def evidence(
        self, texts: Sequence[str], context: Sequence[StateVector], with_log: bool
    ) -> dict[str, float]:
        """For texts that it holds."""
        places = [self._places[text] for text in texts]
        phrases, total = self._vectors[places], np.zeros(len(texts))
        for vector in context:
            picture = unpack(vector.picture)
            if vector.patches and not vector.region:
                said = evidence.fit(phrases, picture, PatchMap.from_bytes(vector.patches))
                said -= self._habits[places]
            else:
                said = self._roughly(phrases, vector)
            if with_log and vector.example and not vector.region and len(self._pictures):
                similarities = self._pictures @ unit(picture - self._mean)
                said += evidence.from_neighbours(similarities, [self._wanted[place] for place in places])
            total += _signed_weight(vector) * said
        return dict(zip(texts, total.tolist(), strict=True))

    def describing(
        self, documents: Sequence[StoredDocument], belief: Floats, weights: Mapping[str, float], count: int
    ) -> dict[str, Floats]:
        """Of the phrases in `weights`, those likeliest to be said, each with P(phrase | picture)."""
        texts = list(weights)
        places, priors = (
            np.array([self._places[t] for t in texts]),
            np.array(list(weights.values()), np.float32),
        )
        pictures = np.array([unpack(document.picture_vector) for document in documents])
        roughly = evidence.chances(priors, evidence.rough_fit(self._vectors, pictures, self._mean)[places])
        best = heaviest((roughly @ belief).astype(float), count)
        phrases = self._vectors[places[best]]
        fits = [
            evidence.fit(phrases, picture, PatchMap.from_bytes(document.patches))
            for picture, document in zip(pictures, documents, strict=True)
        ]
        chances = evidence.chances(priors[best], (np.array(fits) - self._habits[places[best]]).T)
        return dict(zip((texts[place] for place in best), chances, strict=True))

    def _roughly(self, phrases: Floats, vector: StateVector) -> Floats:
        if vector.example:
            return evidence.rough_fit(phrases, unpack(vector.picture), self._mean)
        return evidence.from_phrase(phrases, unpack(vector.picture), self._background)


def _signed_weight(vector: StateVector) -> float:
    return -vector.weight if vector.unwanted else vector.weight
