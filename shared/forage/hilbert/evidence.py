"""How much a picture speaks for a phrase, as the log of P(picture | phrase) / P(picture).

The constants were fitted by conditional logistic regression on held-out Flickr30k Entities phrases.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from forage.hilbert.measurement import on_best_patches
from forage.patch_map import PatchMap
from forage.vectors import Floats, unit

# For each unit of cosine with the whole picture, and again with its best patches.
_SHARPNESS = 30
# So that a handful of pictures is not taken for the whole world.
_IMAGINED_PICTURES = 10
_NEIGHBOUR_TEMPERATURE, _NEIGHBOUR_WEIGHT, _IMAGINED_WISHES = 0.1, 0.55, 2
_PHRASE_SHARPNESS = 4
# For a phrase without a vector: most phrases do not describe a given picture.
UNKNOWN = -0.6


def fit(phrases: Floats, picture: Floats, patches: PatchMap) -> Floats:
    cells = patches.similarities(phrases).reshape(len(phrases), patches.side**2)
    return np.asarray(_SHARPNESS * (phrases @ picture + on_best_patches(cells)), np.float32)


def habits(fits: Floats) -> Floats:
    """ln E[exp fit] of each phrase, from (pictures, phrases). "A photo" fits all, so it says little."""
    level = fits.mean()
    total = np.exp(fits - level).sum(axis=0) + _IMAGINED_PICTURES
    return np.asarray(level + np.log(total / (len(fits) + _IMAGINED_PICTURES)), np.float32)


def rough_fit(phrases: Floats, pictures: Floats, mean_picture: Floats) -> Floats:
    """Stands in for `fit` less `habits`, where there are no patches or too many phrases."""
    return np.asarray(2 * _SHARPNESS * (phrases @ (pictures - mean_picture).T), np.float32)


def chances(weights: Floats, evidence: Floats) -> Floats:
    """P(phrase | picture) as (phrases, pictures). As much weight again is left for other phrases."""
    odds = weights[:, None] * np.exp(evidence)
    return np.asarray(odds / (odds.sum(axis=0) + weights.sum() * np.exp(UNKNOWN)), np.float32)


def from_neighbours(similarities: Floats, wanted: Sequence[NDArray[np.intp]]) -> Floats:
    """Whether the pictures that each phrase was asked for resemble this one more than others do."""
    nearness = np.exp((similarities - similarities.max()) / _NEIGHBOUR_TEMPERATURE)
    nearness /= nearness.mean()
    near = np.array([nearness[pictures].sum() for pictures in wanted])
    times = np.array([len(pictures) for pictures in wanted])
    ratio = (near + _IMAGINED_WISHES) / (times + _IMAGINED_WISHES)
    return np.asarray(_NEIGHBOUR_WEIGHT * np.log(ratio), np.float32)


def from_phrase(phrases: Floats, phrase: Floats, background: Floats) -> Floats:
    """The picture model's phrases all lie close, so what they share is taken out first."""
    direction = unit(phrase - background)
    lengths = np.sqrt(np.maximum(1 - 2 * (phrases @ background) + background @ background, 1e-6))
    return np.asarray(
        _PHRASE_SHARPNESS * (phrases @ direction - background @ direction) / lengths, np.float32
    )
