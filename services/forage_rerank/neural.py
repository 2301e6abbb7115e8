"""Re-ranks by a model that reads the query and each candidate's best passage, within a time budget."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from forage.catalog import Index
from forage.reranking import Scorer, best_passage, blend, opening
from forage.text.analyser import Analyser
from forage.v1.common_pb2 import State
from forage.v1.retrieval_pb2 import StoredDocument
from forage.vectors import Floats, unpack
from forage_rerank.agreement import AGREEMENT_WEIGHT, agreement
from forage_rerank.cross_encoder import LazyCrossEncoder
from forage_rerank.ranking import Ranking

_BETWEEN_CLOCK_CHECKS = 10
# The cross-encoder reads all of a text shorter than a passage, so the first stage knows no more of it.
_PASSAGE_TERMS, _MOST_TRUST = 100, 5


@dataclass(frozen=True)
class _Need:
    query: str
    direction: Floats
    index: Index
    documents: Mapping[str, StoredDocument]
    # Those that may change hands. A lift keeps them the same.
    positions: Sequence[int]
    deadline: float


class NeuralStage:
    def __init__(self, default: LazyCrossEncoder, trained: Callable[[Index], Scorer | None]) -> None:
        self._default, self._trained = default, trained
        self._analyser_for = cache(Analyser)

    def apply(
        self,
        ranking: Ranking,
        state: State,
        index: Index,
        documents: Mapping[str, StoredDocument],
        deadline: float,
    ) -> Ranking:
        wanted = [vector for vector in state.vectors if not vector.unwanted]
        positions = ranking.judged_by_text()
        # Beside an example, the words are only part of the need.
        if len(positions) < 2 or not wanted or any(vector.example for vector in wanted):
            return ranking
        query = ", ".join(vector.phrase for vector in wanted)
        need = _Need(query, unpack(state.text_gist or wanted[0].text), index, documents, positions, deadline)
        if trained := self._trained(index):
            # It knows its own script, and was judged with nothing added to it.
            return self._read(ranking, need, trained, trained.weight, lambda _: True)
        default = self._default.get()
        if not default.reads(query):
            return ranking
        trust = min(max(_PASSAGE_TERMS / (index.contents.mean_length or _PASSAGE_TERMS), 1), _MOST_TRUST)
        ranking = self._read(ranking, need, default, trust * default.weight_for(query), default.reads)
        return _agreed(ranking, need)

    def _read(
        self, ranking: Ranking, need: _Need, scorer: Scorer, weight: float, reads: Callable[[str], bool]
    ) -> Ranking:
        if not weight:
            return ranking
        settings = need.index.settings
        analyser, passages = self._analyser_for(settings.language), {}
        for at in need.positions:
            if at < scorer.depth and (document := need.documents.get(ranking.candidates[at].id)):
                if scorer.reads_openings:
                    passage = opening(document, settings)
                else:
                    passage = best_passage(document, need.query, need.direction, settings, analyser)
                if passage and reads(passage):
                    passages[at] = passage
        neural = score_until(need.deadline, scorer, need.query, list(passages.values()))
        read = list(passages)[: len(neural)]
        first = ranking.scores[read]
        return ranking.lifted("rerank", read, blend(first, neural, weight) - first)


def _agreed(ranking: Ranking, need: _Need) -> Ranking:
    found = {at: need.documents.get(ranking.candidates[at].id) for at in need.positions}
    vectors = {at: unpack(one.text_vector) for at, one in found.items() if one and one.text_vector}
    if len(vectors) < 2:
        return ranking
    scores = ranking.scores[list(vectors)]
    likeness = agreement(scores, np.stack(list(vectors.values())))
    return ranking.lifted("agreement", list(vectors), blend(scores, likeness, AGREEMENT_WEIGHT) - scores)


def score_until(deadline: float, scorer: Scorer, query: str, passages: Sequence[str]) -> Floats:
    """The scores of the first few passages, and of as many more as the monotonic clock allows."""
    scores = [np.empty(0, np.float32)]
    for start in range(0, len(passages), _BETWEEN_CLOCK_CHECKS):
        scores.append(scorer.score(query, passages[start : start + _BETWEEN_CLOCK_CHECKS]))
        if time.monotonic() >= deadline:
            break
    return np.concatenate(scores)
