"""The few directions in which some vectors vary most. A small network learns far faster on those."""

import torch
from torch import Tensor, nn

_WIDTH = 128


class Principal(nn.Module):
    axes: Tensor
    offset: Tensor
    width = _WIDTH

    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        variances, axes = (part[..., -_WIDTH:] for part in torch.linalg.eigh(sample.T.cov(correction=0)))
        # Halfway to whitening, for the faintest directions are mostly noise.
        spreads = variances.clamp(min=1e-2 * variances.mean() + 1e-9).sqrt()
        axes = axes / (spreads * spreads.mean()).sqrt()
        self.register_buffer("axes", axes)
        self.register_buffer("offset", sample.mean(0) @ axes)

    def forward(self, vectors: Tensor) -> Tensor:
        return vectors @ self.axes - self.offset

    def of_product(self, coordinates: Tensor, basis: Tensor) -> Tensor:
        """Of `coordinates @ basis`, at a fifth of the cost."""
        return coordinates @ (basis @ self.axes) - self.offset
