"""Recommends from likes, and gives the scent of the cues on the way (Jaiswal's thesis, ch. 4)."""

from collections.abc import Mapping, Sequence

import numpy as np

from forage.catalog import Index
from forage.retrieval_client import RetrievalClient
from forage.v1.common_pb2 import Judgement, Scope, State
from forage.v1.feedback_pb2 import Cue, RecommendResponse, ScentedHit
from forage.v1.retrieval_pb2 import SearchRequest
from forage.vectors import Floats
from forage_feedback import interests, scent
from forage_feedback.items import Item, Items
from forage_feedback.taste import Taste

_MOST_HITS, _CANDIDATES = 100, 120
_CUES, _CUES_OF_A_HIT = 12, 3
# The interested-or-not model joins in from this many examples of each kind, and with this weight.
_MODEL_LIKES, _MODEL_PASSED_OVER, _MODEL_WEIGHT = 5, 10, 0.4


class Recommender:
    """For one request."""

    def __init__(self, index: Index, scope: Scope, taste: Taste, items: Items) -> None:
        self._index, self._scope, self._taste, self._items = index, scope, taste, items
        # The request's filter narrows what is recommended, and not what was liked.
        own = Scope(index=scope.index, key_filter=scope.key_filter, displayed_only=scope.displayed_only)
        judged = items.get(index, own, [*taste.likes, *taste.passed_over]) if taste.likes else []
        self._liked = [item for item in judged if item.id in taste.likes]
        self._passed_over = [item for item in judged if item.id not in taste.likes]
        self._scents: dict[str, float] = {}
        if self._liked:
            others = [*items.sample(index, own).cues, *(item.cues for item in self._passed_over)]
            self._scents = scent.of_cues([(taste.likes[item.id], item.cues) for item in self._liked], others)

    def scented(self, ids: Sequence[str]) -> list[ScentedHit]:
        if not self._scents:
            return []
        return [_scented(item, self._scents) for item in self._items.get(self._index, self._scope, ids)]

    def recommend(self, cue: str, retrieval: RetrievalClient) -> RecommendResponse:
        if not self._liked:
            return RecommendResponse()
        likes = _directions(self._liked)
        weights = np.array([self._taste.likes[item.id] for item in self._liked], np.float32)
        groups = interests.interests_of(likes, weights)
        ids = [id for group in groups for id in self._near(group, _CANDIDATES // len(groups), retrieval)]
        candidates = self._items.get(self._index, self._scope, sorted(set(ids)))
        candidates = [item for item in candidates if not cue or cue in item.cues]
        if not candidates:
            return RecommendResponse(interests=len(groups))

        directions = _directions(candidates)
        scores = interests.affinities(directions, likes, weights, groups)
        modelled = len(self._liked) >= _MODEL_LIKES and len(self._passed_over) >= _MODEL_PASSED_OVER
        if modelled:
            scores += _MODEL_WEIGHT * self._interest_in(candidates)
        shares = np.array([weights[group].sum() for group in groups])
        hits = [candidates[at] for at in interests.interleaved(scores, shares, directions, likes, _MOST_HITS)]
        return RecommendResponse(
            hits=[_scented(hit, self._scents) for hit in hits],
            cues=_narrowing(hits, self._scents),
            interests=len(groups),
            modelled=modelled,
        )

    def _near(self, group: list[int], count: int, retrieval: RetrievalClient) -> list[str]:
        state = State(judgements=[Judgement(id=self._liked[at].id, weight=1 / len(group)) for at in group])
        request = SearchRequest(scope=self._scope, state=state, excluded_ids=self._taste.known)
        return retrieval.best_ids(request, count)

    def _interest_in(self, candidates: list[Item]) -> Floats:
        everything = [*candidates, *self._liked, *self._passed_over]
        rows = interests.features(_directions(everything), [item.cues for item in everything])
        return interests.interest_in(*np.split(rows, [len(candidates), len(candidates) + len(self._liked)]))


def _directions(items: Sequence[Item]) -> Floats:
    return np.stack([item.direction for item in items])


def _by_scent(labels: frozenset[str], scents: Mapping[str, float]) -> list[Cue]:
    """Among equals the longer label comes first, so that `colour: red` stands for `red`."""
    ranked = sorted(labels & scents.keys(), key=lambda label: (-round(scents[label], 6), -len(label), label))
    return [Cue(label=label, scent=scents[label]) for label in ranked]


def _scented(item: Item, scents: Mapping[str, float]) -> ScentedHit:
    cues = _by_scent(item.cues, scents)
    return ScentedHit(id=item.id, scent=sum(cue.scent for cue in cues), cues=cues[:_CUES_OF_A_HIT])


def _narrowing(hits: Sequence[Item], scents: Mapping[str, float]) -> list[Cue]:
    """The strongest cues that some hits have and others lack. Of those that pick the same hits, one."""
    by_holders: dict[tuple[str, ...], Cue] = {}
    for cue in _by_scent(frozenset().union(*(hit.cues for hit in hits)), scents):
        holders = tuple(hit.id for hit in hits if cue.label in hit.cues)
        if len(holders) < len(hits) and len(by_holders) < _CUES:
            by_holders.setdefault(holders, cue)
    return list(by_holders.values())
