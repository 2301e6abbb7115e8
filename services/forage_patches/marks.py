"""Marks one stored document with the patches that answer a need."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import orjson

from forage.catalog import Index
from forage.documents import searched_texts
from forage.patch_map import PatchMap
from forage.regions.layout import Layout
from forage.regions.locating import EXAMPLE, Region, Sighting, sight
from forage.text.analyser import Analyser
from forage.trained.patch_model import PatchModel
from forage.v1.common_pb2 import Box, Patch, StateVector
from forage.v1.retrieval_pb2 import StoredDocument
from forage.vectors import Floats, unpack
from forage_patches.passages import by_meaning, by_words, either, uncovered

# A document's best region and best passage are given whatever their probability; others need this much.
_WORTH_SHOWING = 0.1
_MOST_OF_A_KIND = 8


@dataclass(frozen=True)
class Marks:
    # Best first.
    patches: list[Patch]
    # Over all that is wanted; None where no picture was searched.
    heat: Floats | None


class Marker:
    """Made once for a need, and used on each document."""

    def __init__(
        self,
        vectors: Iterable[StateVector],
        index: Index,
        analyser: Analyser,
        passages_each: int,
        model: PatchModel | None,
    ) -> None:
        wanted = [vector for vector in vectors if not vector.unwanted]
        # A whole example picture resembles a hit as a whole, and names no part of it.
        phrases = [v for v in wanted if v.picture and not v.example]
        examples = [v for v in wanted if v.picture and v.example and v.region]
        self._visual = phrases + examples
        self._seekers: list[Callable[[PatchMap, Layout], list[Sighting]]] = []
        if phrases:
            queries = _queries(phrases)
            self._seekers.append(model.seeking(queries) if model else partial(sight, queries))
        if examples:
            self._seekers.append(partial(sight, _queries(examples), presence=EXAMPLE))
        self._verbal = [(v, analyser.query(v.phrase).weights) for v in wanted if v.phrase or v.text]
        self._settings, self._space = index.settings, index.contents.text_space
        self._analyser, self._passages_each = analyser, passages_each

    def mark(self, document: StoredDocument) -> Marks:
        regions, heat = self._regions(document)
        return Marks(_best_first(_shortlist(regions) + _shortlist(self._passages(document))), heat)

    def _regions(self, document: StoredDocument) -> tuple[list[Patch], Floats | None]:
        if not (self._seekers and has_picture(document)):
            return [], None
        picture = PatchMap.from_bytes(document.patches), Layout.of(document.thumbnail)
        sightings = [sighting for seek in self._seekers for sighting in seek(*picture)]
        patches = [
            _patch(region, sighting.label, vector)
            for vector, sighting in zip(self._visual, sightings, strict=True)
            for region in sighting.regions
        ]
        return patches, np.max([sighting.heat for sighting in sightings], axis=0)

    def _passages(self, document: StoredDocument) -> list[Patch]:
        """A passage that answers several turns comes once, and names them all."""
        texts = searched_texts(orjson.loads(document.document or b"{}"), self._settings)
        passages = [*document.passages, *uncovered(texts, document.passages)]
        if not (self._verbal and passages):
            return []
        asked = frozenset(term for _, weights in self._verbal for term in weights)
        terms = [asked.intersection(self._analyser.terms(passage.text)) for passage in passages]
        directions = [unpack(passage.vector) for passage in passages]
        chances = np.zeros((len(self._verbal), len(passages)), np.float32)
        for row, (vector, weights) in zip(chances, self._verbal, strict=True):
            if weights:
                row[:] = by_words(weights, terms)
            if vector.text and self._space:
                row[:] = either(row, by_meaning(unpack(vector.text), directions, self._space))
            row[np.argsort(-row, kind="stable")[self._passages_each :]] = 0

        patches = []
        for number in np.flatnonzero(chances.any(axis=0)).tolist():
            passage, column = passages[number], chances[:, number]
            answered = np.flatnonzero(column >= min(_WORTH_SHOWING, column.max()))
            turns = sorted({turn for row in answered for turn in self._verbal[row][0].turns})
            patches.append(
                Patch(
                    probability=column.max(),
                    field=passage.field,
                    span=passage.span,
                    text=passage.text,
                    turns=turns,
                )
            )
        return patches


def has_picture(document: StoredDocument) -> bool:
    return bool(document.patches and document.thumbnail)


def _queries(vectors: list[StateVector]) -> Floats:
    return np.stack([unpack(vector.picture) for vector in vectors])


def _patch(region: Region, label: str, vector: StateVector) -> Patch:
    (x0, y0, x1, y1), (x, y) = region.box, region.point
    box = Box(x0=x0, y0=y0, x1=x1, y1=y1)
    return Patch(probability=region.probability, box=box, x=x, y=y, label=label, turns=vector.turns)


def _best_first(patches: list[Patch]) -> list[Patch]:
    return sorted(patches, key=lambda patch: -patch.probability)


def _shortlist(patches: list[Patch]) -> list[Patch]:
    ranked = _best_first(patches)
    return ranked[:1] + [patch for patch in ranked[1:_MOST_OF_A_KIND] if patch.probability >= _WORTH_SHOWING]
