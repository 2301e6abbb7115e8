"""Tells real words from what may be typos. A real word that an index lacks is left to the vectors."""

import re
from bisect import bisect_left
from functools import cache

import numpy as np
from spellchecker import SpellChecker

from forage.text.folding import fold, strip_accents
from forage.text.unspaced import RUN

# Shorter words are one slip away from too many others.
SHORTEST_MENDED = 4
_LONGEST_MENDED = 32

# Letters that stand alone or between hyphens. Beside a digit, or in an address, they are part of a code.
_PLAIN_CHUNK = re.compile(r"\W*[^\W\d_]+(?:[-/,][^\W\d_]+)*\W*")
_LETTERS = re.compile(r"[^\W\d_]+")


class Dictionary:
    """The folded words of one language, and English, whose names and terms turn up in every other."""

    def __init__(self, language: str) -> None:
        lists = {"en", language}.intersection(SpellChecker.languages())
        uses = SpellChecker(language=sorted(lists)).word_frequency.dictionary
        by_key = {strip_accents(fold(word)): n for word, n in uses.items()}
        words = sorted(by_key)
        # Short strings lie in the array itself, which takes far less memory than as many objects.
        self._words = np.array(words, np.dtypes.StringDType())
        # Flattened, for people search for rarer words than they speak.
        weights = np.sqrt([by_key[word] * word.isalpha() for word in words])
        self._shares = weights / weights.sum()

    def __contains__(self, key: str) -> bool:
        return self._first_from(key) == key

    def begins_a_word(self, key: str) -> bool:
        return self._first_from(key).startswith(key)

    def beginning(self, key: str, count: int) -> dict[str, float]:
        """The commonest words that begin so, each with its share of all use."""
        start, end = bisect_left(self._words, key), bisect_left(self._words, key + "\U0010ffff")
        places = start + np.argsort(-self._shares[start:end], kind="stable")[:count]
        return {self._words[place]: float(self._shares[place]) for place in places if self._shares[place]}

    def suspects(self, text: str) -> list[re.Match[str]]:
        """The words of the text that may be typos."""
        return [
            word
            for chunk in re.finditer(r"\S+", text)
            if _PLAIN_CHUNK.fullmatch(chunk[0])
            for word in _LETTERS.finditer(text, *chunk.span())
            if SHORTEST_MENDED <= len(word[0]) <= _LONGEST_MENDED
            and strip_accents(fold(word[0])) not in self
            and not RUN.search(word[0])
            and not _is_abbreviation(word[0], text)
        ]

    def _first_from(self, key: str) -> str:
        place = bisect_left(self._words, key)
        return str(self._words[place]) if place < len(self._words) else ""


@cache
def dictionary(language: str) -> Dictionary:
    return Dictionary(language)


def _is_abbreviation(word: str, text: str) -> bool:
    """HDMI and mRNA, unless everything is in capitals."""
    return word[2:] != word[2:].lower() and not text.isupper()
