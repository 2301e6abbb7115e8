"""Pictures to vectors, by a picture model's vision tower."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from forage.models.cache import Built
from forage.models.sessions import open_session
from forage.vectors import Floats, unit


def cut_into_patches(image: Image.Image, side: int, patch: int, resample: int) -> NDArray[np.uint8]:
    """An RGB picture squeezed to a square, as `(1, patches, bytes of a patch)`, row by row."""
    grid = side // patch
    pixels = np.asarray(image.resize((side, side), resample))[: grid * patch, : grid * patch]
    return pixels.reshape(grid, patch, grid, -1).swapaxes(1, 2).reshape(1, grid * grid, -1)


@dataclass(frozen=True)
class Seen:
    # Of unit length.
    vector: Floats
    # The tower's last layer, a row for each patch.
    hidden: Floats


class PictureModel:
    def __init__(self, built: Built, threads: int) -> None:
        self.side: int = built.facts["side"]
        self._facts = built.facts
        self._tower = open_session(built.folder / "picture.onnx", threads, built.device)
        self._patch_head = open_session(built.folder / "patches.onnx", threads, built.device)

    def encode(self, image: Image.Image) -> Seen:
        pixels = cut_into_patches(image, **self._facts)
        vectors, hidden = self._tower.run(["vectors", "hidden"], {"pixels": pixels})
        return Seen(unit(vectors[0]), hidden)

    def patch_vectors(self, seen: Seen) -> Floats:
        """What the pooling head makes of each patch alone: vectors in the picture space, not normalised."""
        vectors: Floats = self._patch_head.run(None, {"hidden": seen.hidden})[0]
        return vectors
