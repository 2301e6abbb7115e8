"""Cuts a long text into passages that a text model can read whole, so that its end counts too."""

import math
import re
from itertools import pairwise

import numpy as np

from forage.text.segmenter import boundary_near

# The share of a word that one character is, in blocks of scripts that are written without spaces.
_UNSPACED = (
    (0x0E00, 0x0EFF, 1 / 4),  # Thai, Lao
    (0x1000, 0x109F, 1 / 5),  # Myanmar
    (0x1780, 0x17FF, 1 / 5),  # Khmer
    (0x3040, 0x30FF, 1 / 2),  # kana
    (0x3400, 0x9FFF, 2 / 3),  # Han
    (0x20000, 0x323AF, 2 / 3),
)
_LONGEST_WORD = 16  # characters; anything longer counts as several words
_SPACES = np.array([point for point in range(0x3001) if chr(point).isspace()], dtype=np.uint32)

# Where to cut, best first; the cut is at the end of a match.
_BREAKS = (
    re.compile(r"\n[^\S\n]*\n|\u2029"),
    re.compile(r"""[.!?…]["'”’)\]]*\s(?![a-z])|[。！？။។।؟][」』”’）]*"""),
    re.compile(r"\n"),
    re.compile(r"[,;:]\s|[，、；၊]"),
    re.compile(r"[\s\u200b]"),
)
_SHORTEST = 0.7  # of an even share, for the sake of a better place to cut
_LONGEST = 1.1  # of the limit, to spare a further passage

_SENTENCE_END = re.compile(f"{_BREAKS[0].pattern}|{_BREAKS[1].pattern}")
# Roughly the stems of the words that carry a subject, in any spaced language.
_STEM = re.compile(r"\b\w{4,5}")
_SAME_SUBJECT = 0.3  # the cohesion from which two sentences stay together


def split(text: str, words: int) -> list[tuple[int, int]]:
    """Code-point spans of even passages of about `words` words at most. Only white space is left out."""
    count = _running_word_count(text)
    spans = []
    start = 0
    while (left := count[-1] - count[start]) > words * _LONGEST:
        share = left / math.ceil(left / words)
        targets = count[start] + np.array([share * _SHORTEST, share, min(words, left - share * _SHORTEST)])
        earliest, ideal, latest = (max(start + 1, int(at) - 1) for at in count.searchsorted(targets, "right"))
        cut = _best_break(text, earliest, ideal, latest)
        spans.append((start, cut))
        start = cut
    spans.append((start, len(text)))
    return [trimmed for span in spans if (trimmed := _trimmed(text, *span))]


def split_by_subject(text: str, words: int, cuts: int) -> list[tuple[int, int]]:
    """As `split`, after up to `cuts` cuts between the sentences that share the fewest words.

    A remark on another subject then has a passage of its own, where the rest does not drown it. This is the
    idea of Hearst's TextTiling, with one sentence on each side.
    """
    ends = [0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]
    stems = (set(_STEM.findall(text[start:end].lower())) for start, end in pairwise(ends))
    cohesion = np.array([_cohesion(before, after) for before, after in pairwise(stems)])
    weakest = cohesion.argsort(kind="stable")[:cuts]
    edges = [0, *sorted(ends[gap + 1] for gap in weakest if cohesion[gap] < _SAME_SUBJECT), len(text)]
    return [(at + start, at + end) for at, to in pairwise(edges) for start, end in split(text[at:to], words)]


def word_count(text: str) -> int:
    return round(float(_running_word_count(text)[-1]))


def _cohesion(before: set[str], after: set[str]) -> float:
    shared = len(before & after) / max(math.sqrt(len(before) * len(after)), 1)
    # That two short sentences share nothing says little.
    return shared + 1 / (len(before) + len(after) + 1)


def _running_word_count(text: str) -> np.ndarray:
    """Element i is the number of words in text[:i]."""
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    is_space = np.isin(points, _SPACES)
    places = np.arange(len(points), dtype=np.int32)
    place_in_word = places - np.maximum.accumulate(np.where(is_space, places, -1))
    shares = (place_in_word % _LONGEST_WORD == 1).astype(np.float32)
    if not text.isascii():
        for first, last, share in _UNSPACED:
            shares[(points >= first) & (points <= last)] = share
    return np.concatenate([[0.0], shares.cumsum(dtype=np.float64)])


def _best_break(text: str, earliest: int, ideal: int, latest: int) -> int:
    for pattern in _BREAKS:
        # One character further, so that a pattern can see what follows the last place.
        cuts = [
            match.end() for match in pattern.finditer(text, earliest, latest + 1) if match.end() <= latest
        ]
        if cuts:
            return min(cuts, key=lambda cut: abs(cut - ideal))
    return boundary_near(text, ideal, earliest, latest)


def _trimmed(text: str, start: int, end: int) -> tuple[int, int] | None:
    passage = text[start:end]
    kept = len(passage.strip())
    start += len(passage) - len(passage.lstrip())
    return (start, start + kept) if kept else None
