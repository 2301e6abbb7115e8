"""Halves a table of word vectors: Algorithms 1 and 2 of Jaiswal's thesis (3.1)."""

import numpy as np

from forage.vectors import Floats


def discriminate(vectors: Floats, threshold: float = 0.2) -> Floats:
    """Algorithm 1: take out the mean, and the fewest top components that hold `threshold` of the variance."""
    centred = vectors - vectors.mean(axis=0)
    components, shares = _principal_components(centred)
    common = components[: int(np.searchsorted(shares.cumsum(), threshold)) + 1]
    return np.asarray(centred - centred @ common.T @ common, np.float32)


def halve(vectors: Floats) -> Floats:
    """Algorithm 2: discriminate, keep the top half of the components, and discriminate again."""
    vectors = discriminate(vectors)
    components, _ = _principal_components(vectors)
    return discriminate(vectors @ components[: max(vectors.shape[1] // 2, 1)].T)


def _principal_components(centred: Floats) -> tuple[Floats, Floats]:
    """As rows, the strongest first, with each one's share of the variance."""
    variances, directions = np.linalg.eigh(centred.T @ centred)
    return directions.T[::-1], variances[::-1] / variances.sum()
