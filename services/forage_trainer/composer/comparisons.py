"""A few ways of comparing a listed picture with the example and the phrases. None is learnt by steps."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

COMPARISONS = 8
_PHRASE_SHARPNESS, _CROWD_SHARPNESS = 50, 20


class Pictures(NamedTuple):
    """The parts of a `Picture`, each with axes for the need and the picture in front."""

    vector: Tensor
    basis: Tensor
    coordinates: Tensor

    def cells(self) -> Tensor:
        return self.coordinates @ self.basis.float()


class Comparisons(nn.Module):
    mean: Tensor
    whitening: Tensor
    mean_cell: Tensor
    known: Tensor
    log_shares: Tensor

    def __init__(self, vectors: Tensor, mean_cell: Tensor, known: Tensor, counts: Tensor) -> None:
        """From a sample of the index's pictures, and the phrases of training with their counts."""
        super().__init__()
        sizes, directions = torch.linalg.eigh(vectors.T.cov())
        self.register_buffer("mean", vectors.mean(dim=0))
        # What tells a kettle from a shoe counts less, and what tells two kettles apart more.
        self.register_buffer("whitening", (directions / (sizes + sizes.mean() + 1e-9).sqrt()).contiguous())
        self.register_buffer("mean_cell", mean_cell)
        self.register_buffer("known", known)
        self.register_buffer("log_shares", (counts / counts.sum()).log())

    def forward(self, example: Pictures, phrase: Tensor, listed: Pictures) -> Tensor:
        """`(needs, pictures, COMPARISONS)`. `phrase` is the mean of a need's, as `(needs, 1, width)`."""
        own, theirs = example.vector - self.mean, listed.vector - self.mean
        alike, change = _cosines(theirs, own), phrase - self.known.mean(dim=0)
        columns = [
            alike,
            _cosines(theirs @ self.whitening, own @ self.whitening),
            _crowding(theirs, alike),
            theirs @ change.mT,
            normalize(theirs - own, dim=-1) @ change.mT,
            self._preferred(theirs, phrase),
        ]
        return torch.cat([*columns, self._cell_by_cell(example, listed)], dim=-1)

    def _preferred(self, pictures: Tensor, phrase: Tensor) -> Tensor:
        """The log-odds of the phrase against all those of training: is it red rather than pink?"""
        scaled = _PHRASE_SHARPNESS * pictures
        return scaled @ phrase.mT - (scaled @ self.known.T + self.log_shares).logsumexp(dim=-1, keepdim=True)

    def _cell_by_cell(self, example: Pictures, listed: Pictures) -> Tensor:
        """The mean cosine of cells in one place, and of each listed one with its best in the example."""
        own, theirs = (normalize(pictures.cells() - self.mean_cell, dim=-1) for pictures in (example, listed))
        best = (theirs.flatten(1, 2) @ own[:, 0].mT).amax(dim=-1).reshape(theirs.shape[:3])
        in_place = theirs.flatten(2) @ own.flatten(2).mT / own.shape[2]
        return torch.cat([in_place, best.mean(dim=-1, keepdim=True)], dim=-1)


def _cosines(rows: Tensor, others: Tensor) -> Tensor:
    return normalize(rows, dim=-1) @ normalize(others, dim=-1).mT


def _crowding(pictures: Tensor, alike: Tensor) -> Tensor:
    """A soft maximum of each picture's cosines with the rest. Being like the example is cheap in a crowd."""
    among = _cosines(pictures, pictures) - 2 * torch.eye(pictures.shape[1], device=pictures.device)
    return (_CROWD_SHARPNESS * torch.cat([among, alike], dim=-1)).logsumexp(dim=-1, keepdim=True)
