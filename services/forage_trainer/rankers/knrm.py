"""Kernel pooling, on words and on n-grams.

Xiong et al., "End-to-End Neural Ad-hoc Ranking with Kernel Pooling"; Dai et al., "Convolutional Neural
Networks for Soft-Matching N-Grams in Ad-hoc Search"; and the latter as the MatchZoo toolkit builds it.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from forage_trainer.rankers.interaction import WordNetwork, Words, cosines

# Ten kernels for soft matches, and a narrow one for exact matches.
_MEANS = (*(tenths / 10 for tenths in range(-9, 10, 2)), 1.0)
_WIDTHS = (*[0.1] * 10, 0.001)
_GRAMS, _FILTERS = 3, 128
# A cosine that no kernel reaches.
_ABSENT = -3.0


def soft_counts(matrix: Tensor, present: Tensor) -> Tensor:
    """K_k(M_i) = Σ_j exp(-(M_ij - μ_k)² / 2σ_k²), as `(batch, query length, kernels)`."""
    means, widths = matrix.new_tensor(_MEANS)[:, None], matrix.new_tensor(_WIDTHS)[:, None]
    gaps = matrix.masked_fill(~present[:, None, :], _ABSENT)[:, :, None, :] - means
    # The floor keeps exp off its slow path, and is far below any count that matters.
    return (gaps * gaps).mul_(-0.5 / widths**2).clamp_(min=-40).exp_().sum(dim=-1)


class Knrm(WordNetwork):
    sharpness = 10

    def __init__(self, words: Words, matrices: int = 1) -> None:
        super().__init__(words, learns_vectors=True)
        self.ranking = nn.Linear(matrices * len(_MEANS), 1)
        nn.init.uniform_(self.ranking.weight, -0.01, 0.01)

    def learnt(self, query: Tensor, passage: Tensor) -> Tensor:
        counts = torch.cat([soft_counts(matrix, passage > 0) for matrix in self.matrices(query, passage)], -1)
        return self.rank(counts, (query > 0)[:, :, None])[:, 0]

    def matrices(self, query: Tensor, passage: Tensor) -> list[Tensor]:
        return [self.matrix(query, passage)]

    def rank(self, counts: Tensor, asked: Tensor) -> Tensor:
        """tanh(w · Σ_i log K(M_i) + b). The sum is scaled, or a long query would saturate tanh."""
        features = (counts.clamp(min=1e-10).log() * asked).sum(dim=1)
        return torch.tanh(self.ranking(0.1 * features / asked.sum(dim=1).clamp(min=1)))


class ConvKnrm(Knrm):
    small_layers_rate = 3e-3

    def __init__(self, words: Words) -> None:
        super().__init__(words, matrices=_GRAMS**2)
        width = words.vectors.shape[1]
        self.grams = nn.ModuleList(nn.Conv1d(width, _FILTERS, size) for size in range(1, _GRAMS + 1))

    def matrices(self, query: Tensor, passage: Tensor) -> list[Tensor]:
        """Every length of n-gram in the query meets every length in the passage."""
        asked, held = self._grams(query), self._grams(passage)
        return [cosines(one, other) for one in asked for other in held]

    def _grams(self, ids: Tensor) -> list[Tensor]:
        vectors = self.vectors(ids).mT
        return [gram(functional.pad(vectors, (0, n))).relu().mT for n, gram in enumerate(self.grams)]


class MatchZooConvKnrm(ConvKnrm):
    def rank(self, counts: Tensor, asked: Tensor) -> Tensor:
        """log(1 + K) does not punish a word that has no match, and the score is left unbounded."""
        scores: Tensor = self.ranking((counts.log1p() * asked).sum(dim=1))
        return scores
