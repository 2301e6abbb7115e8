"""What the text model reads of a document.

Short values such as a title or a colour say what the whole document is about, so they head every passage.
The rest is cut, and packed, to passages that fit the model's window. A long text is about many things,
so it is cut where its subject changes, and its passages stand alone.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from forage.text.zawgyi import to_unicode
from forage.values import as_number
from forage_retrieval.passages import split, split_by_subject, word_count

PASSAGE_WORDS = 128
LONG_TEXT_WORDS = 400
# Each cut costs a vector, so a book gets no more than this many beyond those that the window needs.
_WORDS_A_CUT, _MOST_CUTS = 40, 2000
_PASSAGE_CHARACTERS = 700
_HEADING_VALUE_CHARACTERS = 200
_HEADING_CHARACTERS = 320
_LINK = re.compile(r"(https?://|data:)\S+")


@dataclass(frozen=True)
class Passage:
    # Where its longest piece stands.
    field: str
    start: int
    end: int
    reading: str


def passages_of(texts: Mapping[str, str]) -> list[Passage]:
    """The result does not depend on the order of the fields, so a merged document equals a fresh one."""
    # Prices, dates and links are found by their words; to the model they are noise.
    prose = {place: t for place, t in texts.items() if as_number(t) is None and not _LINK.fullmatch(t)}
    heading: dict[str, str] = {}
    room = _HEADING_CHARACTERS
    for place in sorted(prose, key=lambda place: (-len(prose[place]), place)):
        if len(prose[place]) <= min(room, _HEADING_VALUE_CHARACTERS):
            heading[place] = prose[place]
            room -= len(prose[place])

    words = {place: word_count(prose[place]) for place in sorted(prose.keys() - heading.keys())}
    long = {place: count for place, count in words.items() if count > LONG_TEXT_WORDS}
    short = {place: prose[place] for place in words if place not in long}
    words_a_cut = max(_WORDS_A_CUT, sum(long.values()) / _MOST_CUTS)
    return _packed(heading, short) + [
        Passage(place, start, end, to_unicode(prose[place][start:end]))
        for place, count in long.items()
        for start, end in split_by_subject(prose[place], PASSAGE_WORDS, int(count / words_a_cut))
    ]


def _packed(heading: Mapping[str, str], prose: Mapping[str, str]) -> list[Passage]:
    groups: list[list[tuple[str, int, int]]] = []
    room = 0
    for place, text in prose.items():
        for start, end in split(text, PASSAGE_WORDS):
            if end - start > room:
                groups.append([])
                room = _PASSAGE_CHARACTERS
            groups[-1].append((place, start, end))
            room -= end - start

    def passage(pieces: list[tuple[str, int, int]], longest: tuple[str, int, int]) -> Passage:
        parts = [*heading.values(), *(prose[place][start:end] for place, start, end in pieces)]
        return Passage(*longest, " ".join(to_unicode(part.strip()) for part in parts))

    if groups:
        return [passage(group, max(group, key=lambda piece: piece[2] - piece[1])) for group in groups]
    return [passage([], (place, 0, len(text))) for place, text in list(heading.items())[:1]]
