"""The Semantic Hilbert Space (Jaiswal's thesis, 6.1.3): a phrase rotates a picture in complex space.

ONNX has no complex numbers, so a complex vector is its real half followed by its imaginary half.
"""

from collections.abc import Collection

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d

# Of the complex space, which the convolution reads as a square.
_SIDE = 16
_DIMENSIONS = _SIDE**2
_HIDDEN, _FILTERS, _DROPOUT = 512, 64, 0.3


def _layers(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, _HIDDEN), nn.GELU(), nn.Dropout(_DROPOUT), nn.Linear(_HIDDEN, outputs)
    )


def rotated(vectors: Tensor, angles: Tensor) -> Tensor:
    """Eq. 6.4: each complex coordinate times e^(i angle)."""
    real, imaginary = vectors.chunk(2, dim=-1)
    cos, sin = angles.cos(), angles.sin()
    return torch.cat([real * cos - imaginary * sin, real * sin + imaginary * cos], dim=-1)


class ComplexConvolution(nn.Module):
    """(x + iy)(A + iB) = (xA - yB) + i(xB + yA), as in Trabelsi and others' "Deep Complex Networks"."""

    def __init__(self, channels: int, filters: int) -> None:
        super().__init__()
        self.real, self.imaginary = (nn.Conv2d(channels, filters, 3, 2, 1, bias=False) for _ in range(2))

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        return torch.cat([self.real(x) - self.imaginary(y), self.imaginary(x) + self.real(y)], dim=1)


class Guidance(nn.Module):
    """f_l, the visual guided feedback: a convolution over the rotated picture and over picture + i text."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.picture, self.phrase = nn.Linear(width, _DIMENSIONS), nn.Linear(width, _DIMENSIONS)
        self.convolution = ComplexConvolution(2, _FILTERS)
        self.layers = _layers(2 * _FILTERS * 2 * 2, width)

    def forward(self, joint: Tensor, picture: Tensor, phrase: Tensor) -> Tensor:
        real, imaginary = joint.chunk(2, dim=-1)
        x = torch.cat([real, self.picture(picture)], dim=-1).reshape(-1, 2, _SIDE, _SIDE)
        y = torch.cat([imaginary, self.phrase(phrase)], dim=-1).reshape(-1, 2, _SIDE, _SIDE)
        guided: Tensor = self.layers(max_pool2d(self.convolution(x, y).relu(), 4).flatten(1))
        return guided


class Rotation(nn.Module):
    def __init__(self, width: int, without: Collection[str]) -> None:
        super().__init__()
        self.angles, self.lift = _layers(width, _DIMENSIONS), nn.Linear(width, 2 * _DIMENSIONS)
        self.in_real_space = nn.Linear(3 * _DIMENSIONS, 2 * _DIMENSIONS) if "rotation" in without else None
        self.mapping = None if "mapping" in without else _layers(2 * _DIMENSIONS, width)
        self.guidance = None if "guidance" in without else Guidance(width)
        self.alpha, self.beta = nn.Parameter(torch.zeros(())), nn.Parameter(torch.zeros(()))

    def forward(self, pictures: Tensor, phrases: Tensor, conjugate: bool = False) -> Tensor:
        """g of eq. 6.5, for rows of unit vectors. The conjugate (eq. 6.9) leads back from a target."""
        composed, scale = torch.zeros_like(pictures), pictures.shape[-1] ** 0.5
        pictures, phrases = scale * pictures, scale * phrases
        angles = -self.angles(phrases) if conjugate else self.angles(phrases)
        if self.in_real_space:
            joint = self.in_real_space(torch.cat([self.lift(pictures), angles], dim=-1))
        else:
            joint = rotated(self.lift(pictures), angles)
        if self.mapping:
            composed = composed + self.alpha * self.mapping(joint)
        if self.guidance:
            composed = composed + self.beta * self.guidance(joint, pictures, phrases)
        return composed
