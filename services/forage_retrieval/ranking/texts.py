"""Ranks documents by their text: BM25 and the text model's vectors, fused.

Each signal is scaled by its best hit, and then by how good that hit is on its own terms: the share of the
words that it holds, or its closeness. So the signal that has found something leads, query by query.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from forage.v1.common_pb2 import State, StateVector
from forage.vectors import Floats, unit, unpack
from forage_retrieval.analysers import analyser_of
from forage_retrieval.ranking.evidence import DEPTH, Evidence, Part, pool, scaled, spread, total
from forage_retrieval.ranking.words import Words
from forage_retrieval.store.conditions import Among, Where
from forage_retrieval.store.documents import text_vectors
from forage_retrieval.store.records import Keys
from forage_retrieval.view import View

WORDS_WEIGHT = 0.35
CODE_WEIGHT = 1.5
GIST_WEIGHT = 0.5
# The best hits' own vectors join the query, as they name the subject in the collection's terms.
ECHO_HITS, ECHO_WEIGHT = 3, 0.4
# Closeness is 0 for unrelated texts and 1 for an ordinary good answer.
CLOSE_ENOUGH, SURELY_CLOSE = 0.4, 0.8
# A match also scores at least this share of the best one.
NEAR_BEST = 0.35
_TURN_DEPTH = 100


class TextRanker:
    def __init__(self, view: View, where: Where) -> None:
        self._documents, self._where = view.store.documents, where
        self._analyser = analyser_of(view.index)
        self._space = view.index.contents.text_space

    def evidence(self, state: State) -> Evidence:
        wanted = [vector for vector in state.vectors if not vector.unwanted]
        worded = [(v, words) for v in wanted if (words := self._words(v)).query.weights]
        directed = [v for v in wanted if v.text] if self._space else []
        keys = self._candidates(worded, directed, state.text_gist)
        if not len(keys):
            return Evidence()

        held = [words.share_held(keys) for _, words in worded]
        closeness = [self._closeness(unpack(v.text), keys) for v in directed]
        enough = [share >= words.share_needed for share, (_, words) in zip(held, worded, strict=True)]
        matched = np.any([*enough, *(close >= CLOSE_ENOUGH for close in closeness)], axis=0)

        by_words = self._by_words(worded, held, keys)
        by_meaning = self._by_meaning(directed, closeness, state.text_gist, keys)
        # With no phrase, or one that the model cannot read, the other signal has all the weight.
        weight = WORDS_WEIGHT if by_words and by_meaning else float(bool(by_words))
        parts = scaled(by_words, weight) + scaled(by_meaning, 1 - weight)
        scores = total(parts, len(keys))
        if by_meaning and len(wanted) == 1 and not wanted[0].example and matched.sum() > ECHO_HITS:
            parts = scaled(by_words, weight) + scaled(self._echoed(by_meaning, scores, keys), 1 - weight)
        # One who types a single word expects every document that holds it.
        complete = np.all([share > 0.999 for share in held], axis=0) if held else False
        matched = matched & ((scores >= NEAR_BEST * scores.max()) | complete)
        parts += [
            Part("code", v.turns, CODE_WEIGHT * words.share_in_codes(keys))
            for v, words in worded
            if words.query.codes
        ]
        return Evidence(keys, parts, matched)

    def presence(self, vector: StateVector, keys: Keys) -> list[Part]:
        """How surely each document holds what the vector names, 0 to 1: by words, or else by meaning."""
        held = self._words(vector).share_held(keys) ** 2
        parts = [Part("words", vector.turns, held)] if vector.phrase else []
        if vector.text and self._space:
            close = (self._closeness(unpack(vector.text), keys) - CLOSE_ENOUGH) / (1 - CLOSE_ENOUGH)
            parts.append(Part("text", vector.turns, np.clip(close - held, 0, 1 - held)))
        return parts

    def _words(self, vector: StateVector) -> Words:
        return Words(self._analyser.query(vector.phrase), self._documents)

    def _candidates(
        self, worded: Sequence[tuple[StateVector, Words]], directed: Sequence[StateVector], gist: bytes
    ) -> Keys:
        lists = []
        if worded:
            terms: Counter[str] = Counter()
            for _, words in worded:
                terms.update(words.query.weights)
            lists.append(self._documents.bm25(terms, self._where, DEPTH + 1).keys)
        if directed and self._space:
            mean = unit(np.sum([v.weight * unpack(v.text) for v in directed], axis=0))
            probes = [(mean + unpack(gist) if gist else mean, DEPTH + 1)]
            # One passage may answer one turn in a document that, as a whole, is about something else.
            probes += [(unpack(v.text), _TURN_DEPTH) for v in directed if len(directed) > 1]
            name = text_vectors(self._space)
            lists += [self._documents.nearest(name, probe[None], self._where, n).keys for probe, n in probes]
        return pool(lists)

    def _by_words(
        self, worded: Sequence[tuple[StateVector, Words]], held: list[Floats], keys: Keys
    ) -> list[Part]:
        parts = [Part("words", v.turns, v.weight * words.bm25(keys)) for v, words in worded]
        best = total(parts, len(keys)).max()
        if not best:
            return []
        most_held = np.average(held, axis=0, weights=[v.weight for v, _ in worded]).max()
        return scaled(parts, np.sqrt(most_held) / best)

    def _by_meaning(
        self, directed: Sequence[StateVector], closeness: list[Floats], gist: bytes, keys: Keys
    ) -> list[Part]:
        """Each state vector on its best passage: eq. 6.13 of the thesis as the temperature nears 0."""
        parts = [
            Part("text", v.turns, v.weight * close) for v, close in zip(directed, closeness, strict=True)
        ]
        if not parts:
            return []
        parts = scaled(parts, 1 / sum(v.weight for v in directed))
        if gist:
            turns = sorted({turn for v in directed if not v.example for turn in v.turns})
            whole = Part("text", turns, GIST_WEIGHT * self._closeness(unpack(gist), keys))
            parts = [*scaled(parts, 1 - GIST_WEIGHT), whole]
        return scaled(parts, 1 / max(total(parts, len(keys)).max(), SURELY_CLOSE))

    def _echoed(self, by_meaning: list[Part], scores: Floats, keys: Keys) -> list[Part]:
        assert self._space
        best = keys[np.argsort(-scores, kind="stable")[:ECHO_HITS]]
        rows = [
            vectors[0]
            for vectors in self._documents.vectors(best.tolist(), text_vectors(self._space)).values()
        ]
        if not rows:
            return by_meaning
        echo = self._closeness(unit(np.mean(rows, axis=0)), keys)
        level = total(by_meaning, len(keys)).max() / max(echo.max(), SURELY_CLOSE)
        return [
            *scaled(by_meaning, 1 - ECHO_WEIGHT),
            Part("text", by_meaning[0].turns, ECHO_WEIGHT * level * echo),
        ]

    def _closeness(self, direction: Floats, keys: Keys) -> Floats:
        space = self._space
        assert space
        cosines = self._documents.nearest(
            text_vectors(space), direction[None], [Among(keys.tolist())], len(keys)
        )
        closeness = (spread(cosines, keys, space.unrelated) - space.unrelated) / (
            space.related - space.unrelated
        )
        return np.maximum(closeness, 0, dtype=np.float32)
