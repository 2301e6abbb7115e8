"""Weighted texts in one sorted array, where those with the same beginning lie together.

A row is a text's lookup key and, if the text is spelt otherwise, a NUL and the text. So a million ASCII
queries cost one string each, and two spellings of one key keep their own weights.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from forage.text.wording import lookup_key

Rows = NDArray[np.object_]
Weights = NDArray[np.float64]
Places = NDArray[np.intp]

# A short prefix covers much of a large table, and then its best rows are among the heaviest few.
_LEADERS = 1 << 14


def row_of(text: str) -> str:
    key = lookup_key(text)
    return text if key == text else f"{key}\0{text}"


def text_of(row: str) -> str:
    return row.rpartition("\0")[2]


def key_of(row: str) -> str:
    return row.partition("\0")[0]


def heaviest(weights: Weights, count: int) -> Places:
    """In the table's order. Ties go to the earlier row, so that every replica chooses alike."""
    if len(weights) <= count or not count:
        return np.arange(min(len(weights), count))
    least = np.partition(weights, -count)[-count]
    above = np.flatnonzero(weights > least)
    return np.sort(np.concatenate([above, np.flatnonzero(weights == least)[: count - len(above)]]))


@dataclass(frozen=True)
class Phrases:
    """It never changes, so threads share it freely."""

    rows: Rows = field(default_factory=lambda: np.empty(0, object))
    weights: Weights = field(default_factory=lambda: np.empty(0))

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, key: str) -> bool:
        place = bisect_left(self.rows, key)
        return place < len(self) and key_of(self.rows[place]) == key

    def plus(self, changes: Mapping[str, float]) -> "Phrases":
        """With these weights added to these texts'. A text whose weight reaches 0 is gone."""
        by_row = {row_of(text): change for text, change in changes.items() if change}
        if not by_row:
            return self
        rows = np.array(sorted(by_row), object)
        added = np.fromiter(map(by_row.__getitem__, rows), float, len(rows))
        places, known = self._find(rows)
        weights = self.weights.copy()
        weights[places[known]] += added[known]
        grown = Phrases(
            np.insert(self.rows, places[~known], rows[~known]),
            np.insert(weights, places[~known], added[~known]),
        )
        return grown if added.min() > 0 else grown.where(grown.weights > 0)

    def where(self, chosen: NDArray[np.bool_] | Places) -> "Phrases":
        return Phrases(self.rows[chosen], self.weights[chosen])

    def span(self, prefix_key: str) -> slice:
        start = bisect_left(self.rows, prefix_key)
        if start == len(self) or not self.rows[start].startswith(prefix_key):
            return slice(start, start)
        return slice(start, bisect_left(self.rows, prefix_key + "\U0010ffff", start))

    def begins(self, prefix_key: str) -> bool:
        span = self.span(prefix_key)
        return bool(span.stop > span.start)

    def top(self, prefix_key: str, count: int) -> dict[str, float]:
        """The heaviest texts that begin so."""
        span = self.span(prefix_key)
        if span.start == span.stop:
            return {}
        if span.stop - span.start > _LEADERS:
            first, last = self._leaders.searchsorted([span.start, span.stop])
            if last - first >= count:
                leaders = self._leaders[first:last]
                return self._texts(leaders[heaviest(self.weights[leaders], count)])
        return self._texts(span.start + heaviest(self.weights[span], count))

    def among(self, rows: Iterable[str]) -> dict[str, float]:
        places, known = self._find(np.array(list(rows), object))
        return self._texts(places[known])

    @cached_property
    def keys(self) -> list[str]:
        return list(map(key_of, self.rows))

    @cached_property
    def _leaders(self) -> Places:
        return heaviest(self.weights, _LEADERS)

    def _find(self, rows: Rows) -> tuple[Places, NDArray[np.bool_]]:
        places = self.rows.searchsorted(rows)
        known = places < len(self)
        known[known] = self.rows[places[known]] == rows[known]
        return places, known

    def _texts(self, places: Places) -> dict[str, float]:
        return dict(zip(map(text_of, self.rows[places].tolist()), self.weights[places].tolist(), strict=True))
