"""A trained patch model as it is served: up to three small graphs around the training-free way."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image

from forage.models.sessions import open_session
from forage.patch_map import PatchMap
from forage.regions.boxes import SIDE, BoxPosterior, weigh_boxes
from forage.regions.layout import Layout
from forage.regions.locating import Evidence, Guess, Sighting, locate, on_grid, standardised, weighed
from forage.trained.store import Manifest
from forage.vectors import Floats

# Learnt from any examples, from labels, and from boxes.
AIM, CLASSES, BOXES = "aim.onnx", "classes.onnx", "boxes.onnx"
SURE = 0.5
_SPOT_WEIGHT = 0.1
# Tried along each side of a box.
_POINTS = 32


class PatchModel:
    def __init__(self, folder: Path, labels: Sequence[str]) -> None:
        self.folder, self.labels = folder, labels
        # The graphs are too small to gain from threads.
        self._aim = open_session(folder / AIM, 1)
        self._classes, self._boxes = (
            open_session(folder / name, 1, fuse=True) if (folder / name).exists() else None
            for name in (CLASSES, BOXES)
        )

    @classmethod
    def load(cls, folder: Path, manifest: Manifest, threads: int) -> Self:
        return cls(folder, manifest.facts["labels"])

    def classes(self, phrases: Floats) -> Floats:
        """Each phrase's chance of naming each class. With no labels, all things are of one class."""
        if not self._classes:
            return np.ones((len(phrases), 1), np.float32)
        return np.asarray(self._classes.run(None, {"phrases": phrases})[0])

    def seeking(self, phrases: Floats) -> Callable[[PatchMap, Layout], list[Sighting]]:
        """Reads the phrases once, for any number of pictures."""
        classes, [aimed] = self.classes(phrases), self._aim.run(None, {"phrases": phrases})
        labels = [self.labels[row.argmax()] if self.labels and row.max() >= SURE else "" for row in classes]

        def sight(patch_map: PatchMap, layout: Layout) -> list[Sighting]:
            guesses = self._guesses(phrases, classes, patch_map, layout)
            return [
                replace(locate(evidence, learnt=guess), label=label)
                for evidence, guess, label in zip(
                    weighed(aimed, patch_map, layout), guesses, labels, strict=True
                )
            ]

        return sight

    def _guesses(
        self, phrases: Floats, classes: Floats, patch_map: PatchMap, layout: Layout
    ) -> Sequence[Guess | None]:
        if not self._boxes:
            return [None] * len(phrases)
        feed = box_feed(phrases, classes, patch_map, layout)
        outputs = zip(*self._boxes.run(None, feed), strict=True)
        return [_guess(BoxPosterior(log_odds, shifts), spot) for log_odds, shifts, spot in outputs]


def _guess(posterior: BoxPosterior, spot: Floats) -> Guess:
    """The point may lie between the cells' centres, which small things need."""
    box, coverage = posterior.best(), posterior.coverage()
    surety = Image.fromarray(coverage + _SPOT_WEIGHT * spot)
    x0, y0, x1, y1 = (box * SIDE).tolist()
    within = np.asarray(surety.resize((_POINTS, _POINTS), Image.Resampling.BICUBIC, (x0, y0, x1, y1)))
    row, column = np.divmod(within.argmax(), _POINTS)
    x, y = box[:2] + (box[2:] - box[:2]) * (np.array([column, row]) + 0.5) / _POINTS
    return Guess(box, (float(x), float(y)), coverage)


# The box graph's inputs. Training makes them here too, so that the two cannot drift apart.


def box_feed(phrases: Floats, classes: Floats, patch_map: PatchMap, layout: Layout) -> dict[str, Floats]:
    found = weighed(phrases, patch_map, layout)
    return {
        "phrases": phrases,
        "classes": classes,
        "matches": np.stack([matches_of(evidence) for evidence in found]),
        "untrained": np.stack([weigh_boxes(evidence.cells, layout.backdrop) for evidence in found]),
        "coordinates": coordinates_of(patch_map),
        "basis": patch_map.basis.astype(np.float32),
        "looks": looks_of(layout),
    }


def matches_of(evidence: Evidence) -> Floats:
    """As `(4, SIDE, SIDE)`. The last keeps the cosines' own level, which says how clear a match is."""
    level = 20 * (evidence.blended - 0.05)
    return np.stack([evidence.cells, standardised(evidence.cosines), standardised(evidence.blended), level])


def looks_of(layout: Layout) -> Floats:
    """As `(5, SIDE, SIDE)`, each of about unit size."""
    return np.stack([*(4 * layout.colours - 2), layout.detail + 3, 2 * layout.backdrop])


def coordinates_of(patch_map: PatchMap) -> Floats:
    """Of each cell of the boxes' grid along the map's basis, as `(SIDE * SIDE, rank)`."""
    planes = (patch_map.coordinates * patch_map.scales).T.reshape(-1, patch_map.side, patch_map.side)
    return np.stack([on_grid(plane) for plane in planes], axis=-1).reshape(SIDE**2, -1)
