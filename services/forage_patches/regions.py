"""From a query's cosines with a picture's cells to a heat map, boxes, points and probabilities."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from forage.vectors import Floats
from forage_patches.boxes import CENTRES, SIDE, BoxPosterior, cells_in
from forage_patches.chances import Logistic
from forage_patches.layout import Layout

# From the best blended cosine to the chance that the thing is there. Pictures lie far closer to each
# other than to any phrase, so a region of an example has a scale of its own.
PHRASE = Logistic(even=0.076, slope=80)
EXAMPLE = Logistic(even=0.71, slope=35)

# From a further box's peak of evidence, as a share of the highest, to the chance that it is another one.
_ANOTHER = Logistic(even=0.75, slope=15)
_MOST_REGIONS = 4
_MARGIN: Floats = np.array([-1 / SIDE, -1 / SIDE, 1 / SIDE, 1 / SIDE], np.float32)

# In standard deviations of the cosines.
_DETAIL, _BACKDROP = 0.64, -3.9


@dataclass(frozen=True)
class Region:
    # x0, y0, x1, y1 and x, y, as fractions of the picture.
    box: Floats
    point: tuple[float, float]
    probability: float


@dataclass(frozen=True)
class Sighting:
    # Best first; there is always one.
    regions: list[Region]
    # (SIDE, SIDE). It peaks at the best region's probability, so it stays dark for an absent thing.
    heat: Floats


def locate(cosines: Floats, layout: Layout, presence: Logistic = PHRASE) -> Sighting:
    """`cosines` is a square grid. `presence` is the scale of the kind of query that made it."""
    blended = (layout.blend @ _on_grid(cosines).ravel()).reshape(SIDE, SIDE)
    evidence = _evidence(blended, layout)
    strength = (np.maximum(evidence, 0) / max(evidence.max(), 1e-6)).astype(np.float32)

    regions: list[Region] = []
    taken = np.zeros((SIDE, SIDE), np.bool_)
    while len(regions) < _MOST_REGIONS and not taken.all():
        posterior = BoxPosterior(evidence, layout.backdrop, taken)
        box = posterior.best()
        inside = cells_in(box) > 0.2  # the smallest box, astride four cells, holds a quarter of each
        probability = float(presence(blended[inside].max()))
        if regions:
            another = float(_ANOTHER(strength[inside].max()))
            if another < 0.5:
                break
            probability = min(probability * another, regions[-1].probability)
        regions.append(Region(box, _point(posterior.coverage(), box), probability))
        # A thing's rim must not pass for another thing.
        taken |= cells_in(np.add(box, _MARGIN)) > 0.2
    return Sighting(regions, strength * regions[0].probability)


def _evidence(blended: Floats, layout: Layout) -> Floats:
    """Detail speaks for a cell, except as far as the query itself favours plain cells, as "the sky" does."""
    matches = _standardised(blended)
    plainness = max(0, -float((matches * _standardised(layout.detail)).mean()))
    return _standardised(matches + _DETAIL * (1 - plainness) * layout.detail + _BACKDROP * layout.backdrop)


def _point(coverage: Floats, box: Floats) -> tuple[float, float]:
    """The cell that most surely belongs to the thing; among equals, the nearest to the box's middle."""
    across, down = (CENTRES - (box[:2] + box[2:])[:, None] / 2) ** 2
    row, column = np.divmod(np.argmax((coverage - 0.01 * (down[:, None] + across)) * cells_in(box)), SIDE)
    x, y = np.clip(CENTRES[[column, row]], box[:2], box[2:])
    return float(x), float(y)


def _on_grid(cosines: Floats) -> Floats:
    """Models for larger pictures have more cells than the boxes' grid."""
    if len(cosines) == SIDE:
        return cosines
    return np.asarray(Image.fromarray(cosines).resize((SIDE, SIDE), Image.Resampling.BOX))


def _standardised(cells: Floats) -> Floats:
    # The floor keeps the rounding errors of an even map from passing for evidence.
    return np.asarray((cells - cells.mean()) / max(cells.std(), 1e-3), np.float32)
