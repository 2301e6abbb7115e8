"""Orders candidates by Bayes' rule: P(query | context) ∝ P(query) exp(evidence of the context for it)."""

import math
from collections.abc import Mapping

from forage.text.wording import lookup_key

# For a candidate that adds nothing to the prefix, or lacks an accent that was typed. Even the log's most
# popular query then comes after the others.
_LESS_USEFUL = 1e-7
# In searches. A spelling that this many people choose is their language's, and keeps its own place.
_SPELLING_OF_ITS_OWN = 3


def ranked(
    weights: Mapping[str, float], evidence: Mapping[str, float], prefix: str, limit: int
) -> list[tuple[str, float]]:
    """Texts that differ only in accents or spelling count as one, which is shown in its likeliest form."""
    accented = lookup_key(prefix) != prefix

    def chance_of(text: str) -> float:
        less_useful = text == prefix or (accented and not text.startswith(prefix))
        return weights[text] * math.exp(evidence.get(text, 0)) * (_LESS_USEFUL if less_useful else 1)

    forms: dict[str, str] = {}
    merged: dict[str, float] = {}
    for text, chance in sorted(zip(weights, map(chance_of, weights), strict=True), key=_likeliest_first):
        form = forms.setdefault(lookup_key(text), text)
        form = text if weights[text] >= _SPELLING_OF_ITS_OWN else form
        merged[form] = merged.get(form, 0) + chance
    total = sum(merged.values()) or 1
    return [(text, chance / total) for text, chance in sorted(merged.items(), key=_likeliest_first)[:limit]]


def _likeliest_first(candidate: tuple[str, float]) -> tuple[float, int, str]:
    text, chance = candidate
    return -chance, len(text), text
