"""A picture's grid of patch vectors, kept small enough to store with it and to score in microseconds.

Cells of one picture resemble each other, so their unit vectors lie close to a few directions. Keeping
those directions and each cell's coordinates along them keeps the whole grid, which pooling would blur.
"""

import math
import struct
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from forage.errors import Code, ForageError
from forage.vectors import Floats, unit

_VERSION = 1
# Version, side, rank, width. Then the scales as float32, and the basis and the coordinates as int8.
_HEADER = struct.Struct("<4H")
_RANK = 32


@dataclass(frozen=True, slots=True)
class PatchMap:
    """The cells' unit vectors, row by row, are close to `(coordinates * scales) @ basis`."""

    side: int
    scales: Floats  # (rank,)
    basis: NDArray[np.int8]  # (rank, width)
    coordinates: NDArray[np.int8]  # (cells, rank)

    @classmethod
    def from_vectors(cls, patch_vectors: Floats) -> Self:
        """From one vector of any length for each cell of a square grid, row by row."""
        side = math.isqrt(len(patch_vectors))
        if side * side != len(patch_vectors):
            raise ValueError(f"{len(patch_vectors)} patch vectors do not make a square grid.")
        cells = unit(patch_vectors)
        # The singular vectors, by way of the Gram matrix: there are fewer cells than dimensions.
        leading = np.linalg.eigh(cells @ cells.T).eigenvectors[:, ::-1][:, :_RANK]
        basis, basis_steps = _quantised(leading.T @ cells)
        coordinates, coordinate_steps = _quantised(leading.T)
        return cls(side, basis_steps * coordinate_steps, basis, coordinates.T)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """A view of what `to_bytes` wrote; nothing is copied."""
        version, side, rank, width = _HEADER.unpack_from(data)
        if version != _VERSION:
            raise ForageError(
                Code.UNSUPPORTED_FORMAT,
                f"A patch map has format {version}, and this Forage reads {_VERSION}. Upgrade Forage.",
            )
        scales = np.frombuffer(data, "<f4", rank, _HEADER.size)
        rest = np.frombuffer(data, np.int8, offset=_HEADER.size + scales.nbytes)
        basis, coordinates = rest[: rank * width], rest[rank * width :]
        return cls(side, scales, basis.reshape(rank, width), coordinates.reshape(side * side, rank))

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(_VERSION, self.side, *self.basis.shape)
        return (
            header + self.scales.astype("<f4").tobytes() + self.basis.tobytes() + self.coordinates.tobytes()
        )

    def vectors(self) -> Floats:
        """The cells' vectors, row by row, as `(cells, width)`."""
        return np.asarray((self.coordinates * self.scales) @ self.basis.astype(np.float32))

    def similarities(self, queries: Floats) -> Floats:
        """The cosine of each of `(n, width)` unit vectors with each cell, as `(n, side, side)`."""
        along_basis = queries @ self.basis.astype(np.float32).T * self.scales
        return (along_basis @ self.coordinates.astype(np.float32).T).reshape(-1, self.side, self.side)


def _quantised(rows: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Each row as whole numbers of its own step, and the steps."""
    steps = np.maximum(np.abs(rows).max(axis=1), 1e-12) / 127
    return np.rint(rows / steps[:, None]).astype(np.int8), steps
