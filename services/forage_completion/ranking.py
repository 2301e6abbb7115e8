"""Orders candidates by Bayes' rule: P(query | context) ∝ P(query) exp(evidence of the context for it)."""

import math
from collections.abc import Mapping

from forage.text.wording import lookup_key


def ranked(
    weights: Mapping[str, float], evidence: Mapping[str, float], limit: int
) -> list[tuple[str, float]]:
    """Texts that differ only in accents or spelling count as one, which is shown in its likeliest form."""
    chances = {text: weight * math.exp(evidence.get(text, 0)) for text, weight in weights.items()}
    forms: dict[str, str] = {}
    merged: dict[str, float] = {}
    for text, chance in sorted(chances.items(), key=_likeliest_first):
        form = forms.setdefault(lookup_key(text), text)
        merged[form] = merged.get(form, 0) + chance
    total = sum(merged.values()) or 1
    return [(text, chance / total) for text, chance in sorted(merged.items(), key=_likeliest_first)[:limit]]


def _likeliest_first(candidate: tuple[str, float]) -> tuple[float, int, str]:
    text, chance = candidate
    return -chance, len(text), text
