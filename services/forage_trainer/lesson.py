"""What a role gives the pipeline: a network, cases to learn from, and a way to judge and export it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from numpy.random import Generator
from torch import Tensor, nn
from torch.optim import Optimizer

from forage.trained.store import SpaceName

Case = TypeVar("Case")


@dataclass(frozen=True)
class Verdict:
    """A figure on the held-out examples, of which more is better."""

    metric: str
    before: float
    after: float
    # For the manifest.
    facts: dict[str, Any]


class Lesson(Protocol[Case]):
    training: Sequence[Case]
    held_out: Sequence[Case]
    cases_a_step: int

    @property
    def network(self) -> nn.Module: ...

    @property
    def spaces(self) -> Sequence[SpaceName]:
        """Those whose vectors the network reads, which ties it to their encoders."""

    def optimisers(self) -> list[Optimizer]: ...

    def loss(self, cases: Sequence[Case], random: Generator) -> Tensor:
        """The mean over the cases."""

    def judge(self, rival: str | None) -> Verdict:
        """Set the network against the active model, whose id is `rival`."""

    def export(self, folder: Path) -> None:
        """Write all that serving needs."""
