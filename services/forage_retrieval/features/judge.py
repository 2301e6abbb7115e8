"""Gives a document its features, where its script and its index's language allow."""

import re
from collections.abc import Mapping
from functools import cached_property

import icu
import numpy as np
from cachetools import LRUCache
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from forage.catalog import TextSpace
from forage.encoder_client import EncoderClient
from forage.models.scripts import mostly_in
from forage.text.languages import NOT_IN_LATIN
from forage.values import as_number
from forage.vectors import Floats
from forage_retrieval.features.emotion import NEUTRAL_TEXTS, Affinity, anchor_words, emotion
from forage_retrieval.features.readability import readability

# About 1,500 words, by when the measures have settled.
_JUDGED_CHARACTERS = 10_000
# A value this much shorter than the longest is a label, which would pass for a very short sentence.
_LABEL_SHARE = 0.1
_LINK = re.compile(r"(https?://|data:)\S+")
_WRAPPED_LINE = re.compile(r"(?<=\S)[^\S\n]?\r?\n(?=[^\S\n]*[^\s*#•-])")
_DECIMALS = 4
_KEPT_MODELS = 16


def prose_of(texts: Mapping[str, str]) -> str | None:
    """What is judged of a document's searched values, whatever their order. None if it has none."""
    starts = (text[:_JUDGED_CHARACTERS] for text in texts.values() if as_number(text) is None)
    values = sorted((_LINK.sub("", text) for text in starts), key=lambda text: (-len(text), text))
    kept = (text for text in values if len(text) >= _LABEL_SHARE * len(values[0]))
    return "\n\n".join(kept)[:_JUDGED_CHARACTERS] if texts else None


def sentences_of(prose: str) -> list[str]:
    # With `ss=standard`, "Mr." ends no sentence.
    breaker = icu.BreakIterator.createSentenceInstance(icu.Locale("en@ss=standard"))
    text = icu.UnicodeString(_WRAPPED_LINE.sub(" ", prose))
    breaker.setText(text)
    ends = list(breaker)
    pieces = (str(text[start:end]).strip() for start, end in zip([0, *ends], ends, strict=False))
    return [piece for piece in pieces if piece]


class Judge:
    """It loads its word lists when the first text comes. One thread uses it."""

    def __init__(self) -> None:
        self._affinities: LRUCache[str, Affinity | None] = LRUCache(_KEPT_MODELS)

    def features(
        self,
        prose: str | None,
        language: str,
        vector: Floats | None,
        space: TextSpace | None,
        encoder: EncoderClient,
    ) -> dict[str, float]:
        """Empty for what is not English. `vector` is the whole text's, in `space`."""
        if prose is None or not (language == "en" or language in NOT_IN_LATIN):
            return {}
        if not mostly_in(["LATIN"], prose):
            return {}
        affinity = None
        if vector is not None and space and (of_vector := self._affinity(space, encoder)):
            affinity = of_vector(vector)
        sentences = sentences_of(prose)
        features = readability(sentences, self._frequencies) | emotion(sentences, affinity, self._vader)
        return {name: round(value, _DECIMALS) for name, value in features.items()}

    def _affinity(self, space: TextSpace, encoder: EncoderClient) -> Affinity | None:
        """None for a model that reads no English."""
        if space.fingerprint not in self._affinities:
            words, affinity = anchor_words(self._vader, self._frequencies), None
            vectors = encoder.texts(space.served_by(), [*words, *NEUTRAL_TEXTS])
            if all(vector.size for vector in vectors):
                rated, neutral = np.split(np.stack(vectors), [len(words)])
                affinity = Affinity.fit(rated, np.array([*words.values()], np.float32), neutral)
            self._affinities[space.fingerprint] = affinity
        return self._affinities[space.fingerprint]

    @cached_property
    def _vader(self) -> SentimentIntensityAnalyzer:
        return SentimentIntensityAnalyzer()

    @cached_property
    def _frequencies(self) -> Mapping[str, float]:
        from wordfreq import get_frequency_dict  # slow to import, and an index of pictures never needs it

        return get_frequency_dict("en", "small")
