"""Spellings that a reader takes for the same word become one: case, width, digits and accents."""

import re
import unicodedata

import icu

_NFKC_CASEFOLD = icu.Normalizer2.getNFKCCasefoldInstance()
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")
_APOSTROPHES = str.maketrans("’‘ʼ", "'''")

# Only marks that writers leave out at will. In Indic and South-East Asian scripts, in kana and in й, a mark
# is part of the letter.
_OPTIONAL_MARKS = re.compile(
    r"(?<=[a-zæøα-ω])[\u0300-\u036f]+"  # Latin and Greek accents
    r"|(?<=е)\u0308|(?<=[аеиоуыэюя])\u0301"  # ё, and Cyrillic stress
    r"|[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7]"  # Hebrew points
    r"|[\u0640\u064b-\u0652\u0670]|(?<=\u0627)[\u0653-\u0655]"  # Arabic stretching, vowels, hamza on alef
)
# Letters that Unicode does not decompose, and those that Arabic and Persian keyboards type differently.
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th"} | dict(zip("øđðħıłیک", "oddhilيك", strict=True))
)


def fold(word: str) -> str:
    """Lower case, ordinary widths and ASCII digits, without invisible characters."""
    if word.isascii():
        return word.lower()
    word = _NFKC_CASEFOLD.normalize(word).translate(_APOSTROPHES)
    return _FOREIGN_DIGIT.sub(lambda digit: str(int(digit[0])), word)


def strip_accents(folded: str) -> str:
    if folded.isascii():
        return folded
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", folded))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)
