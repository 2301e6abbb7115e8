"""The first stage's best candidates while they are re-ranked, and which of them may move."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from forage.reranking import Scores, around_fixed
from forage.v1.common_pb2 import Candidate

_PICTURE_SIGNALS = ("picture", "patches")
# A best hit that owes this share of its score to a product code was looked up, and stays first.
_LOOKED_UP = 0.25
# As retrieval rounds them.
_DECIMALS = 6


@dataclass(frozen=True)
class Ranking:
    candidates: Sequence[Candidate]

    @property
    def scores(self) -> Scores:
        return np.array([candidate.score for candidate in self.candidates])

    def judged_by_text(self) -> list[int]:
        """The positions that a reader of text has a say over."""
        return [
            at
            for at, candidate in enumerate(self.candidates)
            if 2 * _share(candidate, _PICTURE_SIGNALS) < 1
            and not (at == 0 and _share(candidate, ["code"]) >= _LOOKED_UP)
        ]

    def lifted(self, signal: str, positions: Sequence[int], lifts: Scores) -> Self:
        """Add a lift, which is never negative, at each of these positions. The others keep their places."""
        scores, movable = self.scores, np.zeros(len(self.candidates), bool)
        movable[list(positions)] = True
        # What was ruled out or held against a candidate cuts its lift by the same share.
        scores[movable] += lifts * [_share_kept(self.candidates[at]) for at in positions]
        order, scores = around_fixed(scores.round(_DECIMALS), movable)
        return type(self)([_rescored(self.candidates[at], signal, scores[at]) for at in order])


def _rescored(candidate: Candidate, signal: str, score: float) -> Candidate:
    result = Candidate(id=candidate.id, score=score, parts=candidate.parts)
    if gain := round(score - candidate.score, _DECIMALS):
        result.parts.add(signal=signal, value=gain)
    return result


def _credit(candidate: Candidate) -> float:
    return sum(part.value for part in candidate.parts if part.value > 0)


def _share(candidate: Candidate, signals: Sequence[str]) -> float:
    owed = sum(part.value for part in candidate.parts if part.value > 0 and part.signal in signals)
    return owed / _credit(candidate) if owed else 0


def _share_kept(candidate: Candidate) -> float:
    return min(max(candidate.score, 0) / credit, 1) if (credit := _credit(candidate)) else 0
