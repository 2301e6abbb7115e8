"""How boxes teach the finder."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from forage.regions.boxes import ENDS, SIDE, STARTS, outer_cells, weigh_boxes
from forage_trainer.patches.bernoulli import BernoulliPatches, features_of
from forage_trainer.patches.cases import Case, stacked
from forage_trainer.patches.classes import memberships
from forage_trainer.patches.finder import Finder

# A box's share of the target goes with this power of its overlap with the true one.
_STRICTNESS = 8
_INSIDE_WEIGHT, _POINTING_WEIGHT = 4.0, 2.0


def fit_bernoulli(cases: Sequence[Case], labels: Sequence[str]) -> BernoulliPatches:
    shown, everywhere = [], []
    for case in cases:
        features, shares = features_of(case.cells), torch.from_numpy(case.inside).flatten()
        shown.append(shares @ features / shares.sum())
        everywhere.append(features.mean(0))
    classes = memberships([case.mention for case in cases], labels) if labels else torch.ones(len(cases), 1)
    return BernoulliPatches(torch.stack(shown), classes, torch.stack(everywhere).mean(0))


def box_loss(finder: Finder, cases: Sequence[Case], phrases: Tensor, classes: Tensor) -> Tensor:
    maps = stacked([np.concatenate([case.matches, case.looks]) for case in cases], phrases)
    cells = torch.stack([case.cells for case in cases]).to(phrases)
    untrained = [weigh_boxes(case.matches[0], case.backdrop) for case in cases]
    found = finder.learnt(phrases, classes, cells, maps, stacked(untrained, maps))

    boxes, shares = (
        stacked([case.box for case in cases], maps),
        stacked([case.inside for case in cases], maps),
    )
    choice = functional.cross_entropy(found.log_odds, _targets(boxes))
    coverage = functional.binary_cross_entropy_with_logits(found.inside, shares)
    pointing = -(found.spot.flatten(1).softmax(1) * shares.flatten(1)).sum(1).clamp(min=1e-30).log().mean()
    outer = torch.from_numpy(outer_cells(boxes.cpu().numpy())).to(boxes.device)
    moved = SIDE * found.shifts.gather(2, outer[..., None])[..., 0]
    refinement = functional.l1_loss(moved, SIDE * boxes - outer - boxes.new_tensor([0, 0, 1, 1]))
    return choice + _INSIDE_WEIGHT * coverage + _POINTING_WEIGHT * pointing + refinement


def _targets(boxes: Tensor) -> Tensor:
    """For each true box, a distribution over the grid's. Rows and columns overlap apart, which is quick."""
    starts, ends = torch.from_numpy(STARTS).to(boxes), torch.from_numpy(ENDS).to(boxes)
    x0, y0, x1, y1 = boxes.T[..., None]
    across, down = ((ends.minimum(b) - starts.maximum(a)).clamp(min=0) for a, b in ((x0, x1), (y0, y1)))
    shared = (down[:, :, None] * across[:, None]).flatten(1)
    overlaps = shared / ((x1 - x0) * (y1 - y0) + (ends - starts).outer(ends - starts).flatten() - shared)
    strict = torch.pow((overlaps / overlaps.amax(1, keepdim=True)).clamp(min=0.01), _STRICTNESS)
    return strict / strict.sum(1, keepdim=True)
