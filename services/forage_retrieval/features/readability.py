"""How easily an English text is understood. Equations are numbered as in the IRX paper."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from forage.text.stop_words import stop_words

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")
_VOWELS = re.compile(r"[aeiouyà-æè-ïò-öù-ü]+")
# As in "make", "whale", "jumped" and "makes"; not as in "table", "wanted" and "boxes".
_SILENT_E = re.compile(r"(?:[^aeiouyl]e|[aeiouyl]le|[^aeiouytd]ed|[^aeiouycghlsxz]es)$")
_FUNCTION_WORDS = stop_words("en")
# Entropy grows with length, so it is measured on stretches of this many words.
_ENTROPY_WORDS = 100
# The frequency list ends at one word in a million.
_UNLISTED = 1e-7
_STEM_LETTERS = 5


class _Term(NamedTuple):
    """A part's usual value and spread in prose, and its weight in understandability."""

    usual: float
    spread: float
    weight: float


_TERMS = {
    "word_rarity": _Term(4.3, 0.25, -0.55),
    "flesch_kincaid": _Term(9, 4, -0.3),
    "coherence": _Term(0.1, 0.1, 0.1),
    "entropy": _Term(5.8, 0.5, -0.05),
}
# In spreads. A list with no full stops is not infinitely hard.
_FARTHEST = 6


def readability(sentences: Sequence[str], frequencies: Mapping[str, float]) -> dict[str, float]:
    """`understandability` (eq. 10), from 0 to 1, and the parts that the text is long enough to have."""
    worded = [words for text in sentences if (words := _WORD.findall(text.lower().replace("’", "'")))]
    words = [word for sentence in worded for word in sentence]
    parts = {}
    if words:
        parts = {
            "flesch_kincaid": flesch_kincaid(worded),
            "entropy": entropy(words),
            "word_rarity": word_rarity(words, frequencies),
        }
    if len(worded) > 1:
        parts["coherence"] = coherence(worded)
    ease = sum(
        term.weight * max(-_FARTHEST, min((parts[name] - term.usual) / term.spread, _FARTHEST))
        for name, term in _TERMS.items()
        if name in parts
    )
    return {"understandability": 1 / (1 + math.exp(-ease)), **parts}


def flesch_kincaid(sentences: Sequence[Sequence[str]]) -> float:
    """The school grade (eq. 3)."""
    counts = Counter(word for sentence in sentences for word in sentence)
    per_word = sum(syllables(word) * count for word, count in counts.items()) / counts.total()
    return 0.39 * counts.total() / len(sentences) + 11.8 * per_word - 15.59


def syllables(word: str) -> int:
    return max(len(_VOWELS.findall(word)) - bool(_SILENT_E.search(word)), 1)


def entropy(words: Sequence[str]) -> float:
    """Bits a word (eq. 4 with n = 0: a document has too few pairs of words to estimate more)."""
    size = min(len(words), _ENTROPY_WORDS)
    starts = {*range(0, len(words) - size, size), len(words) - size}
    counts = (Counter(words[start : start + size]).values() for start in starts)
    return fmean(sum(count / size * math.log2(size / count) for count in held) for held in counts)


def coherence(sentences: Sequence[Sequence[str]]) -> float:
    """The overlap of neighbouring sentences' content words, 0 to 1 (eq. 5)."""
    stems = [{word[:_STEM_LETTERS] for word in words if word not in _FUNCTION_WORDS} for words in sentences]
    return fmean(2 * len(one & other) / max(len(one) + len(other), 1) for one, other in pairwise(stems))


def word_rarity(words: Sequence[str], frequencies: Mapping[str, float]) -> float:
    """-log10 of a content word's frequency in English. A word is only new once, so repeats do not count."""
    distinct = {word if word in frequencies else word.partition("'")[0] for word in words}
    return -fmean(
        math.log10(frequencies.get(word, _UNLISTED)) for word in distinct - _FUNCTION_WORDS or distinct
    )
