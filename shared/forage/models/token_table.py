"""A model's token embeddings, kept outside its graph: of a table of 256,000 rows, few are ever read."""

import mmap
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from forage.vectors import Floats

_FILE = "tokens.f16"
_KEPT_BYTES = 32_000_000


class TokenTable:
    def __init__(self, folder: Path, width: int) -> None:
        with (folder / _FILE).open("rb") as file:
            self._pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._pages.madvise(mmap.MADV_RANDOM)
        self._rows = np.frombuffer(self._pages, "<f2").reshape(-1, width)

    @staticmethod
    def write(folder: Path, rows: Floats) -> None:
        rows.astype("<f2").tofile(folder / _FILE)

    def look_up(self, ids: ArrayLike) -> Floats:
        rows: Floats = self._rows[np.asarray(ids)].astype(np.float32)
        # The kernel maps each row's neighbours too, until the whole table would count as this process's.
        if len(self._pages) > _KEPT_BYTES:
            self._pages.madvise(mmap.MADV_DONTNEED)
        return rows
