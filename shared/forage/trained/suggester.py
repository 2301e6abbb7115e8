"""A suggestion, and the trained actor that weighs the default's again."""

import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from forage.models.sessions import open_session
from forage.text.analyser import Analyser
from forage.trained.store import Manifest
from forage.v1.common_pb2 import State

GRAPH = "actor.onnx"
INPUTS = "state", "actions", "default"
# How many of the default's suggestions the actor chooses among.
ACTIONS = 30
# Words are known by a hash, so a model holds none that anybody typed. 0 pads.
BUCKETS = 2**14
_STATE_WORDS, _ACTION_WORDS = 12, 4
_LEAST_CHANCE = 1e-6


class Suggestion(NamedTuple):
    text: str
    # That it is the first of its list to fit the wanted document.
    chance: float
    # What taking it would tell about which document that is.
    bits: float


def terms_of(state: State, analyser: Analyser) -> list[str]:
    """The telling words that the need asks for, the latest first."""
    phrases = [vector.phrase for vector in reversed(state.vectors) if not vector.unwanted]
    return list(dict.fromkeys(term for phrase in phrases for term in sorted(analyser.query(phrase).words)))


def inputs_of(state: State, offered: Sequence[Suggestion], analyser: Analyser) -> list[NDArray[Any]]:
    """The need's words, the words that each suggestion adds, and what the default makes of each."""
    asked = terms_of(state, analyser)
    added = [sorted(analyser.query(one.text).words.difference(asked)) for one in offered]
    default = [(max(one.chance, _LEAST_CHANCE), one.bits, place) for place, one in enumerate(offered, 1)]
    return [
        np.array(_numbered(asked, _STATE_WORDS), np.int64),
        np.array([_numbered(terms, _ACTION_WORDS) for terms in added], np.int64),
        np.log(np.array(default, np.float32)),
    ]


class TrainedSuggester:
    def __init__(self, folder: Path, language: str) -> None:
        self._actor, self._analyser = open_session(folder / GRAPH, 1), Analyser(language)

    @classmethod
    def load(cls, folder: Path, manifest: Manifest, threads: int) -> Self:
        return cls(folder, manifest.facts["language"])

    def weighed(self, state: State, offered: Sequence[Suggestion]) -> list[Suggestion]:
        """The actor moves chance between the suggestions, and adds none."""
        if not offered:
            return []
        inputs = (part[None] for part in inputs_of(state, offered, self._analyser))
        [[shifts]] = self._actor.run(None, dict(zip(INPUTS, inputs, strict=True)))
        before = np.array([one.chance for one in offered])
        after = before * np.exp(shifts)
        after *= before.sum() / after.sum()
        moved = [one._replace(chance=chance) for one, chance in zip(offered, after.tolist(), strict=True)]
        return sorted(moved, key=lambda one: -one.chance * one.bits)


def _numbered(terms: Iterable[str], length: int) -> list[int]:
    numbers = [1 + zlib.crc32(term.encode()) % (BUCKETS - 1) for term in terms]
    return (numbers + [0] * length)[:length]
