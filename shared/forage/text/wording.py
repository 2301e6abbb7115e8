"""The two forms of a query in completions: the one that is shown, and the one by which it is looked up."""

import re
import unicodedata

from forage.text import burmese, zawgyi
from forage.text.folding import fold, strip_accents

# Of a prefix, and of anything that is offered.
MAX_CHARACTERS = 200

# Control characters, and those that turn the direction of the text around them.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MYANMAR = burmese.LETTERS + burmese.MARKS
_SYLLABLE = re.compile(burmese.SYLLABLE)
_SPACE_IN_BURMESE = re.compile(f"(?<=[{_MYANMAR}]) (?=[{_MYANMAR}]|$)")


def shown(text: str) -> str:
    """In Unicode and lower case, with single spaces."""
    return _tidy(zawgyi.to_unicode(text))


def readings(prefix: str) -> list[str]:
    """What a prefix may stand for, the likeliest first. A space at its end stays: the last word is whole."""
    texts = (_tidy(reading) for reading in zawgyi.readings(prefix))
    return list(dict.fromkeys(text + " " * bool(text and prefix[-1].isspace()) for text in texts))


def lookup_key(text: str) -> str:
    """Of a shown text: without accents, and without the spaces that Burmese writers put where they please."""
    if text.isascii():
        return text
    key = _SPACE_IN_BURMESE.sub("", strip_accents(fold(text)))
    return _SYLLABLE.sub(lambda syllable: burmese.respell(syllable[0]), key)


def _tidy(text: str) -> str:
    return " ".join(_UNPRINTABLE.sub(" ", unicodedata.normalize("NFC", text.lower())).split())
