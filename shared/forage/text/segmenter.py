"""ICU's word boundaries: Unicode's rules, and dictionaries for the scripts written without spaces."""

from itertools import accumulate, pairwise

import icu

_CONTEXT = 32  # code points either side that the dictionaries get to see


def segments(text: str) -> list[tuple[int, int]]:
    """Code-point spans that cover the text: its words, and each thing between them."""
    breaker = icu.BreakIterator.createWordInstance(icu.Locale.getRoot())  # stateful, so never shared
    breaker.setText(text)
    boundaries = [0, *breaker]
    if boundaries[-1] != len(text):  # ICU counts UTF-16 units, two for an emoji
        widths = (1 + (character > "\uffff") for character in text)
        code_point = {unit: index for index, unit in enumerate(accumulate(widths, initial=0))}
        boundaries = [code_point[unit] for unit in boundaries if unit in code_point]
    return list(pairwise(boundaries))


def boundary_near(text: str, place: int, earliest: int, latest: int) -> int:
    """The word boundary nearest to `place` within the limits, or `place` inside a very long word."""
    offset = max(0, place - _CONTEXT)
    inner = [offset + start for start, _ in segments(text[offset : place + _CONTEXT])[1:]]
    allowed = [boundary for boundary in inner if earliest <= boundary <= latest]
    return min(allowed, key=lambda boundary: abs(boundary - place), default=place)
