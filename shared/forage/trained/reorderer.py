"""A trained composer or session model as it is served. Both put the default's best pictures in a new order.

The graph reads a need and what the default made of each picture. It gives each picture a score, and a probe
whose product with the picture's vector adds to that score.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from forage.hilbert.state import MAX_VECTORS, shares, wanted_in_pictures
from forage.models.sessions import open_session
from forage.patch_map import PatchMap
from forage.trained.request import Role
from forage.trained.store import Manifest
from forage.v1.common_pb2 import State
from forage.vectors import Floats, unpack

GRAPH = "reorderer.onnx"
# How many of the best matches each model reorders.
DEPTHS = {Role.COMPOSER: 100, Role.SESSION: 32}
# The default's signals, in the order in which a graph reads them.
SIGNALS = ("picture", "patches")


def role_for(state: State) -> Role | None:
    """Neither has learnt from a lone phrase, a lone example, or a region as the example."""
    examples, phrases = wanted_in_pictures(state)
    if examples:
        return Role.COMPOSER if phrases and not any(example.region for example in examples) else None
    return Role.SESSION if len(phrases) > 1 else None


class Asked(NamedTuple):
    """A need in the picture space."""

    # The examples' mean, or without examples the phrases read as one text.
    anchor: Floats
    # `MAX_VECTORS` rows, the oldest first. Those past the last phrase are zero, and weigh nothing.
    phrases: Floats
    weights: Floats

    @classmethod
    def of(cls, state: State) -> Self:
        examples, phrases = wanted_in_pictures(state)
        directions = np.stack([unpack(vector.picture) for vector in phrases])
        if examples:
            anchor = shares(examples) @ np.stack([unpack(vector.picture) for vector in examples])
        else:
            anchor = shares(phrases) @ directions
            if state.picture_gist:
                anchor += state.gist_share * (unpack(state.picture_gist) - anchor)
        unused = MAX_VECTORS - len(phrases)
        return cls(anchor, np.pad(directions, ((0, unused), (0, 0))), np.pad(shares(phrases), (0, unused)))


class Cells(NamedTuple):
    """Patch maps, a row for each picture. A picture's cells are `coordinates @ basis`."""

    basis: NDArray[np.int8]
    coordinates: Floats

    @classmethod
    def of(cls, maps: Sequence[PatchMap]) -> Self:
        return cls(np.stack([m.basis for m in maps]), np.stack([m.coordinates * m.scales for m in maps]))


def relative(signals: Floats) -> Floats:
    """`(pictures, SIGNALS)`, scaled so that the best picture's sum to 1, however sure the default was."""
    return np.asarray(signals / max(signals.sum(axis=1).max(), 1e-30), np.float32)


class Reorderer:
    def __init__(self, folder: Path, manifest: Manifest, threads: int) -> None:
        self._session = open_session(folder / GRAPH, threads)
        self.reads_cells = manifest.role is Role.SESSION

    def run(self, asked: Asked, signals: Floats, cells: Cells | None) -> tuple[Floats, Floats]:
        """The pictures' scores, and the probe."""
        feed = asked._asdict() | {"signals": relative(signals)} | (cells._asdict() if cells else {})
        scores, probe = self._session.run(None, {name: value[None] for name, value in feed.items()})
        return scores[0], probe[0]
