"""How readily a picture answers anything. A busy one is near every phrase, whatever the need."""

import torch
from torch import Tensor, nn

_SHARPNESS = 30
# So many of a vector's coordinates tell it from every other.
_SIGNATURE = 8


class Habit(nn.Module):
    """A soft maximum of a picture's cosines with phrases of training that were meant for other pictures."""

    phrases: Tensor
    meant_for: Tensor

    def __init__(self, phrases: Tensor, meant_for: Tensor) -> None:
        super().__init__()
        self.register_buffer("phrases", phrases)
        self.register_buffer("meant_for", meant_for[:, :_SIGNATURE].clone())

    def forward(self, pictures: Tensor, centred: Tensor) -> Tensor:
        # Or the pictures of training would all seem busier than new ones.
        own = (pictures[..., None, :_SIGNATURE] - self.meant_for).abs().amax(dim=-1) < 1e-4
        return (
            torch.logsumexp(_SHARPNESS * (centred @ self.phrases.T).masked_fill(own, -1), dim=-1) / _SHARPNESS
        )
