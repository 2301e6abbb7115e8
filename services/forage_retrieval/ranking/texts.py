"""Ranks documents by their text: BM25, the share of the words held, and the text model's closeness.

Each signal is about 1 for a good answer and their weights sum to 1. docs/text-search.md measures each.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forage.v1.common_pb2 import State, StateVector
from forage.vectors import Floats, unit, unpack
from forage_retrieval.analysers import analyser_of
from forage_retrieval.ranking.evidence import DEPTH, Evidence, Flags, Part, pool, scaled, total
from forage_retrieval.ranking.meaning import Meaning
from forage_retrieval.ranking.words import Words
from forage_retrieval.store.conditions import Where
from forage_retrieval.store.records import Keys
from forage_retrieval.view import View

# Repeats tell BM25 what a long text is about, but nothing of a name or a sentence, which the model reads
# best. So its weight grows with the index's mean length, up to this many terms.
PROSE_LENGTH = 100
BM25_WEIGHT, HELD_WEIGHT = 0.35, 0.1
# With the rest of its score, a code that is the whole query beats any text and picture together.
CODE_WEIGHT = 1.5
# Of the meaning, the share that goes to all the turns read as one text.
GIST_WEIGHT = 0.5
# The best hit's closeness counts as 1 if it is at least this. A query with no good answer scores low.
SURELY_CLOSE = 0.8
# Holding all the words would make up for this much closeness.
WORDS_FOR_CLOSENESS = 0.4
# A match scores at least this share of the best. A name is the thing or is not; an article may touch on it.
NEAR_BEST_NAME, NEAR_BEST_PROSE = 0.55, 0.25
_TURN_DEPTH = 100


class _Reading(NamedTuple):
    """One state vector, as each signal reads it."""

    vector: StateVector
    words: Words
    meaning: Meaning | None


class TextRanker:
    def __init__(self, view: View, where: Where) -> None:
        self._documents, self._where = view.store.documents, where
        self._analyser = analyser_of(view.index)
        self._space = view.index.contents.text_space
        # 0 for an index of names, 1 for one of articles.
        self._prose = min((view.index.contents.mean_length or 0) / PROSE_LENGTH, 1)

    def evidence(self, state: State) -> Evidence:
        read = [self._read(vector) for vector in state.vectors if not vector.unwanted]
        read = [turn for turn in read if turn.words.query.weights or turn.meaning]
        gist = self._gist([turn.vector for turn in read if turn.meaning], state.text_gist)
        keys = self._candidates(read, gist)
        if not len(keys):
            return Evidence()

        held = np.stack([turn.words.share_held(keys) for turn in read])
        unread = np.full(len(keys), np.nan, np.float32)
        close = np.stack([turn.meaning.closeness(keys) if turn.meaning else unread for turn in read])
        words_weight = BM25_WEIGHT * self._prose + HELD_WEIGHT
        # Where the model cannot read the query or the document, words have all the weight.
        only_words = np.isnan(close).all(axis=0)
        parts = scaled(self._by_words(read, held, keys), np.where(only_words, 1 / words_weight, 1))
        parts += scaled(_by_meaning(read, close, gist, keys), 1 - words_weight)
        matched = self._matched(read, held, close, total(parts, len(keys)))

        codes = [
            Part("code", vector.turns, CODE_WEIGHT * words.share_in_codes(keys))
            for vector, words, _ in read
            if words.query.codes
        ]
        return Evidence(keys, parts + codes, matched | (total(codes, len(keys)) > 0))

    def presence(self, vector: StateVector, keys: Keys) -> list[Part]:
        """How surely each document holds what the vector names, 0 to 1: by words, or else by meaning."""
        _, words, meaning = self._read(vector)
        held = words.share_held(keys) ** 2
        parts = [Part("words", vector.turns, held)] if vector.phrase else []
        if meaning:
            needed = meaning.closeness_needed
            close = (np.nan_to_num(meaning.closeness(keys)) - needed) / max(1 - needed, 0.1)
            parts.append(Part("text", vector.turns, np.clip(close - held, 0, 1 - held)))
        return parts

    def _read(self, vector: StateVector) -> _Reading:
        words = Words(self._analyser.query(vector.phrase), self._documents)
        return _Reading(vector, words, self._meaning(unpack(vector.text)))

    def _meaning(self, direction: Floats) -> Meaning | None:
        return Meaning(direction, self._space, self._documents) if self._space and direction.size else None

    def _gist(self, vectors: Sequence[StateVector], phrases_as_one: bytes) -> Meaning | None:
        if len(vectors) < 2:
            return None
        directions = [v.weight * unpack(v.text if v.example else phrases_as_one or v.text) for v in vectors]
        return self._meaning(unit(np.sum(directions, axis=0)))

    def _candidates(self, read: Sequence[_Reading], gist: Meaning | None) -> Keys:
        worded = [turn.words for turn in read if turn.words.query.weights]
        lists = [gist.best(self._where, DEPTH + 1)] if gist else []
        # One passage may answer one turn in a document that, as a whole, is about something else.
        lists += [t.meaning.best(self._where, _TURN_DEPTH if gist else DEPTH + 1) for t in read if t.meaning]
        if len(worded) == 1:
            lists.append(worded[0].best(self._where, DEPTH + 1))
        elif worded:
            terms: Counter[str] = Counter()
            for words in worded:
                terms.update(words.query.weights)
            lists.append(self._documents.bm25(terms, self._where, DEPTH + 1).keys)
        return pool(lists)

    def _by_words(self, read: Sequence[_Reading], held: Floats, keys: Keys) -> list[Part]:
        if not held.any():
            return []  # or the best of the documents that share a mere fragment would score 1
        worded = [(turn, share) for turn, share in zip(read, held, strict=True) if turn.words.query.weights]
        bm25 = [Part("words", t.vector.turns, t.vector.weight * t.words.bm25(keys)) for t, _ in worded]
        best = total(bm25, len(keys)).max() or 1
        # Squared, so that one word of two is worth much less than both.
        shares = [Part("words", t.vector.turns, t.vector.weight * share**2) for t, share in worded]
        weight = sum(turn.vector.weight for turn, _ in worded)
        return scaled(bm25, BM25_WEIGHT * self._prose / best) + scaled(shares, HELD_WEIGHT / weight)

    def _matched(self, read: Sequence[_Reading], held: Floats, close: Floats, scores: Floats) -> Flags:
        """Those that answer some turn and score near the best, and those that hold every word."""
        answer = np.zeros(len(scores), bool)
        for (_, words, meaning), share, closeness in zip(read, held, close, strict=True):
            answer |= np.isnan(closeness) & (share >= words.share_needed)
            if meaning:
                answer |= closeness + WORDS_FOR_CLOSENESS * share**2 >= meaning.closeness_needed
        near = NEAR_BEST_NAME + (NEAR_BEST_PROSE - NEAR_BEST_NAME) * self._prose
        worded = held[[bool(turn.words.query.words) for turn in read]]
        complete = (worded > 0.999).all(axis=0) & bool(len(worded))
        return np.asarray(answer & (scores >= near * scores.max()) | complete)


def _by_meaning(read: Sequence[_Reading], close: Floats, gist: Meaning | None, keys: Keys) -> list[Part]:
    """Each state vector on its best passage: eq. 6.13 of the thesis as the temperature nears 0."""
    directed = [(t.vector, c) for t, c in zip(read, np.nan_to_num(close), strict=True) if t.meaning]
    weight = sum(vector.weight for vector, _ in directed)
    parts = [Part("text", vector.turns, vector.weight / weight * c) for vector, c in directed]
    if gist:
        turns = sorted({turn for vector, _ in directed for turn in vector.turns})
        whole = Part("text", turns, GIST_WEIGHT * np.nan_to_num(gist.closeness(keys)))
        parts = [*scaled(parts, 1 - GIST_WEIGHT), whole]
    return scaled(parts, 1 / max(total(parts, len(keys)).max(), SURELY_CLOSE))
