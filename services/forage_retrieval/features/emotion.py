"""How pleasant an English text is. Equations are numbered as in the IRX paper."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

import numpy as np
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from forage.vectors import Floats

_AFFINITY_WEIGHT, _KEYWORDS_WEIGHT = 1.5, 0.4
# People rated VADER's words from -4 to 4.
_HIGHEST_RATING = 4
_ANCHOR_WORDS = 1000
# VADER's time grows with the square of a sentence's length.
_SENTENCE_CHARACTERS = 600
# They show where 0 lies for whole sentences, which a model sets apart from lone words.
NEUTRAL_TEXTS = (
    "The meeting is on Tuesday in the second room.",
    "She put the folder on the desk and sat down.",
    "The river runs north through three districts.",
    "Samples were measured twice and the values recorded.",
    "The box holds twelve steel screws.",
    "He said that the report would come next month.",
    "Trains leave from the east platform every hour.",
    "The committee has nine members and a secretary.",
)


@dataclass(frozen=True)
class Affinity:
    """Lexical affinity (eq. 7) for every word, ambiguous or in no lexicon, through a text model's space.

    A text's affinity is its similarity to each emotion word, times that word's rating, summed. The sum is
    linear in the text's vector, so it comes to one product with one direction.
    """

    direction: Floats
    offset: float

    @classmethod
    def fit(cls, vectors: Floats, ratings: Floats, neutral: Floats) -> Self:
        """Scaled so that it predicts the words' own ratings, whatever the model's cosines are like."""
        direction = (ratings - ratings.mean()) @ vectors
        direction *= np.polyfit(vectors @ direction, ratings, 1)[0]
        return cls(direction, -float(np.mean(neutral @ direction)))

    def __call__(self, vector: Floats) -> float:
        return float(vector @ self.direction) + self.offset


def anchor_words(vader: SentimentIntensityAnalyzer, frequencies: Mapping[str, float]) -> dict[str, float]:
    """The lexicon's commonest words, which any text model knows, with ratings from -1 to 1."""
    words = [word for word in vader.lexicon if word in frequencies and word.isalpha() and len(word) > 2]
    commonest = sorted(words, key=lambda word: (-frequencies[word], word))[:_ANCHOR_WORDS]
    return {word: vader.lexicon[word] / _HIGHEST_RATING for word in commonest}


def emotion(
    sentences: Sequence[str], affinity: float | None, vader: SentimentIntensityAnalyzer
) -> dict[str, float]:
    """`valence` (eq. 11), from -1 to 1, and its parts.

    The keywords (eq. 6) are counted by VADER, which also hears "not" and "very", sentence by sentence.
    """
    tones = [vader.polarity_scores(sentence[:_SENTENCE_CHARACTERS])["compound"] for sentence in sentences]
    keywords = fmean(tones or [0])
    parts = {"emotion_keywords": keywords} | ({} if affinity is None else {"lexical_affinity": affinity})
    return {"valence": math.tanh(_KEYWORDS_WEIGHT * keywords + _AFFINITY_WEIGHT * (affinity or 0)), **parts}
