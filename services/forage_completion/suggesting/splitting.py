"""Chooses phrases by what it would tell about the wanted document if the searcher took them."""

from collections.abc import Sequence

import numpy as np

from forage.trained.suggester import Suggestion
from forage.vectors import Floats

# P(the hit at a rank is the wanted one) ∝ 1 / (rank + this).
_FLATNESS = 10
# A phrase that fits every likely document tells nothing.
_LEAST_BITS = 0.01
# People also pass over a phrase that fits, so no document is ever covered for good.
_HEEDED = 0.9


def belief_by_rank(count: int) -> Floats:
    """Scores mean nothing outside their own answer, so the order alone decides."""
    odds = 1 / (np.arange(count, dtype=np.float32) + _FLATNESS)
    return np.asarray(odds / odds.sum(), np.float32)


def best_splits(
    texts: Sequence[str], fits: Floats, appeal: Floats, belief: Floats, count: int
) -> list[Suggestion]:
    """`fits` is P(phrase fits | document), as (phrases, documents). `appeal` is P(taken | it fits).

    A searcher takes the first phrase that fits. So each is chosen for the documents that those before it
    leave uncovered, which keeps the list varied.
    """
    after = fits * belief
    after /= after.sum(axis=1, keepdims=True).clip(min=1e-12)
    bits = (after * np.log2(after.clip(min=1e-12) / belief)).sum(axis=1)
    open_, uncovered, chosen = bits >= _LEAST_BITS, belief.copy(), list[Suggestion]()
    while open_.any() and len(chosen) < count:
        chances = appeal * (fits @ uncovered)
        best = int(np.where(open_, chances * bits, -1).argmax())
        chosen.append(Suggestion(texts[best], float(chances[best]), float(bits[best])))
        open_[best] = False
        uncovered *= 1 - _HEEDED * fits[best]
    return chosen
