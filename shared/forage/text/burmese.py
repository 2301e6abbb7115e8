"""Syllables of the Myanmar script, and one spelling for those that look alike on screen."""

import re
import unicodedata

_BLOCKS = [chr(point) for point in (*range(0x1000, 0x10A0), *range(0xA9E0, 0xAA00), *range(0xAA60, 0xAA80))]
LETTERS = "".join(c for c in _BLOCKS if unicodedata.category(c)[0] == "L") + "၌၍၎၏"
MARKS = "".join(c for c in _BLOCKS if unicodedata.category(c)[0] == "M")

# A letter opens a syllable unless it is silenced by asat (U+103A), or is either half of a stack (U+1039).
SYLLABLE = (
    rf"[{LETTERS}]"
    rf"(?:\u1039[{LETTERS}]|[{MARKS}\u200c\u200d\ufe00]|[{LETTERS}](?=[\u1037\u103e]?[\u1039\u103a])){{0,24}}"
)

# Keyboards let marks be typed in any order, and twice, with the same look.
_MARK_ORDER = (
    "\u103b\u103c\u103d\u103e\u1031\u102d\u102e\u1032\u102f\u1030\u102b\u102c\u1036\u1037\u103a\u1038"
)
_SEVERAL_MARKS = re.compile(f"[{_MARK_ORDER}]{{2,}}")
_LOOK_ALIKES = (("ဥ်", "ဉ်"), ("ဥ့်", "ဉ့်"), ("ဥာ", "ဉာ"), ("ဉီ", "ဦ"), ("စျ", "ဈ"), ("သြ", "ဩ"), ("ဩော်", "ဪ"))

_ZERO_FOR_WA = re.compile(
    rf"၀(?:(?=[{MARKS}])|(?<![၀-၉.,]၀)(?=[{LETTERS}])|(?<=[{LETTERS}{MARKS}]၀)(?![၀-၉.,]))"
)
_WA_FOR_ZERO = re.compile(rf"ဝ(?<=[၀-၉]ဝ)ဝ*(?![{MARKS}]|[{LETTERS}]\u1037?[\u1039\u103a])")
_FOUR_FOR_THAT = re.compile(r"၄(?<![၀-၉]၄)(?=င်း)")


def fix_digits(text: str) -> str:
    """Tell zero from the letter wa, and four from ၎, by their neighbours. The length does not change."""
    text = _WA_FOR_ZERO.sub(lambda was: "၀" * len(was[0]), text)
    return _FOUR_FOR_THAT.sub("၎", _ZERO_FOR_WA.sub("ဝ", text))


def respell(syllable: str) -> str:
    syllable = _SEVERAL_MARKS.sub(
        lambda marks: "".join(sorted(set(marks[0]), key=_MARK_ORDER.index)), syllable
    )
    for typed, meant in _LOOK_ALIKES:
        syllable = syllable.replace(typed, meant)
    return syllable
