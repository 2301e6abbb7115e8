"""What a picture's pixels say about where things are, whatever the phrase.

A vision transformer fills the tokens of an empty background with the meaning of what stands near, so that
on a shop photo "a handbag" often scores higher beside the bag than on it. Pixels tell the two apart.
"""

import io
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image

from forage.regions.boxes import SIDE
from forage.vectors import Floats

_PIXELS_PER_CELL = 4
# Neighbouring pixels that differ by less, out of 1, are plain: it allows for soft light and compression.
_PLAIN = 0.025
# How fast the share that a cell takes from another falls with the difference in their looks.
_UNLIKENESS = 25.0

_ROWS, _COLUMNS = np.divmod(np.arange(SIDE**2, dtype=np.float32), SIDE)
_LOG_NEARNESS = -((_ROWS[:, None] - _ROWS) ** 2 + (_COLUMNS[:, None] - _COLUMNS) ** 2) / 2


@dataclass(frozen=True)
class Layout:
    # (cells, cells), rows summing to 1: the share that each cell takes from those near it and like it.
    blend: Floats
    # (3, SIDE, SIDE), 0 to 1.
    colours: Floats
    # (SIDE, SIDE): the logarithm of each cell's edge strength.
    detail: Floats
    # (SIDE, SIDE), 0 to 1: how much of each cell is a plain ground that surrounds the things shown.
    backdrop: Floats

    @classmethod
    def of(cls, thumbnail: bytes) -> Self:
        with Image.open(io.BytesIO(thumbnail)) as image:
            small = image.convert("RGB").resize((SIDE * _PIXELS_PER_CELL,) * 2, Image.Resampling.BOX)
        channels = np.ascontiguousarray(np.asarray(small).transpose(2, 0, 1) / 255, np.float32)
        edges = _edges(channels)
        colours, detail = _by_cell(channels), np.log(_by_cell(edges) + 0.01)
        return cls(_blend(colours, detail), colours, detail, _backdrop(edges))


def _edges(channels: Floats) -> Floats:
    """Each pixel's largest step, in any channel, from the one above it or to its left."""
    down = np.diff(channels, axis=1, prepend=channels[:, :1])
    across = np.diff(channels, axis=2, prepend=channels[:, :, :1])
    return np.asarray(np.maximum(np.abs(down), np.abs(across)).max(axis=0))


def _blend(colours: Floats, detail: Floats) -> Floats:
    """A bilateral filter, guided by colour and texture."""
    brightness = colours.mean(axis=0)
    looks = np.stack([brightness, *(2 * (colours - brightness)), 0.15 * detail]).reshape(-1, SIDE**2)
    squares = (looks**2).sum(axis=0)
    distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * looks.T @ looks, 0))
    # The floor keeps clear of subnormal numbers, which are slow.
    shares = np.exp(np.maximum(_LOG_NEARNESS - _UNLIKENESS * distances, -30))
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def _backdrop(edges: Floats) -> Floats:
    """The pixels that can be reached from the border in a straight line without crossing an edge."""
    plain = edges < _PLAIN
    reached = np.zeros_like(plain)
    for turns in range(4):
        reached |= np.rot90(np.logical_and.accumulate(np.rot90(plain, turns)), -turns)
    cells = _by_cell(reached.astype(np.float32))
    border = np.concatenate([cells[0], cells[-1], cells[1:-1, 0], cells[1:-1, -1]])
    # A sky or a wall lines only a part of the border, and may be what the phrase names.
    return np.asarray(cells * border.mean() ** 4)


def _by_cell(pixels: Floats) -> Floats:
    shape = (*pixels.shape[:-2], SIDE, _PIXELS_PER_CELL, SIDE, _PIXELS_PER_CELL)
    return np.asarray(pixels.reshape(shape).mean(axis=(-3, -1)))
