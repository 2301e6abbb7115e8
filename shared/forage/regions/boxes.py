"""Weighs every box on the grid against a map of evidence, and picks the one most likely to fit.

There are only 11,025 such boxes, and a sum over all of them is two small matrix products.
"""

import numpy as np
from numpy.typing import NDArray

from forage.regions.chances import Logistic
from forage.vectors import Floats

SIDE = 14
CENTRES = (np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE

# The weights of a box's log-odds. See docs/patches.md for how they were chosen.
_CONTRAST = 18.3
_PER_CELL = -0.09
_PEAKS, _PEAK_SHARPNESS = 21.0, 1.5
_PER_BACKDROP_CELL = -0.5
_AREA, _LOG_AREA_SQUARED = -4.0, -0.21
_ELONGATION = -0.7
_OFF_CENTRE = -12.0
_BARRED = np.float32(-1000)
_NONE_TAKEN = np.zeros((SIDE, SIDE), np.bool_)
_NO_SHIFTS = np.zeros((4, SIDE), np.float32)

# The likeliest boxes, which hold nearly all of the probability, and those of them that may win.
_VOTERS, _RUNNERS = 200, 50
# From two boxes' overlap to how well one stands for the other.
_FITS = Logistic(even=0.5, slope=12)

# A box is a run of rows and a run of columns. Each row of `RUNS` marks the cells of one run.
STARTS, ENDS = np.array(np.triu_indices(SIDE + 1, 1), np.float32) / SIDE
RUNS = ((STARTS[:, None] < CENTRES) & (ENDS[:, None] > CENTRES)).astype(np.float32)
BOXES = np.stack([*np.meshgrid(STARTS, STARTS), *np.meshgrid(ENDS, ENDS)], axis=-1).reshape(-1, 4)


def overlaps(first: Floats, second: Floats) -> Floats:
    """Intersection over union of each of `(n, 4)` boxes with each of `(m, 4)`."""
    ax0, ay0, ax1, ay1 = first.T[:, :, None]
    bx0, by0, bx1, by1 = second.T
    width = np.maximum(np.minimum(ax1, bx1) - np.maximum(ax0, bx0), 0)
    shared = width * np.maximum(np.minimum(ay1, by1) - np.maximum(ay0, by0), 0)
    return np.asarray(shared / ((ax1 - ax0) * (ay1 - ay0) + (bx1 - bx0) * (by1 - by0) - shared))


def cells_in(box: Floats) -> Floats:
    """The share of each cell that lies in the box."""
    edges = np.linspace(0, SIDE, SIDE + 1, dtype=np.float32)
    x0, y0, x1, y1 = box * SIDE
    return np.outer(np.diff(edges.clip(y0, y1)), np.diff(edges.clip(x0, x1)))


def outer_cells(boxes: Floats) -> NDArray[np.int64]:
    """The first column and row and the last, of the grid's box that is nearest to each."""
    return np.asarray((np.rint(boxes * SIDE) - (0, 0, 1, 1)).clip(0, SIDE - 1), np.int64)


def weigh_boxes(evidence: Floats, backdrop: Floats, taken: NDArray[np.bool_] = _NONE_TAKEN) -> Floats:
    """The log-odds of each of `BOXES`, for a map of mean 0 and variance 1.

    No box may hold a `taken` cell, so one must be free.
    """
    peaks = np.exp(_PEAK_SHARPNESS * evidence) * ~taken
    cell_terms = _PEAKS * peaks / peaks.sum() + _PER_BACKDROP_CELL * backdrop + _BARRED * taken
    return np.asarray(_PRIOR + _EVIDENCE_WEIGHT * _sums(evidence) + _sums(cell_terms))


class BoxPosterior:
    """How likely each box is to be the one sought."""

    def __init__(self, log_odds: Floats, shifts: Floats = _NO_SHIFTS) -> None:
        """`shifts` moves a box's x0, y0, x1 and y1, each by the column or row that it borders."""
        self._shifts = shifts
        # The floor keeps clear of subnormal numbers, which are slow.
        odds = np.exp(np.maximum(log_odds - log_odds.max(), -60))
        self._chances: Floats = odds / odds.sum()

    def best(self) -> Floats:
        """The box with the best chance of overlapping the true one by half, as x0, y0, x1, y1.

        It beats the likeliest box, which is often one of many near equals of different sizes.
        """
        likely = np.argpartition(-self._chances, _VOTERS)[:_VOTERS]
        likely = likely[np.argsort(-self._chances[likely])]
        boxes = BOXES[likely] + self._shifts[range(4), outer_cells(BOXES[likely])]
        chances = self._chances[likely]
        votes = chances * _FITS(overlaps(boxes[:_RUNNERS], boxes))
        backing = votes[votes.sum(axis=1).argmax()]
        # The mean of the boxes that back the winner has edges finer than the grid.
        return np.asarray((backing @ boxes / backing.sum()).clip(0, 1))

    def coverage(self) -> Floats:
        """For each cell, the chance that the box holds it."""
        return np.asarray(RUNS.T @ self._chances.reshape(len(RUNS), -1) @ RUNS)


def _sums(cells: Floats) -> Floats:
    return np.ravel(RUNS @ cells @ RUNS.T)


def _prior(boxes: Floats) -> Floats:
    """Offsets the head start that a large box has in holding peaks, and leans to compact, central ones."""
    sizes, centres = boxes[:, 2:] - boxes[:, :2], (boxes[:, 2:] + boxes[:, :2]) / 2
    log_area = np.log(sizes.prod(axis=1))
    return np.asarray(
        _AREA * log_area
        + _LOG_AREA_SQUARED * log_area**2
        + _ELONGATION * np.log(sizes[:, 0] / sizes[:, 1]) ** 2
        + _OFF_CENTRE * ((centres - 0.5) ** 2).sum(axis=1)
    )


def _evidence_weight(boxes: Floats) -> Floats:
    """The first term turns a box's sum of evidence into the correlation of the box with the map."""
    area = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    # A little over 1, so that the whole picture stays a candidate.
    return np.asarray(_CONTRAST / SIDE**2 / np.sqrt(area * (1.02 - area)) + _PER_CELL)


_PRIOR = _prior(BOXES)
_EVIDENCE_WEIGHT = _evidence_weight(BOXES)
