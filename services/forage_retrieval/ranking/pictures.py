"""Ranks documents by their pictures: all by the whole picture's vector, and the best by their patches too.

A phrase is measured from the picture model's background and an example from the index's mean picture, which
leaves what is particular to each. The constants assume those probes as they are, not scaled back to length 1.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from forage.catalog import PictureSpace
from forage.hilbert.measurement import Cells, cells_in, on_best_patches, resemblance
from forage.hilbert.state import shares, wanted_in_pictures
from forage.patch_map import PatchMap
from forage.v1.common_pb2 import State, StateVector
from forage.vectors import Floats, unpack
from forage_retrieval.ranking.evidence import DEPTH, Evidence, Flags, Part, scaled, spread, total
from forage_retrieval.store import pictures
from forage_retrieval.store.conditions import Among, Where
from forage_retrieval.store.documents import picture_vectors
from forage_retrieval.store.records import Keys, key_of
from forage_retrieval.store.stores import Store
from forage_retrieval.view import View

_CENTRING = 0.8
_RESCORED = 100
_PATCHES_FOR_ONE_PHRASE, _PATCHES_FOR_SEVERAL, _PATCHES_FOR_EXAMPLES = 0.3, 1.2, 1.6
# A longer phrase describes a scene, which no one patch holds.
_WORDS_FOR_A_PATCH = 5
# A phrase's cosines span about a third of an example's.
_CHANGE_IN_PROBE = 3


class PictureRanker:
    def __init__(self, view: View, where: Where, space: PictureSpace) -> None:
        self._store, self._where = view.store, where
        self._name = picture_vectors(space)
        self._background, self._mean = unpack(space.background), unpack(space.mean)

    def evidence(self, state: State) -> Evidence:
        examples, phrases = wanted_in_pictures(state)
        if examples:
            return self._like(examples, phrases)
        return self._showing(phrases, state) if phrases else Evidence()

    def presence(self, vector: StateVector, keys: Keys) -> list[Part]:
        """How surely each picture shows what the vector names, 0 to 1."""
        if not vector.picture:
            return []
        cosines = self._similarities(self._phrase_probe(vector.picture), keys)
        return [Part("picture", vector.turns, ((cosines - 0.02) / 0.05).clip(0, 1))]

    def _showing(self, phrases: Sequence[StateVector], state: State) -> Evidence:
        weights = shares(phrases)
        probes = np.stack([self._phrase_probe(vector.picture) for vector in phrases])
        probe = weights @ probes
        if state.picture_gist:
            probe += state.gist_share * (self._phrase_probe(state.picture_gist) - probe)
        keys, whole = self._nearest(probe)
        if not len(keys):
            return Evidence()

        def on_patches(maps: Sequence[PatchMap]) -> Floats:
            similarities = np.array([patches.similarities(probes) for patches in maps])
            return on_best_patches(similarities.reshape(len(maps), len(probes), -1))

        if len(phrases) == 1:
            weights *= _PATCHES_FOR_ONE_PHRASE / max(1, len(phrases[0].phrase.split()) / _WORDS_FOR_A_PATCH)
        else:
            weights *= _PATCHES_FOR_SEVERAL
        parts = [Part("picture", sorted({turn for vector in phrases for turn in vector.turns}), whole)]
        parts += self._rescored(keys, whole, phrases, weights, on_patches)
        if len(phrases) == 1:
            matched = _beyond_chance(whole, chance=0.07, share_of_best=0.35)
        else:
            matched = _beyond_chance(total(parts, len(keys)), chance=0.14, share_of_best=0.5)
        confidence = 1 / (1 + math.exp(-(whole.max() - 0.06) / 0.008))
        return _on_common_scale(keys, parts, matched, confidence)

    def _like(self, examples: Sequence[StateVector], phrases: Sequence[StateVector]) -> Evidence:
        """Keep the example, and change what the phrases say."""
        weights = shares(examples)
        directions = [unpack(vector.picture) for vector in examples]
        changes = [self._phrase_probe(vector.picture) for vector in phrases]
        centre = _CENTRING * self._mean
        steer = np.float32(_CHANGE_IN_PROBE) * np.sum(changes, axis=0, dtype=np.float32)
        keys, _ = self._nearest(weights @ np.stack(directions) - centre + steer)
        if not len(keys):
            return Evidence()

        usual = self._similarities(centre, keys)
        cosines = [self._similarities(direction, keys) for direction in directions]
        parts = [
            Part("picture", v.turns, w * (c - usual))
            for v, w, c in zip(examples, weights, cosines, strict=True)
        ]
        said = [self._similarities(change, keys) for change in changes]
        parts += [Part("picture", vector.turns, _as_said(c)) for vector, c in zip(phrases, said, strict=True)]
        cells = [self._cells(vector) for vector in examples]

        def on_patches(maps: Sequence[PatchMap]) -> Floats:
            absent = np.zeros(len(maps), np.float32)
            return np.stack([resemblance(some, maps) if some else absent for some in cells], axis=1)

        parts += self._rescored(
            keys, total(parts, len(keys)), examples, _PATCHES_FOR_EXAMPLES * weights, on_patches
        )
        alike = [
            c >= (0.8 * c.max() if vector.region else 0.55 if phrases else 0.65)
            for vector, c in zip(examples, cosines, strict=True)
        ]
        matched = np.all([np.any(alike, axis=0), *(c >= c.max() - 0.08 for c in said)], axis=0)
        return _on_common_scale(keys, parts, matched, confidence=1)

    def _rescored(
        self,
        keys: Keys,
        scores: Floats,
        vectors: Sequence[StateVector],
        weights: Floats,
        measure: Callable[[Sequence[PatchMap]], Floats],
    ) -> list[Part]:
        """What patches add to the best pictures. The others get the least of that, and so stay below."""
        places = {int(keys[place]): place for place in np.argsort(-scores, kind="stable")[:_RESCORED]}
        stored = self._store.pictures.get(list(places), pictures.Part.PATCHES)
        if not stored:
            return []
        measured = weights * measure([*map(PatchMap.from_bytes, stored.values())])
        values = np.tile(measured.min(axis=0), (len(keys), 1))
        values[[places[key] for key in stored]] = measured
        return [Part("patches", v.turns, column) for v, column in zip(vectors, values.T, strict=True)]

    def _cells(self, example: StateVector) -> Cells | None:
        patches = patches_of(example, self._store)
        return cells_in(patches, example.box if example.region else None) if patches else None

    def _phrase_probe(self, direction: bytes) -> Floats:
        return unpack(direction) - _CENTRING * self._background

    def _nearest(self, probe: Floats) -> tuple[Keys, Floats]:
        found = self._store.documents.nearest(self._name, probe, self._where, DEPTH + 1)
        order = found.keys.argsort()
        return found.keys[order], found.values[order]

    def _similarities(self, probe: Floats, keys: Keys) -> Floats:
        found = self._store.documents.nearest(self._name, probe, [Among(keys.tolist())], len(keys))
        return spread(found, keys)


def patches_of(example: StateVector, store: Store) -> PatchMap | None:
    """None for a stored example that has been deleted since."""
    stored = store.pictures.get([key_of(example.like)] if example.like else [], pictures.Part.PATCHES)
    data = example.patches or next(iter(stored.values()), None)
    return PatchMap.from_bytes(data) if data else None


def _as_said(cosines: Floats) -> Floats:
    """The log-probability that a picture is as a phrase says: being so twice over earns little more."""
    return np.asarray(-0.5 * np.logaddexp(0, -30 * (cosines - cosines.max() + 0.05)), np.float32)


def _beyond_chance(scores: Floats, chance: float, share_of_best: float) -> Flags:
    """More pictures give a higher best score by chance. A strong best lowers the bar for the rest."""
    best = float(scores.max())
    return scores >= max(share_of_best * best, chance * (1 + math.log10(len(scores)) / 7) - best)


def _on_common_scale(keys: Keys, parts: list[Part], matched: Flags, confidence: float) -> Evidence:
    """The best picture scores the confidence that the index holds what is wanted, as the best text does."""
    # What every picture gets from its patches tells none apart, and would drown a document's text.
    parts = [p._replace(values=p.values - p.values.min()) if p.signal == "patches" else p for p in parts]
    return Evidence(keys, scaled(parts, confidence / max(total(parts, len(keys)).max(), 0.03)), matched)
