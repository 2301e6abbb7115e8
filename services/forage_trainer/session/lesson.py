"""How the session model learns: to pick the wanted picture for a need, and for each of its phrases alone."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import cross_entropy

from forage.hilbert.state import wanted_in_pictures
from forage.trained.reorderer import Picture
from forage.trained.request import Role
from forage.vectors import unpack
from forage_trainer.examples import Need, Split
from forage_trainer.reordering.lesson import NEVER, ReorderingLesson, softmax_loss
from forage_trainer.reordering.shortlists import Shortlist, shortlists
from forage_trainer.session.network import InteractiveModel, Said
from forage_trainer.workshop import Workshop

_FEWEST_TURNS = 3
_LONE_PHRASES = 3
# Of phrases, and of gists, that the model keeps to measure habits with.
_MOST_KEPT = 1024


def prepare(workshop: Workshop, split: Split, device: torch.device) -> "SessionLesson":
    training, held_out = (
        shortlists(
            workshop, Role.SESSION, [_part_way(n) for n in needs if len(n[0].turns) > 1 and not n[0].like]
        )
        for needs in (split.training, split.held_out)
    )
    return SessionLesson(training, held_out, workshop, device)


def _part_way(need: Need) -> Need:
    """A searcher looks at the hits long before the last turn, and by then the default seldom errs."""
    turns = need[0].turns
    said = turns[: random.Random(repr(turns)).randint(min(_FEWEST_TURNS, len(turns)), len(turns))]
    return [example.model_copy(update={"turns": said}) for example in need]


class SessionLesson(ReorderingLesson):
    network: InteractiveModel
    learning_rate = 3e-4
    learns_from = "several `turns` and no `like`"

    def __init__(
        self,
        training: Sequence[Shortlist],
        held_out: Sequence[Shortlist],
        workshop: Workshop,
        device: torch.device,
    ) -> None:
        super().__init__(training, held_out, workshop, device)
        plan, kept = workshop.plan, self.training[:_MOST_KEPT]
        chance = random.Random(plan.seed)
        phrases = [chance.choice(_phrases(one)) for one in kept]
        gists = [one.state.picture_gist or phrase for one, phrase in zip(kept, phrases, strict=True)]
        meant = self._targets(kept)[0].cpu()
        said = Said(_stacked(phrases), meant), Said(_stacked(gists), meant)
        self.network = InteractiveModel(*said, plan.state_vectors, plan.without).to(device)

    def loss(self, cases: Sequence[Shortlist], random: Generator) -> Tensor:
        listed, wanted = self._flags(cases)
        loss = softmax_loss(self.network(**self._feed(cases)).masked_fill(~listed, NEVER), wanted)
        # Learning stops by the ranking of whole needs alone.
        return loss + _LONE_PHRASES * self._phrase_loss(cases) if self.network.training else loss

    def _phrase_loss(self, cases: Sequence[Shortlist]) -> Tensor:
        """Each phrase picks its picture from those of the batch, which gives several times the lessons."""
        owners, phrases = zip(
            *((n, phrase) for n, one in enumerate(cases) for phrase in _phrases(one)), strict=True
        )
        scores = self.network.lone_phrases(_stacked(phrases).to(self._device), *self._targets(cases))
        return cross_entropy(scores, torch.tensor(owners, device=self._device))

    def _targets(self, cases: Sequence[Shortlist]) -> list[Tensor]:
        """The parts of a `Picture`, with a row for each case."""
        known = self._pictures([one.target for one in cases])
        return [self._padded([getattr(known[one.target], part) for one in cases]) for part in Picture._fields]


def _phrases(case: Shortlist) -> list[bytes]:
    return [phrase.picture for phrase in wanted_in_pictures(case.state)[1]]


def _stacked(vectors: Sequence[bytes]) -> Tensor:
    return torch.from_numpy(np.stack([unpack(vector) for vector in vectors]))
