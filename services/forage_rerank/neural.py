"""Re-ranks by a model that reads the query and each candidate's best passage, within a time budget."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

from forage.catalog import Index
from forage.reranking import Scorer, best_passage, blend, opening
from forage.text.analyser import Analyser
from forage.v1.common_pb2 import State
from forage.v1.retrieval_pb2 import StoredDocument
from forage.vectors import Floats, unpack
from forage_rerank.cross_encoder import LazyCrossEncoder
from forage_rerank.ranking import Ranking

_BETWEEN_CLOCK_CHECKS = 10
# The cross-encoder reads all of a text shorter than a passage, so the first stage knows no more of it.
_PASSAGE_TERMS, _MOST_TRUST = 100, 5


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
        direction = unpack(state.text_gist or wanted[0].text)
        scorer, weight, reads = self._scorer(index, query)
        if not weight:
            return ranking

        analyser, passages = self._analyser_for(index.settings.language), {}
        for at in positions:
            if at < scorer.depth and (document := documents.get(ranking.candidates[at].id)):
                if scorer.reads_openings:
                    passage = opening(document, index.settings)
                else:
                    passage = best_passage(document, query, direction, index.settings, analyser)
                if passage and reads(passage):
                    passages[at] = passage
        neural = score_until(deadline, scorer, query, list(passages.values()))
        read = list(passages)[: len(neural)]
        first = ranking.scores[read]
        return ranking.lifted("rerank", read, blend(first, neural, weight) - first)

    def _scorer(self, index: Index, query: str) -> tuple[Scorer, float, Callable[[str], bool]]:
        """With it, its weight and which texts it can read. A trained ranker knows its own script."""
        if trained := self._trained(index):
            return trained, trained.weight, lambda _: True
        default = self._default.get()
        trust = _PASSAGE_TERMS / (index.contents.mean_length or _PASSAGE_TERMS)
        return default, default.weight_for(query) * min(max(trust, 1), _MOST_TRUST), default.reads


def score_until(deadline: float, scorer: Scorer, query: str, passages: Sequence[str]) -> Floats:
    """The scores of the first few passages, and of as many more as the monotonic clock allows."""
    scores = [np.empty(0, np.float32)]
    for start in range(0, len(passages), _BETWEEN_CLOCK_CHECKS):
        scores.append(scorer.score(query, passages[start : start + _BETWEEN_CLOCK_CHECKS]))
        if time.monotonic() >= deadline:
            break
    return np.concatenate(scores)
