"""Turns a score into a probability."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from forage.vectors import Floats


@dataclass(frozen=True)
class Logistic:
    """The odds are even at the score `even`, and their logarithm grows by `slope` for each unit above."""

    even: float
    slope: float

    def __call__(self, scores: ArrayLike) -> Floats:
        # The form with tanh cannot overflow.
        return np.asarray(0.5 + 0.5 * np.tanh(self.slope / 2 * (np.asarray(scores) - self.even)), np.float32)
