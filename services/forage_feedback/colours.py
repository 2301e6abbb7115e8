"""A picture's dominant colours, by k-means, under the names that people would give them."""

import colorsys
from bisect import bisect
from collections import defaultdict

import numpy as np
from PIL import Image

from forage.vectors import Floats

_SIDE, _CLUSTERS, _ROUNDS = 24, 5, 6
# Of the picture, where the middle counts for more than the rim.
_DOMINANT = 0.18
# Where each hue ends, in degrees.
_HUES = {
    14: "red",
    42: "orange",
    70: "yellow",
    170: "green",
    258: "blue",
    300: "purple",
    342: "pink",
    361: "red",
}


def dominant_colours(picture: Image.Image) -> list[str]:
    """The largest first."""
    small = picture.convert("RGB").resize((_SIDE, _SIDE), Image.Resampling.NEAREST)
    pixels = np.asarray(small, np.float32).reshape(-1, 3) / np.float32(255)
    bell = np.exp(-2 * np.linspace(-1, 1, _SIDE, dtype=np.float32) ** 2)
    shares: dict[str, float] = defaultdict(float)
    for centre, share in zip(*k_means(pixels, np.outer(bell, bell).ravel() / bell.sum() ** 2), strict=True):
        shares[name_of(*centre.tolist())] += share
    return sorted((name for name in shares if shares[name] >= _DOMINANT), key=lambda name: -shares[name])


def k_means(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The centres and their weights. It starts from points far apart, so the result is always the same."""
    centres = points[[len(points) // 2]]
    while len(centres) < _CLUSTERS:
        centres = np.vstack([centres, points[(_distances(points, centres).min(axis=1) * weights).argmax()]])
    for _ in range(_ROUNDS):
        members = np.eye(_CLUSTERS, dtype=np.float32)[_distances(points, centres).argmin(axis=1)].T * weights
        sizes = members.sum(axis=1)
        centres = members @ points / sizes.clip(min=1e-9)[:, None]
    return centres, sizes


def name_of(red: float, green: float, blue: float) -> str:
    """From levels of 0 to 1."""
    hue, saturation, value = colorsys.rgb_to_hsv(red, green, blue)
    if saturation < 0.15 or saturation * value < 0.09:
        return "black" if value < 0.25 else "white" if value > 0.85 else "grey"
    name = list(_HUES.values())[bisect(list(_HUES), 360 * hue)]
    if name in ("orange", "yellow") and saturation < 0.35 and value > 0.6:
        return "beige"
    if name == "orange" and value < 0.7:
        return "brown"
    return "pink" if name == "red" and saturation < 0.45 and value > 0.7 else name


def _distances(points: Floats, centres: Floats) -> Floats:
    """Squared."""
    return np.asarray((points**2).sum(axis=1)[:, None] - 2 * points @ centres.T + (centres**2).sum(axis=1))
