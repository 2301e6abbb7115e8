"""The document's side of BM25 (Robertson and Zaragoza, "The Probabilistic Relevance Framework").

The engine multiplies these weights by IDF at query time.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from forage.text.analyser import Analyser

K1, B = 1.2, 0.75


def terms_of(texts: Mapping[str, str], analyser: Analyser) -> list[str]:
    return [term for text in texts.values() for term in analyser.terms(text)]


def weights(terms: Sequence[str], mean_length: float) -> dict[str, float]:
    damping = K1 * (1 - B + B * len(terms) / mean_length)
    return {term: count * (K1 + 1) / (count + damping) for term, count in Counter(terms).items()}
