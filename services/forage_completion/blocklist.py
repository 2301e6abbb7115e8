"""Finds an admin's blocked phrases in a text, whatever its accents, letter case and punctuation."""

import re
from collections.abc import Iterable

from forage.text.unspaced import RUN
from forage.text.wording import lookup_key, shown

_PUNCTUATION = re.compile(r"[\s!-/:-@\[-`{-~\u2010-\u205e\u3001-\u3003]+")


class Blocklist:
    """A phrase matches whole words, or anywhere in a script without spaces."""

    def __init__(self, phrases: Iterable[str] = ()) -> None:
        self._spaced: dict[str, list[str]] = {}
        self._unspaced: list[str] = []
        for words in filter(None, (_words(shown(phrase)) for phrase in phrases)):
            if RUN.search(key := " ".join(words)):
                self._unspaced.append(key)
            else:
                self._spaced.setdefault(words[0], []).append(f" {key} ")

    def __contains__(self, text: str) -> bool:
        if not self._spaced and not self._unspaced:
            return False
        words = _words(text)
        key = " ".join(words)
        if not key.isascii():
            if any(phrase in key for phrase in self._unspaced):
                return True
            words = RUN.sub(" ", key).split()
        padded = f" {' '.join(words)} "
        return any(phrase in padded for word in words for phrase in self._spaced.get(word, ()))


def _words(text: str) -> list[str]:
    return _PUNCTUATION.sub(" ", lookup_key(text)).split()
