"""Texts as density matrices of complex word states, after Jaiswal's thesis (3.1).

A word is a unit vector |w> = r e^(iφ). A text is the mixture ρ = Σ p_w |w><w|. Two neighbours are also
superposed, so that their phases interfere, and those states make a second mixture. A query and a passage
match by tr(ρσ) = Σ p_i q_j |<w_i|v_j>|², for which no width-by-width matrix is ever formed.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from forage_trainer.rankers.interaction import WordNetwork, Words, shares, table

# At 0, the phases would have no gradient.
_FIRST_PHASES = 0.1
_IDF_SCALE = 5


class Mixture(NamedTuple):
    # `(batch, length, 2 * width)`: unit vectors, the real parts and then the imaginary.
    states: Tensor
    # `(batch, length)`, summing to 1.
    chances: Tensor


def trace_of_product(rho: Mixture, sigma: Mixture) -> Tensor:
    real, imaginary = rho.states.chunk(2, dim=-1)
    turned = torch.cat([-imaginary, real], dim=-1)
    overlaps = (rho.states @ sigma.states.mT) ** 2 + (turned @ sigma.states.mT) ** 2
    return (rho.chances[:, None, :] @ overlaps @ sigma.chances[:, :, None])[:, 0, 0]


class ComplexMatcher(WordNetwork):
    sharpness = 10

    def __init__(self, words: Words) -> None:
        super().__init__(words, learns_vectors=True)
        self.phases = table(_FIRST_PHASES * torch.randn_like(words.vectors), learns=True)
        # Every word starts equally likely. Its chance then grows with its own weight and with its rarity.
        self.weights = table(torch.zeros(len(words.vectors), 1), learns=True)
        self.rarity = nn.Parameter(torch.zeros(1))
        self.levels = nn.Parameter(torch.ones(2))

    def learnt(self, query: Tensor, passage: Tensor) -> Tensor:
        pairs = zip(self._mixtures(query), self._mixtures(passage), strict=True)
        return torch.stack([_cosine(rho, sigma) for rho, sigma in pairs], dim=1) @ self.levels

    def _mixtures(self, ids: Tensor) -> list[Mixture]:
        amplitudes, phases = functional.normalize(self.vectors(ids), dim=-1), self.phases(ids)
        words = torch.cat([amplitudes * phases.cos(), amplitudes * phases.sin()], dim=-1)
        chances = shares(self.weights(ids)[..., 0] + _IDF_SCALE * self.rarity * self.idf[ids], ids)
        neighbours = functional.normalize(words[:, :-1] + words[:, 1:], dim=-1)
        together = functional.normalize(chances[:, :-1] + chances[:, 1:], p=1, dim=-1)
        return [Mixture(words, chances), Mixture(neighbours, together)]


def _cosine(rho: Mixture, sigma: Mixture) -> Tensor:
    """tr(ρσ) / √(tr ρ² tr σ²), or a short passage would win for its purity alone."""
    purities = trace_of_product(rho, rho) * trace_of_product(sigma, sigma)
    return trace_of_product(rho, sigma) / purities.clamp(min=1e-12).sqrt()
