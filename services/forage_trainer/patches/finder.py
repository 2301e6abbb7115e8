"""The network that finds a phrase's box: a correction to the log-odds that the default gives every box."""

from collections.abc import Collection

import torch
from torch import Tensor, nn
from torch.nn import functional

from forage.regions.boxes import CENTRES, ENDS, RUNS, SIDE, STARTS
from forage_trainer.patches.bernoulli import BernoulliPatches
from forage_trainer.patches.principal import Principal

_WIDTH, _PHRASE_WIDTH = 32, 128
# Four of matches, five of looks, the Bernoulli map, two of likeness to neighbours, and x and y.
_MAPS = 14
# In cells. Less than a half, so that the smallest box keeps an inside.
_LONGEST_SHIFT = 0.45
_SIZES = 8


class Finder(nn.Module):
    centres: Tensor
    runs: Tensor
    sizes: Tensor

    def __init__(
        self, cells: Principal, phrases: Principal, bernoulli: BernoulliPatches, without: Collection[str]
    ) -> None:
        super().__init__()
        self.cells, self.phrases, self.bernoulli, self.without = cells, phrases, bernoulli, without
        self.read = nn.Sequential(
            nn.Dropout(0.1), nn.Linear(phrases.width + bernoulli.classes, _PHRASE_WIDTH), nn.GELU()
        )
        self.from_cells = nn.Sequential(nn.Dropout(0.1), nn.Linear(cells.width, _WIDTH))
        self.from_maps = nn.Linear(_MAPS, _WIDTH)
        self.gate = nn.Linear(_PHRASE_WIDTH, 2 * _WIDTH)
        self.survey = nn.ModuleList(_Block(dilation) for dilation in (1, 2))
        self.seed = nn.Conv2d(_WIDTH, 1, 1)
        self.from_seed = nn.Conv2d(5 + _WIDTH, _WIDTH, 1)
        self.outline = nn.ModuleList(_Block(dilation) for dilation in (3, 1))
        # Sixteen maps for the boxes' log-odds, four of shifts, and one of surety.
        self.head = _silent(nn.Conv2d(_WIDTH, 21, 1))
        self.priors = _silent(nn.Linear(_PHRASE_WIDTH + _WIDTH, 1 + _SIZES**2))
        self.register_buffer("centres", torch.from_numpy(CENTRES), persistent=False)
        self.register_buffer("runs", _ways_to_read_a_run(), persistent=False)
        self.register_buffer("sizes", _size_bands(), persistent=False)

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
        cells = self.cells.of_product(coordinates, basis).expand(phrases.shape[0], -1, -1)
        maps = torch.cat([matches, looks.expand(phrases.shape[0], -1, -1, -1)], 1)
        log_odds, shifts, inside = self.learnt(phrases, classes, cells, maps, untrained)
        return log_odds, shifts, inside.sigmoid()

    def learnt(
        self, phrases: Tensor, classes: Tensor, cells: Tensor, maps: Tensor, untrained: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The boxes' log-odds, the shifts of their edges, and each cell's log-odds of being inside."""
        maps = self._with_own_maps(maps, cells, alike := _centred(cells), classes)
        hidden = self.from_maps(maps.flatten(2).mT)
        if "context" in self.without:
            phrase = self.read(functional.pad(classes, (self.phrases.width, 0)))
            hidden, gist = _grid(hidden), torch.zeros_like(hidden[:, :1])
        else:
            phrase = self.read(torch.cat([self.phrases(phrases), classes], 1))
            scale, offset = self.gate(phrase)[:, None].chunk(2, 2)
            hidden = _grid(self.from_cells(cells) * scale + offset + hidden)
            for block in self.survey:
                hidden = block(hidden, phrase)
            seed = (2 * maps[:, :1] + self.seed(hidden)).flatten(2).softmax(2)
            gist = seed @ hidden.flatten(2).mT
            hidden = hidden + self.from_seed(self._beside_the_seed(seed, gist, alike))
            for block in self.outline:
                hidden = block(hidden, phrase)

        terms, shifts, inside = self.head(functional.relu(hidden)).split([16, 4, 1], 1)
        trust, sizes = self.priors(torch.cat([phrase, gist[:, 0]], 1)).split([1, _SIZES**2], 1)
        terms = terms.reshape(-1, 4, 4, SIDE, SIDE).transpose(2, 3).reshape(-1, 4 * SIDE, 4 * SIDE)
        gain = self.runs @ terms @ self.runs.T + self.sizes @ sizes.reshape(-1, _SIZES, _SIZES) @ self.sizes.T
        log_odds = (1 + trust) * untrained + gain.flatten(1)
        inside = (inside + maps[:, :1] - 1)[:, 0]
        return log_odds, _along_the_edges(shifts, inside) * ("refinement" not in self.without), inside

    def _with_own_maps(self, maps: Tensor, cells: Tensor, alike: Tensor, classes: Tensor) -> Tensor:
        bernoulli = _grid(self.bernoulli(cells, classes)[..., None]) * ("bernoulli" not in self.without)
        x = (4 * self.centres - 2).expand_as(bernoulli)
        return torch.cat([maps, bernoulli, *_likeness_to_neighbours(alike), x, x.mT], 1)

    def _beside_the_seed(self, seed: Tensor, gist: Tensor, alike: Tensor) -> Tensor:
        """How like each cell is to the likeliest part of the thing, and where it lies from there."""
        likeness = _grid(alike @ functional.normalize(seed @ alike, dim=2).mT)
        weights = seed.reshape(-1, 1, SIDE, SIDE)
        x = self.centres.expand_as(weights)
        offsets = [4 * (axis - (weights * axis).sum((2, 3), keepdim=True)) for axis in (x, x.mT)]
        everywhere = gist.reshape(-1, _WIDTH, 1, 1).expand(-1, -1, SIDE, SIDE)
        return torch.cat([3 * likeness, *offsets, *(offset.abs() for offset in offsets), everywhere], 1)


class _Block(nn.Module):
    """A convolution whose channels the phrase scales and shifts."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.convolve = nn.Conv2d(_WIDTH, _WIDTH, 3, padding=dilation, dilation=dilation)
        self.gate = _silent(nn.Linear(_PHRASE_WIDTH, 2 * _WIDTH))

    def forward(self, hidden: Tensor, phrase: Tensor) -> Tensor:
        scale, offset = self.gate(phrase)[..., None, None].chunk(2, 1)
        return hidden + torch.addcmul(offset, self.convolve(functional.relu(hidden)), 1 + scale)


def _silent(layer):
    for weight in layer.parameters():
        nn.init.zeros_(weight)
    return layer


def _centred(cells: Tensor) -> Tensor:
    return functional.normalize(cells - cells.mean(1, keepdim=True), dim=2)


def _grid(cells: Tensor) -> Tensor:
    return cells.reshape(-1, SIDE, SIDE, cells.shape[2]).permute(0, 3, 1, 2)


def _likeness_to_neighbours(alike: Tensor) -> list[Tensor]:
    """To the cell on the left, and to the one above. It dips along outlines."""
    grid = alike.reshape(-1, 1, SIDE, SIDE, alike.shape[2])
    across = (grid[:, :, :, 1:] * grid[:, :, :, :-1]).sum(4) - 0.5
    down = (grid[:, :, 1:] * grid[:, :, :-1]).sum(4) - 0.5
    return [3 * functional.pad(across, (1, 0)), 3 * functional.pad(down, (0, 0, 1, 0))]


def _along_the_edges(shifts: Tensor, inside: Tensor) -> Tensor:
    """Each column's or row's mean shift, over the stretch where the thing is."""
    weights = inside.detach().sigmoid()[:, None] ** 2 + 1e-6
    rows, columns = weights.sum(3, keepdim=True), weights.sum(2, keepdim=True)
    across = (shifts[:, :2] * rows).sum(2) / rows.sum(2)
    down = (shifts[:, 2:] * columns).sum(3) / columns.sum(3)
    edges = torch.stack([across[:, 0], down[:, 0], across[:, 1], down[:, 1]], 1)
    return _LONGEST_SHIFT / SIDE * edges.tanh()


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
