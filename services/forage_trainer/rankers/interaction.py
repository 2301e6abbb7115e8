"""What the rankers share: a table of word vectors, and the matrix of their cosines.

Ids are `(batch, length)`, with 0 for padding. A matrix is `(batch, query length, passage length)`.
"""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Adam, Optimizer, SparseAdam

# Layers with at most so many weights decide the score directly, and must move far in few steps.
_SMALL = 1000
_RATE, _TABLE_RATE = 1e-3, 5e-3


@dataclass(frozen=True)
class Words:
    """Where a ranker starts."""

    # `(rows, width)`, with entries of about 1.
    vectors: Tensor
    # `(rows,)`: inverse document frequency, as a share of the highest possible.
    idf: Tensor
    query_length: int
    passage_length: int


class Network(nn.Module):
    """Scores a batch of a reader's pairs."""

    # What the loss multiplies scores by. A score that ends in tanh could not otherwise be sure of anything.
    sharpness: float = 1
    # The axes of its inputs whose size may change.
    free_axes: ClassVar[tuple[int, ...]] = (0,)
    # Whether `frozen` is so slow that every epoch should show the same passages.
    slow_to_read: ClassVar[bool] = False

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        return self.learnt(*self.frozen(first, second))

    def frozen(self, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        """The part that learning does not change, and so is computed once for each pair."""
        return first, second

    def learnt(self, first: Tensor, second: Tensor, /) -> Tensor:
        raise NotImplementedError

    def optimisers(self) -> list[Optimizer]:
        raise NotImplementedError


class WordNetwork(Network):
    small_layers_rate: ClassVar[float] = 1e-2
    idf: Tensor

    def __init__(self, words: Words, *, learns_vectors: bool) -> None:
        super().__init__()
        self.vectors = table(words.vectors, learns=learns_vectors)
        self.register_buffer("idf", words.idf)

    def matrix(self, query: Tensor, passage: Tensor) -> Tensor:
        """It is 0 wherever either word is padding, whose vector is 0."""
        return cosines(self.vectors(query), self.vectors(passage))

    def optimisers(self) -> list[Optimizer]:
        tables = [m.weight for m in self.modules() if isinstance(m, nn.Embedding) and m.weight.requires_grad]
        layers = [p for p in self.parameters() if p.requires_grad and all(p is not t for t in tables)]
        rated = [
            {"params": p, "lr": self.small_layers_rate if p.numel() <= _SMALL else _RATE} for p in layers
        ]
        # A step touches only the rows of the words that it read.
        return [Adam(rated), *([SparseAdam(tables, _TABLE_RATE)] if tables else [])]


def table(rows: Tensor, *, learns: bool) -> nn.Embedding:
    return nn.Embedding(
        len(rows), rows.shape[1], padding_idx=0, sparse=True, _weight=rows.clone(), _freeze=not learns
    )


def cosines(query: Tensor, passage: Tensor) -> Tensor:
    return functional.normalize(query, dim=-1) @ functional.normalize(passage, dim=-1).mT


def exact_matches(query: Tensor, passage: Tensor) -> Tensor:
    return (query[:, :, None] == passage[:, None, :]) & (query[:, :, None] > 0)


def shares(logits: Tensor, ids: Tensor) -> Tensor:
    """A softmax over the words that are there."""
    return torch.softmax(logits.masked_fill(ids == 0, -1e4), dim=-1)
