"""Guo et al., "A Deep Relevance Matching Model for Ad-hoc Retrieval": log-count histograms, an IDF gate."""

import torch
from torch import Tensor, nn

from forage_trainer.rankers.interaction import WordNetwork, Words, exact_matches, shares

_BINS = 30
# So that the gate's one weight, which starts at 1, has a wide reach.
_GATE_SCALE = 3


class Drmm(WordNetwork):
    sharpness = 10

    def __init__(self, words: Words) -> None:
        # No gradient passes through a histogram.
        super().__init__(words, learns_vectors=False)
        self.matching = nn.Sequential(nn.Linear(_BINS, 5), nn.Tanh(), nn.Linear(5, 1), nn.Tanh())
        self.gate = nn.Parameter(torch.ones(1))

    def frozen(self, query: Tensor, passage: Tensor) -> tuple[Tensor, Tensor]:
        return query, histograms(self.matrix(query, passage), exact_matches(query, passage), passage > 0)

    def learnt(self, query: Tensor, counts: Tensor) -> Tensor:
        by_word: Tensor = self.matching(counts.log1p())[..., 0]
        return (shares(_GATE_SCALE * self.gate * self.idf[query], query) * by_word).sum(dim=-1)


def histograms(matrix: Tensor, exact: Tensor, present: Tensor) -> Tensor:
    """For each query word, the passage's words by their cosine. The last bin is for exact matches alone."""
    bins = ((matrix + 1) / 2 * (_BINS - 1)).long().clamp(0, _BINS - 2).masked_fill(exact, _BINS - 1)
    ones = present[:, None, :].expand_as(matrix).float()
    return matrix.new_zeros((matrix.shape[0], matrix.shape[1], _BINS)).scatter_add(2, bins, ones)
