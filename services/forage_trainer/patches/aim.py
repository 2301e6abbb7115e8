"""Turns a phrase towards the cells that the pictures chosen for it have in common. It needs no boxes."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from forage.regions.locating import PHRASE
from forage_trainer.patches.cases import Case, stacked
from forage_trainer.patches.context import silent
from forage_trainer.patches.principal import Principal

_WIDTH = 128
# The cost of turning a phrase by a radian, squared. A phrase that already finds its thing stays as it is.
_STIFFNESS = 3.0
# In cosines. Soft enough for several cells to compete for the phrase.
_SOFTNESS = 0.005
# The cosine above which two phrases are the same.
_SAME = 0.99
# Cosines that differ by hundredths decide, so the first steps must be small.
_PACE = 0.02


class Aim(nn.Module):
    def __init__(self, phrases: Principal, cells: Principal) -> None:
        super().__init__()
        self.cells = cells
        last = silent(nn.Linear(_WIDTH, cells.width, bias=False))
        self.turn = nn.Sequential(phrases, nn.Linear(phrases.width, _WIDTH), nn.ReLU(), last)

    def forward(self, phrases: Tensor) -> Tensor:
        directions = functional.normalize(self.cells.axes, dim=0)
        return functional.normalize(phrases + _PACE * self.turn(phrases) @ directions.T, dim=1)


def aim_loss(aim: Aim, cases: Sequence[Case], phrases: Tensor) -> Tensor:
    """Some cell of a phrase's own box or picture should match it, and no cell of the batch's other pictures.

    Nobody said that those lack the thing, so they count only as far as the default doubts that they show it.
    """
    bases = torch.from_numpy(np.stack([case.mention.picture.patch_map.basis for case in cases])).to(phrases)
    blended = torch.stack([case.blended for case in cases]).to(phrases)
    outside = stacked([case.inside for case in cases], phrases).flatten(1).clamp(min=1e-30).log()

    aimed = aim(phrases)
    # As (pictures, cells, phrases).
    cosines, untrained = (blended @ (bases @ queries.T) for queries in (aimed, phrases))
    own = cosines.diagonal(dim1=0, dim2=2).T
    shown = functional.softplus(-_log_odds((own * (own / _SOFTNESS + outside).softmax(1)).sum(1)))
    # A picture that was chosen for the same phrase is no counter-example either.
    doubt = (-_log_odds(untrained.amax(1))).sigmoid() * (phrases @ phrases.T < _SAME)
    absent = (functional.softplus(_log_odds(cosines.max(1).values)) * doubt).sum(0) / doubt.sum(0).clamp(
        min=1
    )
    return torch.mean(shown + absent + _STIFFNESS * (aimed - phrases).square().sum(1))


def _log_odds(cosines: Tensor) -> Tensor:
    return PHRASE.slope * (cosines - PHRASE.even)
