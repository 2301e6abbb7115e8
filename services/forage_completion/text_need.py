"""How well candidates follow a need in the text space. Its model is quick enough to ask as people type."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from forage.catalog import Index
from forage.encoder_client import EncoderClient
from forage.text.mining import Miner
from forage.text.wording import shown
from forage.v1.common_pb2 import StateVector
from forage.vectors import unpack

# The encoder remembers them, so the next keystroke costs it little.
_ENCODED = 24
# The evidence for a candidate as close as a good answer is to its question, and for sharing a word.
_FOR_CLOSENESS, _FOR_A_WORD = 4, 2


def promising(
    weights: Mapping[str, float], need: Sequence[StateVector], language: str, count: int
) -> dict[str, float]:
    """The candidates worth encoding: the popular ones, and those that share a word with the need."""
    words = Miner(language).words(shown(" ".join(v.phrase for v in need if not v.unwanted)))

    def promise(text: str) -> float:
        return weights[text] * math.exp(_FOR_A_WORD * len(words.intersection(text.split())))

    return {
        text: weights[text] for text in sorted(weights, key=promise, reverse=True)[: max(count, _ENCODED)]
    }


def text_evidence(
    texts: Sequence[str], need: Sequence[StateVector], index: Index, encoder: EncoderClient
) -> dict[str, float]:
    space = index.contents.text_space
    if not space:
        return {}
    directions = np.array([unpack(vector.text) for vector in need])
    weights = np.array([-vector.weight if vector.unwanted else vector.weight for vector in need])
    evidence = {}
    for text, vector in zip(texts, encoder.texts(space.served_by(), texts), strict=True):
        if vector.size:
            closeness = (directions @ vector - space.unrelated) / (space.related - space.unrelated)
            evidence[text] = _FOR_CLOSENESS * float(weights @ closeness)
    return evidence
