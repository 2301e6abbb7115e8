"""A trained ranker as it is served: its reader, and its network in ONNX."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from forage.models.sessions import open_session
from forage.reranking import DEPTH
from forage.trained.readers import PieceReader, Reader, WordReader, batch_of
from forage.trained.store import Manifest
from forage.vectors import Floats

GRAPH = "ranker.onnx"
# Few enough that passages of like length go together, and that their matrices stay in the cache.
_BATCH = 5


class Ranker:
    depth = DEPTH

    def __init__(self, folder: Path, weight: float, reads_openings: bool, threads: int) -> None:
        """`weight` is for `forage.reranking.blend`."""
        self.weight, self.reads_openings = weight, reads_openings
        self._reader: Reader = (
            WordReader.load(folder) if (folder / WordReader.FILE).exists() else PieceReader.load(folder)
        )
        self._session = open_session(folder / GRAPH, threads)

    @classmethod
    def load(cls, folder: Path, manifest: Manifest, threads: int) -> Self:
        return cls(folder, manifest.facts["weight"], manifest.plan.passage == "opening", threads)

    def score(self, query: str, passages: Sequence[str]) -> Floats:
        """Higher is better. A passage's score does not depend on the others."""
        pairs = self._reader.read(query, passages)
        scores = np.zeros(len(pairs), np.float32)
        by_length = sorted(range(len(pairs)), key=lambda n: len(pairs[n][0]))
        for start in range(0, len(pairs), _BATCH):
            chosen = by_length[start : start + _BATCH]
            feed = dict(zip(self._reader.inputs, batch_of([pairs[n] for n in chosen]), strict=True))
            [scores[chosen]] = self._session.run(None, feed)
        return scores
