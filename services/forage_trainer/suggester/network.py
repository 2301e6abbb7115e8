"""The actor and the critic. Each reads the words of a need and of its actions, and the default's figures."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from forage.trained.suggester import BUCKETS

_WIDTH, _RANK, _MEASUREMENTS, _HIDDEN = 16, 16, 16, 32
_DEFAULTS_FIGURES = 3
_DROPOUT = 0.2
REWARDS = -1, 0, 1


class Words(nn.Embedding):
    """Unit vectors that all start close to one direction, so a word that was never met says nothing."""

    def __init__(self, width: int) -> None:
        super().__init__(BUCKETS, width)
        nn.init.zeros_(self.weight)
        self.common = nn.Parameter(functional.normalize(torch.randn(width), dim=0))

    def forward(self, input: Tensor) -> Tensor:
        # Now and then a word is read as unknown, or the rare ones would be learnt by heart.
        known = functional.dropout(torch.ones_like(input, dtype=torch.float32), _DROPOUT, self.training) > 0
        return functional.normalize(self.common + known[..., None] * super().forward(input), dim=-1)


class Actor(nn.Module):
    """How far to move each action's score from the default's, as a logarithm. It starts at 0.

    A query is the tensor product of its words. Its projection on a global tensor of rank R,
    sum_r w_r e_r ⊗ … ⊗ e_r, is sum_r w_r prod_i <e_r|w_i>: R filters, and a product over the words.
    """

    def __init__(self) -> None:
        super().__init__()
        self.words, self.filters = Words(_WIDTH), nn.Linear(_WIDTH, _RANK, bias=False)
        self.alone, self.joined = nn.Linear(_RANK, 1, bias=False), nn.Linear(_RANK, 1, bias=False)
        self.trust = nn.Linear(_DEFAULTS_FIGURES, 1, bias=False)
        for head in (self.alone, self.joined, self.trust):
            nn.init.zeros_(head.weight)

    def forward(self, state: Tensor, actions: Tensor, default: Tensor) -> Tensor:
        asked, added = self._pooled(state), self._pooled(actions)
        shifts: Tensor = self.alone(added) + self.joined(asked[:, None] * added) + self.trust(default)
        return shifts[..., 0]

    def _pooled(self, words: Tensor) -> Tensor:
        """Each factor is shifted to lie about 1, or a long query's product would vanish."""
        factors = torch.log1p(0.9 * self.filters(self.words(words)).tanh())
        present = (words > 0)[..., None]
        return ((factors * present).sum(dim=-2) / present.sum(dim=-2).clamp(min=1).sqrt()).exp()


class Critic(nn.Module):
    """The logits of the rewards -1, 0 and 1, from measurements of rho = sum_i beta_i |w_i><w_i|.

    rho is never built: tr(|v><v| rho) = sum_i beta_i |<v|w_i>|².
    """

    def __init__(self) -> None:
        super().__init__()
        self.words, self.salience = Words(2 * _WIDTH), nn.Embedding(BUCKETS, 1)
        nn.init.zeros_(self.salience.weight)
        self.measurements = nn.Parameter(torch.randn(_MEASUREMENTS, 2 * _WIDTH))
        read = 2 * _MEASUREMENTS + 1 + _DEFAULTS_FIGURES + 1
        self.verdict = nn.Sequential(nn.Linear(read, _HIDDEN), nn.Tanh(), nn.Linear(_HIDDEN, len(REWARDS)))

    def forward(self, state: Tensor, actions: Tensor, default: Tensor) -> Tensor:
        asked, added = self.words(state)[:, None], self.words(actions)
        asked_shares, added_shares = self._shares(state)[:, None], self._shares(actions)
        axes = functional.normalize(self.measurements, dim=-1)
        of_state, of_action = asked_shares @ born(asked, axes), added_shares @ born(added, axes)
        # tr(rho_state rho_action), without which the two would never meet.
        overlap = added_shares @ born(added, asked) @ asked_shares.mT
        # A chance is about 1 / width for a vector at random.
        measured = _WIDTH * torch.cat([of_state.expand_as(of_action), of_action], dim=-1)[:, :, 0]
        length = (actions > 0).sum(dim=-1, keepdim=True)
        logits: Tensor = self.verdict(torch.cat([measured, overlap[:, :, 0], default / 3, length], dim=-1))
        return logits

    def _shares(self, words: Tensor) -> Tensor:
        odds: Tensor = self.salience(words).mT.exp() * (words > 0)[..., None, :]
        return odds / odds.sum(dim=-1, keepdim=True).clamp(min=1e-6)


class Seeker(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.actor, self.critic = Actor(), Critic()


def born(states: Tensor, axes: Tensor) -> Tensor:
    """|<axis|state>|² of each pair. A complex vector is its real parts and then its imaginary ones."""
    real, imaginary = axes.chunk(2, dim=-1)
    return (states @ axes.mT).square() + (states @ torch.cat([-imaginary, real], dim=-1).mT).square()
