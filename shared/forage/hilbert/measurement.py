"""How a picture's patches answer a state vector or an example."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forage.patch_map import PatchMap
from forage.v1.common_pb2 import Box
from forage.vectors import Floats, unit

_TEMPERATURE = 0.01
_CELLS_A_SIDE = 7


def on_best_patches(similarities: Floats) -> Floats:
    """Eq. 6.13 of Jaiswal's thesis over the last axis: sum_m c_m sim_m, with c = softmax(sim / sigma).

    The thesis also divides by the number of patches, which is the same for every picture here.
    """
    attention = np.exp((similarities - similarities.max(axis=-1, keepdims=True)) / _TEMPERATURE)
    return np.asarray((attention * similarities).sum(axis=-1) / attention.sum(axis=-1), np.float32)


class Cells(NamedTuple):
    """Their vectors are `mixes @ basis`. The basis has fewer rows, so it is what meets other pictures."""

    mixes: Floats
    basis: Floats


def cells_in(patches: PatchMap, box: Box | None) -> Cells:
    """Up to 7 by 7 cells, spread evenly over the box or else the whole picture."""
    box = box or Box(x1=1, y1=1)
    steps = (np.arange(_CELLS_A_SIDE) + 0.5) / _CELLS_A_SIDE

    def places(low: float, high: float) -> np.ndarray:
        return np.unique(((low + (high - low) * steps) * patches.side).astype(int).clip(max=patches.side - 1))

    chosen = (places(box.y0, box.y1)[:, None] * patches.side + places(box.x0, box.x1)).ravel()
    return Cells(patches.coordinates[chosen] * patches.scales, patches.basis.astype(np.float32))


def direction_of_region(patches: PatchMap, box: Box) -> Floats:
    cells = cells_in(patches, box)
    return unit(cells.mixes.mean(axis=0) @ cells.basis)


def resemblance(cells: Cells, maps: Sequence[PatchMap]) -> Floats:
    """For each picture: each of an example's cells on its best cell there, averaged."""
    best = []
    for patches in maps:
        along_basis = cells.mixes @ (cells.basis @ patches.basis.astype(np.float32).T * patches.scales)
        best.append((along_basis @ patches.coordinates.astype(np.float32).T).max(axis=1))
    return np.asarray(np.mean(best, axis=1), np.float32)
