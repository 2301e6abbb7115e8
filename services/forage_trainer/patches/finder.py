"""The network that finds a phrase's box: a correction to the log-odds that the default gives every box."""

from collections.abc import Collection
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from forage.regions.boxes import ENDS, RUNS, SIDE, STARTS
from forage_trainer.patches.bernoulli import BernoulliPatches
from forage_trainer.patches.context import PHRASE_WIDTH, WIDTH, Context, grid, places, silent
from forage_trainer.patches.principal import Principal

# Four of matches, five of looks, the Bernoulli model's, and x and y.
_MAPS = 12
# In cells. Less than a half, so that the smallest box keeps an inside.
_LONGEST_SHIFT = 0.45
_SIZES = 8


class Finding(NamedTuple):
    # Of each of the grid's boxes, and what moves their edges, as `BoxPosterior` takes them.
    log_odds: Tensor
    shifts: Tensor
    # Each cell's log-odds of being inside the box, and of being the one to point at.
    inside: Tensor
    spot: Tensor


class Finder(nn.Module):
    runs: Tensor
    sizes: Tensor

    def __init__(
        self, cells: Principal, phrases: Principal, bernoulli: BernoulliPatches, without: Collection[str]
    ) -> None:
        super().__init__()
        self.cells, self.phrases, self.bernoulli = cells, phrases, bernoulli
        self.bernoulli_weight = float("bernoulli" not in without)
        self.longest_shift = _LONGEST_SHIFT / SIDE * ("refinement" not in without)
        self.context = None if "context" in without else Context(cells.width)
        said = bernoulli.classes + (phrases.width if self.context else 0)
        self.read = nn.Sequential(nn.Dropout(0.1), nn.Linear(said, PHRASE_WIDTH), nn.GELU())
        self.from_maps = nn.Linear(_MAPS, WIDTH)
        # Sixteen maps for the boxes' log-odds, four of shifts, and two of where the thing is.
        self.head = silent(nn.Conv2d(WIDTH, 22, 1))
        self.priors = silent(nn.Linear(PHRASE_WIDTH + (WIDTH if self.context else 0), 1 + _SIZES**2))
        self.register_buffer("runs", _ways_to_read_a_run())
        self.register_buffer("sizes", _size_bands())

    def forward(
        self,
        phrases: Tensor,
        classes: Tensor,
        matches: Tensor,
        untrained: Tensor,
        coordinates: Tensor,
        basis: Tensor,
        looks: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Some phrases and one picture."""
        cells = self.cells.of_product(coordinates, basis)[None]
        maps = torch.cat([matches, looks.expand(phrases.shape[0], -1, -1, -1)], 1)
        found = self.learnt(phrases, classes, cells, maps, untrained)
        return found.log_odds, found.shifts, found.spot

    def learnt(
        self, phrases: Tensor, classes: Tensor, cells: Tensor, maps: Tensor, untrained: Tensor
    ) -> Finding:
        evidence = maps[:, :1]
        bernoulli = self.bernoulli_weight * grid(self.bernoulli(cells, classes)[..., None])
        maps = torch.cat([maps, bernoulli, places(maps).expand(maps.shape[0], -1, -1, -1)], 1)
        hidden = grid(self.from_maps(maps.flatten(2).mT))
        if self.context:
            phrase = self.read(torch.cat([self.phrases(phrases), classes], 1))
            hidden, gist = self.context(hidden, cells, phrase, evidence)
            phrase = torch.cat([phrase, gist], 1)
        else:
            phrase = self.read(classes)

        terms, shifts, where = self.head(functional.relu(hidden)).split([16, 4, 2], 1)
        trust, sizes = self.priors(phrase).split([1, _SIZES**2], 1)
        terms = terms.reshape(-1, 4, 4, SIDE, SIDE).transpose(2, 3).reshape(-1, 4 * SIDE, 4 * SIDE)
        gain = self.runs @ terms @ self.runs.T + self.sizes @ sizes.reshape(-1, _SIZES, _SIZES) @ self.sizes.T
        inside, spot = (where + evidence - 1).unbind(1)
        shifts = self.longest_shift * _along_the_edges(shifts, inside).tanh()
        return Finding((1 + trust) * untrained + gain.flatten(1), shifts, inside, spot)


def _along_the_edges(shifts: Tensor, inside: Tensor) -> Tensor:
    """Each column's or row's mean shift, over the stretch where the thing is."""
    weights = inside.detach().sigmoid()[:, None] ** 2 + 1e-6
    rows, columns = weights.sum(3, keepdim=True), weights.sum(2, keepdim=True)
    across = (shifts[:, :2] * rows).sum(2) / rows.sum(2)
    down = (shifts[:, 2:] * columns).sum(3) / columns.sum(3)
    return torch.stack([across[:, 0], down[:, 0], across[:, 1], down[:, 1]], 1)


def _ways_to_read_a_run() -> Tensor:
    """Its sum, its mean, its first cell and its last. A box is two runs, so it has 16 such readings."""
    runs = torch.from_numpy(RUNS)
    first, last = (
        functional.one_hot((torch.from_numpy(at) * SIDE).round().long() - past, SIDE)
        for at, past in ((STARTS, 0), (ENDS, 1))
    )
    return torch.cat([runs / 3, 2 * runs / runs.sum(1, keepdim=True), first, last], 1)


def _size_bands() -> Tensor:
    """Each run's share in some overlapping bands of length."""
    place = torch.from_numpy(RUNS).sum(1, keepdim=True).log() / torch.tensor(SIDE).log() * (_SIZES - 1)
    return (1 - (place - torch.arange(_SIZES)).abs()).clamp(min=0)
