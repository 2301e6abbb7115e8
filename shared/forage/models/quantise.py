"""8-bit matrix products that stay close to full precision and do not depend on the batch.

Each token is rounded on a scale of its own. A few channels are far larger than the rest and would use up
that scale, so the input is first made even, in ways that the weights undo exactly: centred, smoothed (Xiao
et al., "SmoothQuant") and rotated (Ashkboos et al., "QuaRot"). Calibration only finds each channel's mean
and spread. It sets no range, so an input unlike the calibration's is never clipped.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from forage.models.devices import Device
from forage.models.graph import Graph, ints
from forage.models.sessions import open_session
from forage.models.weights import Linear, Norm
from forage.vectors import Floats

Feed = Mapping[str, NDArray[Any]]

# Channels are mixed in groups of this many; the cost of mixing grows with it.
_ROTATED_TOGETHER = 64
# GELU never goes below this, so few of the 256 levels need be negative.
_GELU_FLOOR = -0.17
_GELU_ZERO = 16


def write_graph(
    path: Path, assemble: Callable[[Graph], None], feeds: Iterable[Feed], threads: int, device: Device
) -> None:
    """For a CPU, assemble it twice: in full precision, to watch it run on `feeds`, and then in 8 bits.

    CUDA has no kernel for the 8-bit product, so a GPU's graph keeps full precision and `feeds` is not read.
    """
    if device is Device.CPU:
        graph: Graph = _QuantisedGraph(iter(_watch(assemble, feeds, threads, path.parent)))
    else:
        graph = Graph()
    assemble(graph)
    graph.save(path)


def round_weights(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Each column as whole numbers of its own step, and the steps.

    Without VNNI, x86 adds the products of rows 2i and 2i + 1 in 16 bits, which saturates unless the two
    weights sum to at most 128 either way. Bounding those sums costs far less than the usual 7-bit weights.
    """
    pairs = np.add.reduceat(weight, np.arange(0, len(weight), 2))
    steps = np.maximum(np.abs(weight).max(axis=0), np.abs(pairs).max(axis=0)).clip(min=1e-12) / 127
    return np.rint(weight / steps).astype(np.int8), steps


def hadamard(size: int) -> Floats:
    """An orthogonal matrix that spreads each channel evenly over all. `size` is a power of two."""
    index = np.arange(size)
    return np.asarray((-1.0) ** np.bitwise_count(index[:, None] & index) / size**0.5, np.float32)


def _watch(
    assemble: Callable[[Graph], None], feeds: Iterable[Feed], threads: int, folder: Path
) -> list[Floats]:
    """For each projection, the mean and the mean square of its input's channels."""
    graph = _WatchedGraph()
    assemble(graph)
    with TemporaryDirectory(dir=folder) as scratch:
        graph.save(Path(scratch) / "watched.onnx")
        session = open_session(Path(scratch) / "watched.onnx", threads)
        runs = [session.run(graph.moments, feed) for feed in feeds]
    return [np.mean(moments, axis=0) for moments in zip(*runs, strict=True)]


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


class _Rounded(NamedTuple):
    """Rows that are close to `(levels - zero) * steps`, with a step for each row."""

    levels: str
    zero: np.uint8
    steps: str


class _QuantisedGraph(Graph):
    def __init__(self, moments: Iterator[Floats]) -> None:
        super().__init__()
        self._moments = moments

    def project(self, x: str, *layers: Linear, norm: Norm | None = None) -> list[str]:
        mean, square = next(self._moments)
        spread = np.sqrt(np.maximum(square - mean**2, 1e-12))
        # Half of a channel's excess moves to the weights. One that calibration found quiet may not stay so.
        smooth = np.sqrt(np.maximum(spread, 0.3 * np.median(spread)))
        if norm:
            x = self.norm(x, Norm(norm.gain / smooth, (norm.bias - mean) / smooth, norm.epsilon))
        else:
            x = self.op("Mul", self.op("Sub", x, mean), 1 / smooth)

        width = len(mean)
        group = math.gcd(width, _ROTATED_TOGETHER)
        rotation = hadamard(group)
        x = self.op("MatMul", self.op("Reshape", x, ints(-1, group)), rotation)
        x = self.op("Reshape", x, ints(-1, width))
        rows = self._round(x, sizes=self.op("Abs", x), least_peak=1e-9, zero=128)

        def undoing_that(layer: Linear) -> Linear:
            weight = rotation @ (layer.weight * smooth[:, None]).reshape(width // group, group, -1)
            return Linear(weight.reshape(width, -1), layer.bias + mean @ layer.weight)

        return [self._multiply(rows, undoing_that(layer), np.zeros_like(mean)) for layer in layers]

    def project_activations(self, x: str, layer: Linear) -> str:
        mean, _ = next(self._moments)
        least_peak = -_GELU_FLOOR * (255 - _GELU_ZERO) / _GELU_ZERO
        return self._multiply(self._round(x, sizes=x, least_peak=least_peak, zero=_GELU_ZERO), layer, mean)

    def _round(self, x: str, *, sizes: str, least_peak: float, zero: int) -> _Rounded:
        """Round each row so that the largest of its `sizes` is level 255."""
        peaks = self.op("Max", self.op("ReduceMax", sizes, ints(1)), np.float32(least_peak))
        steps = self.op("Mul", peaks, np.float32(1 / (255 - zero)))
        listed = self.op("Reshape", steps, ints(-1))
        zeros = self.op("Expand", np.uint8(zero), self.op("Shape", listed))
        return _Rounded(self.op("QuantizeLinear", x, listed, zeros, axis=0), np.uint8(zero), steps)

    def _multiply(self, rows: _Rounded, layer: Linear, mean_row: Floats) -> str:
        levels, steps = round_weights(layer.weight)
        # The bias takes back what the weights' rounding does to the mean row.
        bias = layer.bias + mean_row @ (layer.weight - levels * steps)
        product = self.fused("MatMulIntegerToFloat", rows.levels, levels, np.float32(1), steps, rows.zero)
        return self.op("Add", self.op("Mul", product, rows.steps), bias)
