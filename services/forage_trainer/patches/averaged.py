"""Learns with one copy of a network, and answers with the running average of its weights.

That steadies the held-out loss and gains what a falling learning rate would, with no end to know beforehand.
"""

from copy import deepcopy
from typing import Generic, TypeVar

import torch
from torch import nn
from torch.optim import Optimizer

Network = TypeVar("Network", bound=nn.Module)

# The average spans this share of the steps so far.
_SPAN = 0.1


class Averaged(nn.Module, Generic[Network]):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.learner, self.average = network, deepcopy(network)

    @property
    def current(self) -> Network:
        return self.learner if self.training else self.average

    def following(self, optimiser: Optimizer) -> Optimizer:
        """`optimiser` is an Adam, of the learner's weights."""

        @torch.no_grad()
        def follow(*_: object) -> None:
            steps = float(next(iter(optimiser.state.values()))["step"])
            for mean, weight in zip(self.average.parameters(), self.learner.parameters(), strict=True):
                mean.lerp_(weight, 1 / (1 + _SPAN * steps))

        optimiser.register_step_post_hook(follow)
        return optimiser
