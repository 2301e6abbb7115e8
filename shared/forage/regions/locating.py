"""From a query's cosines with a picture's cells to a heat map, boxes, points and probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image

from forage.patch_map import PatchMap
from forage.regions.boxes import CENTRES, SIDE, BoxPosterior, cells_in, weigh_boxes
from forage.regions.chances import Logistic
from forage.regions.layout import Layout
from forage.vectors import Floats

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
    # The thing's class, if a trained model knows one.
    label: str = ""


@dataclass(frozen=True)
class Evidence:
    """What one query makes of one picture. Each map is (SIDE, SIDE)."""

    cosines: Floats
    blended: Floats
    # With the layout's say. It has mean 0 and variance 1.
    cells: Floats
    backdrop: Floats

    @classmethod
    def of(cls, cosines: Floats, layout: Layout) -> Self:
        """Detail speaks for a cell, except as far as the query favours plain cells, as "the sky" does."""
        cosines = on_grid(cosines)
        blended = (layout.blend @ cosines.ravel()).reshape(SIDE, SIDE)
        matches = standardised(blended)
        plainness = max(0, -float((matches * standardised(layout.detail)).mean()))
        cells = matches + _DETAIL * (1 - plainness) * layout.detail + _BACKDROP * layout.backdrop
        return cls(cosines, blended, standardised(cells), layout.backdrop)


@dataclass(frozen=True)
class Guess:
    box: Floats
    point: tuple[float, float]
    # For each cell, the chance that the box holds it.
    coverage: Floats

    @classmethod
    def of(cls, posterior: BoxPosterior) -> Self:
        box, coverage = posterior.best(), posterior.coverage()
        return cls(box, _point(coverage, box), coverage)


def sight(
    queries: Floats, patch_map: PatchMap, layout: Layout, presence: Logistic = PHRASE
) -> list[Sighting]:
    return [locate(evidence, presence) for evidence in weighed(queries, patch_map, layout)]


def weighed(queries: Floats, patch_map: PatchMap, layout: Layout) -> list[Evidence]:
    return [Evidence.of(cosines, layout) for cosines in patch_map.similarities(queries)]


def locate(evidence: Evidence, presence: Logistic = PHRASE, learnt: Guess | None = None) -> Sighting:
    """`presence` is the scale of the kind of query. A `learnt` guess takes the first region's place."""
    strength = _share_of_peak(evidence.cells)
    regions: list[Region] = []
    taken = np.zeros((SIDE, SIDE), np.bool_)

    def next_guess() -> Guess:
        return Guess.of(BoxPosterior(weigh_boxes(evidence.cells, evidence.backdrop, taken)))

    guess = learnt or next_guess()
    while True:
        shares = cells_in(guess.box)
        inside = shares > 0.2 * shares.max()
        probability = float(presence(evidence.blended[inside].max()))
        if regions:
            another = float(_ANOTHER(strength[inside].max()))
            if another < 0.5:
                break
            probability = min(probability * another, regions[-1].probability)
        regions.append(Region(guess.box, guess.point, probability))
        # A thing's rim must not pass for another thing.
        taken |= cells_in(np.add(guess.box, _MARGIN)) > 0.2
        if len(regions) == _MOST_REGIONS or strength[~taken].max(initial=0) < _ANOTHER.even:
            break
        guess = next_guess()

    if not learnt:
        return Sighting(regions, strength * regions[0].probability)
    further = (strength * cells_in(region.box) * region.probability for region in regions[1:])
    first = _share_of_peak(learnt.coverage) * regions[0].probability
    return Sighting(regions, np.max([first, *further], axis=0))


def _point(coverage: Floats, box: Floats) -> tuple[float, float]:
    """The cell that most surely belongs to the thing; among equals, the nearest to the box's middle."""
    across, down = (CENTRES - (box[:2] + box[2:])[:, None] / 2) ** 2
    row, column = np.divmod(np.argmax((coverage - 0.01 * (down[:, None] + across)) * cells_in(box)), SIDE)
    x, y = np.clip(CENTRES[[column, row]], box[:2], box[2:])
    return float(x), float(y)


def _share_of_peak(cells: Floats) -> Floats:
    return np.asarray(np.maximum(cells, 0) / max(cells.max(), 1e-6), np.float32)


def on_grid(cells: Floats) -> Floats:
    """Models for larger pictures have more cells than the boxes' grid."""
    if len(cells) == SIDE:
        return cells
    return np.asarray(Image.fromarray(cells).resize((SIDE, SIDE), Image.Resampling.BOX))


def standardised(cells: Floats) -> Floats:
    # The floor keeps the rounding errors of an even map from passing for evidence.
    return np.asarray((cells - cells.mean()) / max(cells.std(), 1e-3), np.float32)
