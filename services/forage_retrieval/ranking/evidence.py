"""Scores that remember what they are made of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from forage.vectors import Floats
from forage_retrieval.store.records import Keys, Scores

# The best this many documents count as a search's matches.
DEPTH = 1000

Flags = NDArray[np.bool_]


class Part(NamedTuple):
    signal: str
    turns: Sequence[int]
    values: Floats


@dataclass(frozen=True)
class Evidence:
    """Every array has one entry for each of `keys`, which are sorted."""

    keys: Keys = field(default_factory=lambda: np.empty(0, np.uint64))
    parts: Sequence[Part] = ()
    matched: Flags = field(default_factory=lambda: np.empty(0, bool))

    @property
    def scores(self) -> Floats:
        return total(self.parts, len(self.keys))

    def over(self, keys: Keys) -> "Evidence":
        """The same evidence on more keys, of which it says nothing."""
        if len(keys) == len(self.keys):
            return self
        if not len(self.keys):
            return Evidence(keys, (), np.zeros(len(keys), bool))
        parts = [part._replace(values=spread(Scores(self.keys, part.values), keys)) for part in self.parts]
        return Evidence(keys, parts, np.isin(keys, self.keys[self.matched], assume_unique=True))


def pool(lists: Iterable[Keys]) -> Keys:
    """`np.unique` hashes them first, which takes ten times as long."""
    keys = np.sort(np.concatenate([np.empty(0, np.uint64), *lists]))
    return np.delete(keys, np.flatnonzero(keys[1:] == keys[:-1]))


def spread(scores: Scores, keys: Keys, missing: float = 0) -> Floats:
    """The scores at their places among `keys`, which are sorted and hold them all."""
    values = np.full(len(keys), missing, np.float32)
    values[np.searchsorted(keys, scores.keys)] = scores.values
    return values


def total(parts: Iterable[Part], size: int) -> Floats:
    return sum((part.values for part in parts), np.zeros(size, np.float32))


def scaled(parts: Iterable[Part], factor: float | Floats) -> list[Part]:
    return [part._replace(values=(part.values * factor).astype(np.float32)) for part in parts]
