"""Vectors, and their form in messages."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def pack(vector: Floats | None) -> bytes:
    return b"" if vector is None else vector.astype("<f4", copy=False).tobytes()


def unpack(data: bytes) -> Floats:
    """A read-only view. It has size 0 where a message holds no vector."""
    return np.frombuffer(data, "<f4")


def unit(vectors: Floats) -> Floats:
    """Scale along the last axis to length 1. A zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)
