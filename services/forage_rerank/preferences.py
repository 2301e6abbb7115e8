"""Relevance as topicality, understandability and emotion: eqs. 8 and 9 of van der Sluis et al.,
"Information Retrieval eXperience (IRX)".
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from forage.features import UNDERSTANDABILITY, VALENCE
from forage.reranking import Scores
from forage_rerank.ranking import Ranking

# Only texts with this share of the best one's topicality may move.
_RELEVANT = 0.6
# At full weight, the text that suits best gains this share of the best topicality.
_STRENGTH = 0.5
# Texts that differ by less than this hardly differ, and the gain shrinks with them.
_LEAST_SPAN = 0.1
# The ridge: it takes about five clear choices to earn half of a full weight.
_DOUBT = 2.0
# A leaning must be this many standard errors from none, which takes four choices at least.
_SIGNIFICANT = 1.96


class Choice(NamedTuple):
    """A text that a reader judged, against the others on its page."""

    # Its traits less those of each of the others, a row each.
    gaps: Scores
    # Above 0 if it was liked, below if not; about 1 for a recent click.
    weight: float


def traits_of(features: Mapping[str, float]) -> Scores | None:
    """Understandability and valence, each from 0 to 1."""
    if UNDERSTANDABILITY not in features:
        return None
    return np.array([features[UNDERSTANDABILITY], (features[VALENCE] + 1) / 2])


def preferred(ranking: Ranking, traits: Mapping[str, Scores], weights: Sequence[float]) -> Ranking:
    """The relevant texts in the order of the linear model. All else keeps its place."""
    best = ranking.scores.max(initial=0)
    relevant = [
        at
        for at in ranking.judged_by_text()
        if ranking.candidates[at].id in traits and ranking.candidates[at].score >= _RELEVANT * best
    ]
    if len(relevant) < 2:
        return ranking
    suited = np.array([traits[ranking.candidates[at].id] for at in relevant]) * np.sign(weights)
    suited = (suited - suited.min(axis=0)) / np.maximum(np.ptp(suited, axis=0), _LEAST_SPAN)
    return ranking.lifted("preference", relevant, _STRENGTH * best * suited @ np.abs(weights))


def fit_weights(choices: Sequence[Choice]) -> Scores:
    """From -1 to 1 for each trait: a ridge regression of which of two texts was liked on how they differ.

    Both were on one page, so the intercept and the topic cancel.
    """
    if not choices:
        return np.zeros(2)
    leanings = np.array([weight * gaps.mean(axis=0) for gaps, weight in choices])
    spread = sum(abs(weight) * gaps.T @ gaps / len(gaps) for gaps, weight in choices)
    weights = np.linalg.solve(spread + _DOUBT * np.eye(2), leanings.sum(axis=0))
    is_clear = np.abs(leanings.sum(axis=0)) > _SIGNIFICANT * np.linalg.norm(leanings, axis=0)
    return np.where(is_clear, weights.clip(-1, 1), 0)
