"""8-bit matrix products whose results do not depend on the batch."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forage.models.graph import Graph, ints
from forage.models.sessions import open_session
from forage.models.weights import Linear, Norm
from forage.vectors import Floats

Feed = Mapping[str, NDArray[Any]]


def write_quantised(
    path: Path, assemble: Callable[[Graph], None], feeds: Iterable[Feed], threads: int
) -> None:
    """Assemble a graph twice: in full precision, to watch it run on `feeds`, and then in 8 bits."""
    watched = _WatchedGraph()
    assemble(watched)
    with TemporaryDirectory(dir=path.parent) as scratch:
        watched.save(Path(scratch) / "watched.onnx")
        session = open_session(Path(scratch) / "watched.onnx", threads)
        runs = [session.run(watched.moments, feed) for feed in feeds]
    graph = _QuantisedGraph(np.mean(moments, axis=0) for moments in zip(*runs, strict=True))
    assemble(graph)
    graph.save(path)


def round_weights(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    steps = np.maximum(np.abs(weight).max(axis=0), 1e-12) / 64
    return np.rint(weight / steps).astype(np.int8), steps


class _WatchedGraph(Graph):
    def __init__(self) -> None:
        super().__init__()
        self.moments: list[str] = []

    def project(self, x: str, *layers: Linear, norm: Norm | None = None) -> list[str]:
        x = self.norm(x, norm) if norm else x
        powers = [self.op("ReduceMean", power, ints(0)) for power in (x, self.op("Mul", x, x))]
        self.moments.append(f"moments_{len(self.moments)}")
        self.output(self.moments[-1], self.op("Concat", *powers, axis=0))
        return super().project(x, *layers)


class _QuantisedGraph(Graph):
    def __init__(self, moments: Iterator[Floats]) -> None:
        super().__init__()
        self._moments = moments

    def project(self, x: str, *layers: Linear, norm: Norm | None = None) -> list[str]:
        mean, square = next(self._moments)
        size = np.sqrt(np.maximum(square - mean**2, 0) if norm else square)
        smooth = np.sqrt(np.maximum(size, 0.3 * np.median(size) + 1e-6))
        if norm:
            x = self.norm(x, Norm(norm.gain / smooth, (norm.bias - mean) / smooth, norm.epsilon))
        else:
            x, mean = self.op("Mul", x, 1 / smooth), np.zeros_like(mean)
        peak = self.op("Max", self.op("ReduceMax", self.op("Abs", x), ints(1)), np.float32(1e-9))
        step, zero = np.float32(1 / 127), np.uint8(128)
        x = self.op("QuantizeLinear", self.op("Div", x, peak), step, zero)
        results = []
        for layer in layers:
            levels, steps = round_weights(layer.weight * smooth[:, None])
            y = self.fused("MatMulIntegerToFloat", x, levels, step, steps, zero)
            results.append(self.op("Add", self.op("Mul", y, peak), layer.bias + mean @ layer.weight))
        return results
