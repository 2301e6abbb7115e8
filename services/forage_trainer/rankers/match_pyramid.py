"""Pang et al., "Text Matching as Image Recognition": convolutions over the matrix, with dynamic pooling."""

import math

import torch
from torch import Tensor, nn

from forage_trainer.rankers.interaction import WordNetwork, Words

_MAPS = 8
_ROWS, _COLUMNS = 4, 6


class MatchPyramid(WordNetwork):
    def __init__(self, words: Words) -> None:
        super().__init__(words, learns_vectors=False)
        self.patterns = nn.Sequential(nn.Conv2d(1, _MAPS, 3, padding=1), nn.ReLU())
        self.pyramid = nn.Sequential(
            nn.Conv2d(_MAPS, 2 * _MAPS, 3, padding=1),
            nn.ReLU(),
            nn.MaxPool2d((1, _COLUMNS // 2)),
            nn.Flatten(),
            nn.Linear(2 * _MAPS * _ROWS * 2, 64),
            nn.ReLU(),
            nn.Linear(64, 1),
        )

    def learnt(self, query: Tensor, passage: Tensor) -> Tensor:
        maps = self.patterns(self.matrix(query, passage)[:, None])
        pooled = pool_dynamically(pool_dynamically(maps, passage, _COLUMNS).mT, query, _ROWS).mT
        scores: Tensor = self.pyramid(pooled)
        return scores[:, 0]


def pool_dynamically(maps: Tensor, ids: Tensor, cells: int) -> Tensor:
    """Max-pool the last axis into cells that share out each text's own length, and not its padding."""
    width = math.ceil(ids.shape[1] / cells)
    lengths = (ids > 0).sum(dim=1, keepdim=True)
    stretched = torch.arange(cells * width, device=ids.device) * lengths // (cells * width)
    spread = maps.gather(3, stretched[:, None, None, :].expand(-1, maps.shape[1], maps.shape[2], -1))
    return torch.unflatten(spread, 3, (cells, width)).amax(dim=4)
