"""The answer to a search."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import orjson
from pydantic import BaseModel, Field

from forage.v1.common_pb2 import Candidate, ScorePart
from forage_gateway.bodies import Excerpt, Region, patch_view


class Part(BaseModel):
    signal: str
    turns: list[int]
    value: float


class Explanation(BaseModel):
    """Each of the three sums to the score."""

    signals: dict[str, float]
    turns: dict[int, float] = Field(
        description="A part that several turns made is shared equally among them."
    )
    parts: list[Part]

    @classmethod
    def of(cls, parts: Sequence[ScorePart]) -> "Explanation":
        signals: dict[str, float] = defaultdict(float)
        turns: dict[int, float] = defaultdict(float)
        for part in parts:
            signals[part.signal] += part.value
            for turn in part.turns:
                turns[turn] += part.value / len(part.turns)
        listed = [Part(signal=part.signal, turns=list(part.turns), value=part.value) for part in parts]
        return cls(signals=signals, turns=dict(sorted(turns.items())), parts=listed)


class Hit(BaseModel):
    id: str
    score: float = Field(description="Comparable within one search only.")
    document: dict[str, Any]
    snippet: str = Field(description="Plain text.")
    highlights: list[tuple[int, int]] = Field(description="Code-point offsets into `snippet`.")
    image_url: str | None = Field(description="Signed, for one to two hours.")
    patches: list[Region | Excerpt]
    explain: Explanation | None = Field(exclude_if=lambda explanation: explanation is None)

    @classmethod
    def of(cls, candidate: Candidate, image_url: str | None, explain: bool) -> "Hit":
        return cls(
            id=candidate.id,
            score=candidate.score,
            document=orjson.loads(candidate.document),
            snippet=candidate.snippet,
            highlights=[(span.start, span.end) for span in candidate.highlights],
            image_url=image_url,
            patches=[patch_view(patch) for patch in candidate.patches],
            explain=Explanation.of(candidate.parts) if explain else None,
        )


class Answer(BaseModel):
    query_id: str
    session_id: str
    corrected_q: str | None = Field(description="What was searched for, if `q` had a typo.")
    total: int
    total_is_exact: bool
    took_ms: int
    degraded: list[str] = Field(description="The services that this answer had to do without.")
    facets: dict[str, dict[str, int]]
    hits: list[Hit]
