"""Texts that answer one need resemble each other, so the best candidates vouch for those like them."""

import numpy as np

from forage.reranking import Scores
from forage.vectors import Floats, unit

AGREEMENT_WEIGHT = 0.4
# A candidate's say falls by a factor of e with each such share of the scores' range below the best.
_TEMPERATURE = 0.1


def agreement(scores: Scores, vectors: Floats) -> Floats:
    """Each candidate's cosine with the others, weighted towards those that score best."""
    say = np.exp((scores - scores.max()) / (_TEMPERATURE * np.ptp(scores) or 1))
    directions = unit(vectors)
    return np.asarray(directions @ (say @ directions) / say.sum(), np.float32)
