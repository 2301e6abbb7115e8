"""Forage's addition to the thesis's model: each cell is read with its neighbours, as the phrase directs."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from forage.regions.boxes import CENTRES, SIDE

WIDTH, PHRASE_WIDTH = 32, 128


class Context(nn.Module):
    def __init__(self, cell_width: int) -> None:
        super().__init__()
        self.from_cells = nn.Sequential(nn.Dropout(0.1), nn.Linear(cell_width, WIDTH))
        self.gate = nn.Linear(PHRASE_WIDTH, 2 * WIDTH)
        self.from_outlines = nn.Conv2d(2, WIDTH, 1, bias=False)
        self.survey = nn.ModuleList(_Block(dilation) for dilation in (1, 2))
        self.seed = nn.Conv2d(WIDTH, 1, 1)
        self.from_seed, self.from_gist = nn.Conv2d(5, WIDTH, 1), nn.Linear(WIDTH, WIDTH)
        self.outline = nn.ModuleList(_Block(dilation) for dilation in (3, 1))

    def forward(
        self, hidden: Tensor, cells: Tensor, phrase: Tensor, evidence: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Every cell's new state, and that of the seed: the likeliest part of the thing.

        `cells` are of each phrase's picture, or of one picture for all.
        """
        alike = functional.normalize(cells - cells.mean(1, keepdim=True), dim=2)
        scale, offset = self.gate(phrase)[:, None].chunk(2, 2)
        hidden = grid(self.from_cells(cells) * scale + offset) + hidden + self.from_outlines(_outlines(alike))
        for block in self.survey:
            hidden = block(hidden, phrase)
        seed = (2 * evidence + self.seed(hidden)).flatten(2).softmax(2)
        gist = (seed @ hidden.flatten(2).mT)[:, 0]
        hidden = hidden + self.from_seed(_beside(seed, alike)) + self.from_gist(gist)[..., None, None]
        for block in self.outline:
            hidden = block(hidden, phrase)
        return hidden, gist


class _Block(nn.Module):
    """A convolution whose channels the phrase scales and shifts."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.convolve = nn.Conv2d(WIDTH, WIDTH, 3, padding=dilation, dilation=dilation)
        self.gate = silent(nn.Linear(PHRASE_WIDTH, 2 * WIDTH))

    def forward(self, hidden: Tensor, phrase: Tensor) -> Tensor:
        scale, offset = self.gate(phrase)[..., None, None].chunk(2, 1)
        return hidden + torch.addcmul(offset, self.convolve(functional.relu(hidden)), 1 + scale)


def silent(layer: nn.Module) -> nn.Module:
    """The layer, set to give zeros until it has learnt."""
    for weight in layer.parameters():
        nn.init.zeros_(weight)
    return layer


def grid(cells: Tensor) -> Tensor:
    """From `(n, SIDE * SIDE, width)` to `(n, width, SIDE, SIDE)`."""
    return cells.reshape(-1, SIDE, SIDE, cells.shape[2]).permute(0, 3, 1, 2)


def places(like: Tensor) -> Tensor:
    """Each cell's x and y, from -2 to 2, as `(1, 2, SIDE, SIDE)`."""
    x = torch.from_numpy(4 * CENTRES - 2).to(like).expand(SIDE, SIDE)
    return torch.stack([x, x.T])[None]


def _outlines(alike: Tensor) -> Tensor:
    """Each cell's likeness to the one on its left, and to the one above."""
    cells = alike.reshape(-1, SIDE, SIDE, alike.shape[2])
    across = (cells[:, :, 1:] * cells[:, :, :-1]).sum(3) - 0.5
    down = (cells[:, 1:] * cells[:, :-1]).sum(3) - 0.5
    return 3 * torch.stack([functional.pad(across, (1, 0)), functional.pad(down, (0, 0, 1, 0))], 1)


def _beside(seed: Tensor, alike: Tensor) -> Tensor:
    """How like each cell is to the seed, and where it lies from there."""
    likeness = grid(alike @ functional.normalize(seed @ alike, dim=2).mT)
    offsets = places(seed) - (seed.reshape(-1, 1, SIDE, SIDE) * places(seed)).sum((2, 3), keepdim=True)
    return torch.cat([3 * likeness, offsets, offsets.abs()], 1)
