"""A trained composer or session model as it is served. Both reorder the default's best pictures."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from forage.hilbert.state import MAX_VECTORS, shares, wanted_in_pictures
from forage.models.sessions import open_session
from forage.patch_map import PatchMap
from forage.trained.request import Role
from forage.trained.store import Manifest
from forage.v1.common_pb2 import State
from forage.vectors import Floats, unpack

ROLES = (Role.COMPOSER, Role.SESSION)
GRAPH = "reorderer.onnx"
# How many of the best matches are reordered.
DEPTH = 32
# The default's signals, in the order in which a graph reads them.
SIGNALS = ("picture", "patches")
# A picture's cells are averaged into a grid of this many a side.
GRID = 7


def role_for(state: State) -> Role | None:
    """Neither has learnt from a lone phrase, a lone example, several examples, or a region."""
    examples, phrases = wanted_in_pictures(state)
    if examples:
        return Role.COMPOSER if phrases and len(examples) == 1 and not examples[0].region else None
    return Role.SESSION if len(phrases) > 1 else None


class Picture(NamedTuple):
    """Its cells are `coordinates @ basis`."""

    vector: Floats
    basis: NDArray[np.int8]
    coordinates: Floats

    @classmethod
    def of(cls, vector: Floats, patches: PatchMap) -> Self:
        return cls(vector, patches.basis, _averaging(patches.side) @ patches.coordinates * patches.scales)


@cache
def _averaging(side: int) -> Floats:
    members = np.arange(GRID)[:, None] == np.arange(side) * GRID // side
    along = members / members.sum(axis=1, keepdims=True).clip(min=1)
    return np.kron(along, along).astype(np.float32)


def feed_of(
    state: State, signals: Floats, pictures: Sequence[Picture], example: Picture | None
) -> dict[str, NDArray[Any]]:
    """A graph's inputs for one need. `signals` has a row of `SIGNALS` for each picture."""
    phrases = wanted_in_pictures(state)[1]
    directions, weights = np.stack([unpack(phrase.picture) for phrase in phrases]), shares(phrases)
    unused = MAX_VECTORS - len(phrases)
    feed: dict[str, NDArray[Any]] = {
        "phrases": np.pad(directions, ((0, unused), (0, 0))),
        "weights": np.pad(weights, (0, unused)),
        # The best picture's sum to 1, however sure the default was.
        "signals": signals / max(signals.sum(axis=1).max(), 1e-30),
        **dict(zip(Picture._fields, map(np.stack, zip(*pictures, strict=True)), strict=True)),
    }
    if example:
        return feed | {f"example_{name}": part for name, part in example._asdict().items()}
    gist = weights @ directions
    if state.picture_gist:
        gist += state.gist_share * (unpack(state.picture_gist) - gist)
    return feed | {"gist": gist}


class Reorderer:
    def __init__(self, folder: Path, manifest: Manifest, threads: int) -> None:
        self._session = open_session(folder / GRAPH, threads)

    def scores(self, feed: dict[str, NDArray[Any]]) -> Floats:
        """Higher is better."""
        [[scores]] = self._session.run(None, {name: value[None] for name, value in feed.items()})
        return np.asarray(scores, np.float32)
