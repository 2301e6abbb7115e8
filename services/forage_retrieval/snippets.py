"""The part of a hit's text that best shows why it matched."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from forage.text.analyser import Analyser, Query, Token
from forage.text.segmenter import boundary_near

LENGTH = 200  # code points
_LEAD = 60  # the most that is shown before the first match, unless the text ends first
_SLACK = 24  # how far an end may move to fall between words

# A long document is searched in blocks, the most promising first.
_BLOCK = 3000
_ENOUGH_BLOCKS = 3
_MOST_SEARCHED = 100_000  # code points

_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？။\n]\s*")
_SPACE = re.compile(r"\s")


@dataclass(frozen=True, slots=True)
class Snippet:
    text: str
    """Cut verbatim from one value: plain text, never markup."""
    highlights: list[tuple[int, int]]
    """Sorted code-point spans of `text` that do not touch."""


def snippet(texts: Sequence[str], query: Query, analyser: Analyser) -> Snippet:
    """The window of one of the texts that best covers the query, or else the start of the longest."""
    found = _best_matches(texts, query, query.highlighted, analyser)
    found = found or _best_matches(texts, query, query.fragments, analyser)
    if not found:
        text = max(texts, key=len, default="").lstrip()
        return Snippet(text[: _window(text, 0, 0)[1]].rstrip(), [])
    text, matches, first, last = found
    start, end = _window(text, first, last)
    shown = [match for match in matches if start <= match.start and match.end <= end]
    return Snippet(text[start:end], _merged(shown, start))


def _best_matches(
    texts: Sequence[str], query: Query, wanted: frozenset[str], analyser: Analyser
) -> tuple[str, list[Token], int, int] | None:
    """The text with the best group of matches, the matches near it, and the group's start and end."""
    if not wanted:
        return None
    worth = {term: _worth(term, query) for term in wanted}
    best, best_rank = None, (0.0, 0)
    searched = 0
    for text, offset, block in _blocks(texts, wanted):
        if searched >= (_ENOUGH_BLOCKS * _BLOCK if best else _MOST_SEARCHED):
            break
        searched += len(block)
        if not (matches := analyser.find(block, wanted)):
            continue
        if offset:
            matches = [Token(term, start + offset, end + offset) for term, start, end in matches]
        score, first, last = _densest(matches, worth)
        if (rank := (score, min(len(text), LENGTH))) > best_rank:  # of equals, the one that says more
            best, best_rank = (text, matches, first, last), rank
    return best


def _worth(term: str, query: Query) -> float:
    """Longer words are rarer, which stands in for the index's statistics."""
    return 10.0 if term in query.codes else 1 + min(len(term), 10) / 10


def _blocks(texts: Sequence[str], wanted: frozenset[str]) -> list[tuple[str, int, str]]:
    blocks = [(text, start, text[start:end]) for text in texts for start, end in _block_spans(text)]
    if sum(map(len, texts)) > _ENOUGH_BLOCKS * _BLOCK:
        # A stem is nearly always the start of its word, but for its last letter: happi, happy.
        beginnings = [term[:-1] if len(term) > 4 else term for term in wanted]
        blocks.sort(key=lambda block: -sum(map(block[2].lower().__contains__, beginnings)))
    return blocks


def _block_spans(text: str) -> Iterator[tuple[int, int]]:
    """Spans that overlap, so that every window is inside one."""
    start = 0
    while len(text) - start > _BLOCK + LENGTH:
        yield start, _after_space(text, start + _BLOCK + LENGTH)
        start = _after_space(text, start + _BLOCK - LENGTH)
    yield start, len(text)


def _after_space(text: str, place: int) -> int:
    space = _SPACE.search(text, place, place + LENGTH // 2)
    return space.end() if space else place


def _densest(matches: list[Token], worth: dict[str, float]) -> tuple[float, int, int]:
    """The score, start and end of the best group that fits in a snippet. A repeat adds only a little."""
    best = (0.0, 0, 0)
    counts = dict.fromkeys(worth, 0)
    score, first = 0.0, 0
    for last, (term, _, end) in enumerate(matches):
        score += 0.01 if counts[term] else worth[term]
        counts[term] += 1
        while first < last and end - matches[first].start > LENGTH - _SLACK:
            dropped = matches[first].term
            counts[dropped] -= 1
            score -= 0.01 if counts[dropped] else worth[dropped]
            first += 1
        if score > best[0] + 1e-6:
            best = (round(score, 6), matches[first].start, end)
    return best[0], best[1], min(best[2], best[1] + LENGTH)


def _window(text: str, first: int, last: int) -> tuple[int, int]:
    """About LENGTH code points around text[first:last], from the start of its sentence if that is near."""
    if len(text) <= LENGTH + _SLACK:
        return 0, len(text)
    earliest = max(0, last - LENGTH)
    sentence_ends = [match.end() for match in _SENTENCE_END.finditer(text, earliest, first)]
    if sentence_ends and len(text) - sentence_ends[-1] >= LENGTH // 2:
        start = sentence_ends[-1]
    elif earliest == 0:
        start = 0
    else:
        ideal = min(max(first - _LEAD, (earliest + first) // 2), len(text) - LENGTH)
        start = _between_words(text, ideal, max(0, ideal - _SLACK), min(first, ideal + _SLACK))
    if len(text) - start <= LENGTH + _SLACK:
        end = len(text)
    else:
        ideal = max(last, start + LENGTH)
        end = _between_words(text, ideal, max(last, ideal - _SLACK), ideal + _SLACK)
    shown = text[start:end]
    return start + len(shown) - len(shown.lstrip()), start + len(shown.rstrip())


def _between_words(text: str, ideal: int, earliest: int, latest: int) -> int:
    space = max(text.rfind(" ", earliest, ideal + 1), text.rfind("\n", earliest, ideal + 1))
    return space if space >= 0 else boundary_near(text, ideal, earliest, latest)


def _merged(matches: list[Token], origin: int) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for _, start, end in matches:
        if spans and start - origin <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(spans[-1][1], end - origin)
        else:
            spans.append((start - origin, end - origin))
    return spans
