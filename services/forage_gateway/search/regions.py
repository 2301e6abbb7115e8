"""The direction of a region of a stored picture, from its patch map and without the encoder."""

import numpy as np

from forage.patch_map import PatchMap
from forage.v1.common_pb2 import Box
from forage.vectors import Floats, unit


def direction_of(box: Box, patches: PatchMap) -> Floats:
    """The mean of the cells, each by how much of it lies in the box."""
    edges = np.linspace(0, 1, patches.side + 1)
    rows, columns = np.diff(edges.clip(box.y0, box.y1)), np.diff(edges.clip(box.x0, box.x1))
    return unit((np.outer(rows, columns).ravel() @ patches.coordinates * patches.scales) @ patches.basis)
