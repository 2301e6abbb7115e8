"""How a picture's patches answer a state vector or an example."""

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


def cells_in(patches: PatchMap, box: Box | None) -> Floats:
    """The vectors of up to 7 by 7 cells, spread evenly over the box or else the whole picture."""
    box = box or Box(x1=1, y1=1)
    steps = (np.arange(_CELLS_A_SIDE) + 0.5) / _CELLS_A_SIDE

    def places(low: float, high: float) -> np.ndarray:
        return np.unique(((low + (high - low) * steps) * patches.side).astype(int).clip(max=patches.side - 1))

    chosen = (places(box.y0, box.y1)[:, None] * patches.side + places(box.x0, box.x1)).ravel()
    cells: Floats = (patches.coordinates[chosen] * patches.scales) @ patches.basis.astype(np.float32)
    return cells


def direction_of_region(patches: PatchMap, box: Box) -> Floats:
    return unit(cells_in(patches, box).mean(axis=0))


def resemblance(cells: Floats, patches: PatchMap) -> float:
    """Each of an example's cells on its best cell of the picture, averaged."""
    return float(patches.similarities(cells).max(axis=(1, 2)).mean())
