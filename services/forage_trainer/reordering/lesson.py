"""How both models are fed, judged and exported. Each brings its own network and loss."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from cachetools import LRUCache
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torch.optim import AdamW, Optimizer

from forage.errors import Code, ForageError
from forage.patch_map import PatchMap
from forage.trained.reorderer import DEPTH, GRAPH, Picture, feed_of
from forage.v1.retrieval_pb2 import Include
from forage.vectors import unpack
from forage_trainer.examples import FEWEST_NEEDS
from forage_trainer.export import export
from forage_trainer.frozen import stored
from forage_trainer.lesson import Verdict
from forage_trainer.reordering.judging import verdict
from forage_trainer.reordering.shortlists import Shortlist
from forage_trainer.workshop import Workshop

# The score of a place that pads a short list.
NEVER = -1e4
# Some 35 kB each.
_CACHED_PICTURES = 30_000
# So few numbers weigh whole signals. They have far to go, and cannot learn an example by heart.
_FEW, _THEIR_RATE = 64, 0.02
# An epoch of fewer steps takes longer ones, or it would end before anything had moved.
_SHORT_EPOCH = 25
# The inputs with a row for each listed picture.
_LISTING = ("signals", *Picture._fields)

Feed = dict[str, Tensor]


class ReorderingLesson(ABC):
    cases_a_step = 32
    spaces = ("picture",)
    network: nn.Module
    learning_rate: float
    # What its examples must have, in words.
    learns_from: str

    def __init__(
        self,
        training: Sequence[Shortlist],
        held_out: Sequence[Shortlist],
        workshop: Workshop,
        device: torch.device,
    ) -> None:
        self.training: Sequence[Shortlist] = [one for one in training if one.teaches]
        self.held_out: Sequence[Shortlist] = [one for one in held_out if one.teaches]
        if len(self.training) < FEWEST_NEEDS // 2 or not self.held_out:
            raise ForageError(
                Code.INVALID_EXAMPLES,
                f"`{workshop.plan.model}` learns from examples with {self.learns_from}, whose wanted "
                f"picture is among their best {DEPTH} hits but not the only one. Only {len(self.training)} "
                f"such are left to learn from and {len(self.held_out)} held out; it needs "
                f"{FEWEST_NEEDS // 2} and 1.",
            )
        self._judged, self._workshop, self._device = held_out, workshop, device
        self._cached: LRUCache[str, Picture] = LRUCache(_CACHED_PICTURES)

    @abstractmethod
    def loss(self, cases: Sequence[Shortlist], random: Generator) -> Tensor: ...

    def optimisers(self) -> list[Optimizer]:
        weights = list(self.network.parameters())
        haste = max(_SHORT_EPOCH / math.ceil(len(self.training) / self.cases_a_step), 1)
        return [
            AdamW([w for w in weights if w.numel() > _FEW], haste * self.learning_rate, weight_decay=0.05),
            AdamW([w for w in weights if w.numel() <= _FEW], _THEIR_RATE, weight_decay=0),
        ]

    @torch.no_grad()
    def judge(self, rival: str | None) -> Verdict:
        def order(one: Shortlist) -> list[str]:
            [scores] = self.network(**self._feed([one])).cpu().numpy()
            return [one.ids[at] for at in np.argsort(-scores, kind="stable")]

        orders = [order(one) if one.teaches else one.ids for one in self._judged]
        return verdict(self._judged, orders, rival, self._workshop)

    def export(self, folder: Path) -> None:
        feeds = [{name: part.cpu() for name, part in self._feed([one]).items()} for one in self.held_out[:3]]
        feeds.append({name: part[:, :2] if name in _LISTING else part for name, part in feeds[0].items()})
        export(self.network, folder / GRAPH, feeds, dict.fromkeys(_LISTING, (1,)))

    def _feed(self, cases: Sequence[Shortlist]) -> Feed:
        """The network's inputs, with a row for each case."""
        known = self._pictures([id for one in cases for id in (*one.ids, one.like) if id])
        feeds = [
            feed_of(
                one.state,
                one.signals,
                [known[id] for id in one.ids],
                known.get(one.like or ""),
            )
            for one in cases
        ]
        return {name: self._padded([feed[name] for feed in feeds]) for name in feeds[0]}

    def _flags(self, cases: Sequence[Shortlist]) -> tuple[Tensor, Tensor]:
        """Which places of each row hold a picture, and which a wanted one."""
        wanted = [[id in one.wanted for id in one.ids] for one in cases]
        return self._padded([[True] * len(row) for row in wanted]), self._padded(wanted)

    def _padded(self, rows: Sequence[object]) -> Tensor:
        return pad_sequence([torch.as_tensor(row) for row in rows], batch_first=True).to(self._device)

    def _pictures(self, ids: Sequence[str]) -> Mapping[str, Picture]:
        known = {id: self._cached[id] for id in ids if id in self._cached}
        for one in stored(
            self._workshop, [id for id in ids if id not in known], Include(vectors=True, patches=True)
        ):
            if one.patches:
                picture = Picture.of(unpack(one.picture_vector).copy(), PatchMap.from_bytes(one.patches))
                known[one.id] = self._cached[one.id] = picture._replace(basis=picture.basis.copy())
        # A picture that is deleted while the job runs becomes a blank one.
        if gone := set(ids) - known.keys():
            if not (self._cached or known):
                raise ForageError(Code.INVALID_EXAMPLES, "The examples' pictures have been deleted.")
            known |= dict.fromkeys(gone, Picture(*map(np.zeros_like, next(iter(self._cached.values())))))
        return known


def softmax_loss(scores: Tensor, wanted: Tensor) -> Tensor:
    """-log of the chance that a softmax over each row picks a wanted picture."""
    return (scores.logsumexp(dim=1) - scores.masked_fill(~wanted, NEVER).logsumexp(dim=1)).mean()
