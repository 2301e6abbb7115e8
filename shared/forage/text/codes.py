"""Tells product codes from other mixtures of letters and digits; strictly, as their holders rank first."""

import re

_LONGEST = 40
_ISBN_LIKE = re.compile(r"(?=(?:-?\d){9})\d+(?:-\d+){2,}")
_ORDINARY = re.compile(
    r"""
      \d{1,4} (?:[.,]\d+)* (?:-\d{1,4})? \D+             # 3rd, 1990s, 2.5mg, 5-10kg, 10-year-old
    | (?:pre|post|mid|early|late|top|under|over) - \d+ \D*  # mid-1990s, top-100
    """,
    re.VERBOSE,
)
_WORD = re.compile(r"[^\W\d_]{4}")


def is_code(compound: str) -> bool:
    """Whether folded text such as ab-1001, wh-1000xm5 or 978-0-13-468599-1 names one product."""
    if len(compound) > _LONGEST:
        return False
    digits = sum(map(str.isdigit, compound))
    letters = sum(map(str.isalpha, compound))
    if not letters:
        return bool(_ISBN_LIKE.fullmatch(compound))
    if not digits or _ORDINARY.fullmatch(compound):
        return False
    # With few digits it is more often a name: b12, mp3, covid-19.
    return digits >= 3 or (digits == 2 and letters >= 2 and not _WORD.search(compound))
