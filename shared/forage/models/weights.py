"""Published weights, read one tensor at a time."""

from dataclasses import dataclass
from typing import Any, Self

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16, which many models are saved in)
import numpy as np
from safetensors import SafetensorError, safe_open

from forage.models.source import Source
from forage.vectors import Floats


@dataclass(frozen=True)
class Linear:
    """`x @ weight + bias`."""

    weight: Floats
    bias: Floats

    def then(self, other: Self) -> "Linear":
        return Linear(self.weight @ other.weight, self.bias @ other.weight + other.bias)


@dataclass(frozen=True)
class Norm:
    """Layer normalisation."""

    gain: Floats
    bias: Floats
    epsilon: float


class Weights:
    def __init__(self, source: Source) -> None:
        self._source = source
        try:
            files: list[Any] = [safe_open(path, "numpy") for path in source.weight_files()]
        except SafetensorError as error:
            raise source.unsupported(f"its weights are damaged ({error})") from error
        # A BERT that was saved with a task's head has its own tensors under "bert.".
        self._homes = {key.removeprefix("bert."): (file, key) for file in files for key in file.keys()}  # noqa: SIM118

    def __getitem__(self, name: str) -> Floats:
        if name not in self._homes:
            raise self._source.unsupported(f"its weights lack {name}")
        file, key = self._homes[name]
        return np.asarray(file.get_tensor(key), np.float32)

    def linear(self, name: str) -> Linear:
        return Linear(self[f"{name}.weight"].T, self[f"{name}.bias"])

    def norm(self, name: str, epsilon: float) -> Norm:
        return Norm(self[f"{name}.weight"], self[f"{name}.bias"], epsilon)
