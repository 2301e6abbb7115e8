"""Folds a need's phrases into a fixed number of state vectors (Jaiswal's thesis, 6.2.1)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gumbel_softmax, normalize, one_hot

_HIDDEN, _DROPOUT = 192, 0.2
# Untrained, the policy picks the vector that is nearest to the phrase, as the default does.
_NEARNESS = 10
# What the GRU writes is small beside a phrase of length 1.
_WRITTEN = 0.1


class StateVectors(nn.Module):
    """Each is its phrases' mean plus what a GRU made of them: once for patches, once for whole pictures."""

    def __init__(self, width: int, count: int) -> None:
        super().__init__()
        self._count = count
        self.read = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(width, _HIDDEN))
        hidden = nn.Linear(2 * _HIDDEN, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, _HIDDEN), nn.ReLU()
        self.policy = nn.Sequential(*hidden, _silent(_HIDDEN, 1))
        self.gru = nn.GRUCell(_HIDDEN, _HIDDEN)
        self.write = nn.Sequential(nn.Dropout(_DROPOUT), _silent(_HIDDEN, 2 * width))

    def forward(self, phrases: Tensor, weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Both kinds of vectors, and their weights. The first phrases each take an empty one."""
        count, read = self._count, self.read(phrases * phrases.shape[-1] ** 0.5)
        held = weights[:, :count, None]
        sums = held * phrases[:, :count]
        memories = self._updated(read[:, :count], torch.zeros_like(read[:, :count]))
        for turn in range(count, phrases.shape[1]):
            phrase, weight = phrases[:, turn, None], weights[:, turn, None, None]
            heard = read[:, turn, None].expand_as(memories)
            nearness = _NEARNESS * normalize(sums, dim=-1) @ phrase.mT
            chosen = self._choice(self.policy(torch.cat([memories, heard], dim=-1)) + nearness) * (weight > 0)
            memories = memories + chosen * (self._updated(heard, memories) - memories)
            sums, held = sums + chosen * weight * phrase, held + chosen * weight
        means = normalize(sums, dim=-1)
        for_patches, for_pictures = (_WRITTEN * self.write(memories)).chunk(2, dim=-1)
        return means + for_patches, means + for_pictures, held[..., 0]

    def _choice(self, logits: Tensor) -> Tensor:
        """Eq. 6.12, one-hot. Training samples it, and passes the gradient through the softmax."""
        if self.training:
            return gumbel_softmax(logits, hard=True, dim=1)
        return one_hot(logits[..., 0].argmax(dim=1), self._count)[..., None].float()

    def _updated(self, heard: Tensor, memories: Tensor) -> Tensor:
        updated: Tensor = self.gru(heard.flatten(0, 1), memories.flatten(0, 1))
        return updated.reshape(heard.shape)


def _silent(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer
