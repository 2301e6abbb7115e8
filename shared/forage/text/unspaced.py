"""Terms of scripts that are written without spaces: Burmese, Chinese, Japanese, Thai, Lao and Khmer.

A dictionary cuts the same words differently in different sentences, so documents are indexed by units that
no word boundary falls inside (a syllable, a character), and by each pair of neighbours. The dictionary cuts
only the query, to tell which pairs lie within a word. Korean is here too, as it joins particles to words.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from operator import add

from forage.text import burmese
from forage.text.folding import fold
from forage.text.memo import Memo
from forage.text.segmenter import segments
from forage.text.tokens import QueryWord, Role, Token

_HAN = r"\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_KANA = r"\u3041-\u3096\u309d\u309e\u30a1-\u30fa\u30fc-\u30fe\uff66-\uff9d"
_UNIT = re.compile(
    rf"{burmese.SYLLABLE}"
    rf"|[{_HAN}{_KANA}][\u3099\u309a\uff9e\uff9f\ufe00-\ufe0f\U000e0100-\U000e01ef]?"
    r"|[\uac00-\ud7a3]|[\u1100-\u115f][\u1160-\u11ff]{0,2}"  # Hangul, composed or not
    r"|[\u0e40-\u0e44]{0,2}[\u0e01-\u0e2e][\u0e30-\u0e3a\u0e45\u0e47-\u0e4e]{0,6}"  # Thai
    r"|[\u0ec0-\u0ec4]{0,2}[\u0e81-\u0eae\u0edc-\u0edf][\u0eb0-\u0ebd\u0ec8-\u0ece]{0,6}"  # Lao
    r"|[\u1780-\u17b3](?:\u17d2[\u1780-\u17b3]|[\u17b4-\u17d3\u17dd]){0,8}"  # Khmer
)
# A stretch of these scripts, without their digits and punctuation. Burmese writers put spaces where they
# please, even inside words, so a space does not end a Burmese run.
_MYANMAR = burmese.LETTERS + burmese.MARKS
RUN = re.compile(
    rf"([{_MYANMAR}](?:[ \u200b-\u200d\ufe00]{{0,2}}[{_MYANMAR}]+)*"
    rf"|[{_HAN}{_KANA}][{_HAN}{_KANA}\u3099\u309a\uff9e\uff9f\ufe00-\ufe0f\U000e0100-\U000e01ef]*"
    r"|[\uac00-\ud7a3\u1100-\u11ff]+"
    r"|(?:[\u0e01-\u0e2e\u0e30-\u0e3a\u0e40-\u0e45\u0e47-\u0e4e\u0e81-\u0ec4\u0ec8-\u0ece\u0edc-\u0edf"
    r"\u1780-\u17d3\u17dd]\u200b?)+)"
)
# The units of Thai, Lao and Khmer are little more than letters, so a pair alone means nothing to a reader.
_SPELT_IN_LETTERS = re.compile(r"[\u0e00-\u0eff\u1780-\u17ff]")

# Query weights. Two units and their pair add up to about one word of a spaced script, or a number.
_UNIT_WEIGHT = 0.4
_PAIR_WEIGHT = 0.15


class UnspacedWords:
    """Reads one match of RUN."""

    def __init__(self, stop_words: frozenset[str]) -> None:
        self._stop_words = stop_words
        self._folded = Memo(lambda unit: burmese.respell(fold(unit)), capacity=1 << 15)

    def terms(self, run: str) -> list[str]:
        units = self._units(run)
        return [*units, *_pairs(units)]

    def tokens(self, run: str) -> list[Token]:
        units = self._placed_units(run)
        return [*units, *(Token(a.term + b.term, a.start, b.end) for a, b in pairwise(units))]

    def find(self, run: str, words: Iterable[str]) -> Iterator[Token]:
        """Wherever whole units spell one of the words."""
        units = self._units(run)
        spelt = "".join(units)
        present = [word for word in words if word in spelt]
        if not present:
            return
        spans = [unit.span() for unit in _UNIT.finditer(run)]
        unit_at = {offset: index for index, offset in enumerate(accumulate(map(len, units), initial=0))}
        for word in present:
            at = -1
            while (at := spelt.find(word, at + 1)) >= 0:
                if at in unit_at and at + len(word) in unit_at:
                    yield Token(word, spans[unit_at[at]][0], spans[unit_at[at + len(word)] - 1][1])

    def query_words(self, run: str) -> Iterator[QueryWord]:
        """The dictionary's words. A pair that crosses from one to the next goes with the first."""
        units = self._placed_units(run)
        terms = [unit.term for unit in units]
        pairs = _pairs(terms)
        word_starts = {start for start, _ in segments(run)}
        firsts = [index for index, unit in enumerate(units) if index == 0 or unit.start in word_starts]
        for first, last in pairwise([*firsts, len(units)]):
            word, inner = "".join(terms[first:last]), pairs[first : last - 1]
            yield QueryWord(
                word,
                Role.STOP_WORD if word in self._stop_words else Role.WORD,
                weights=dict.fromkeys(pairs[first:last], _PAIR_WEIGHT)
                | dict.fromkeys(terms[first:last], _UNIT_WEIGHT),
                needed=inner or [word],
                fragments=[] if _SPELT_IN_LETTERS.match(word) else inner,
            )

    def _units(self, run: str) -> list[str]:
        return list(map(self._folded.__getitem__, _UNIT.findall(run)))

    def _placed_units(self, run: str) -> list[Token]:
        return [Token(self._folded[unit[0]], *unit.span()) for unit in _UNIT.finditer(run)]


def _pairs(units: list[str]) -> list[str]:
    return list(map(add, units, units[1:]))
