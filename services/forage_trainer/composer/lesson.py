"""How the composer learns: to find the target, to find the way back, and to forget neither input."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import softplus

from forage.hilbert.state import wanted_in_pictures
from forage.trained.request import Role
from forage.vectors import unpack
from forage_trainer.composer.blend import Blend
from forage_trainer.composer.comparisons import Comparisons, Pictures
from forage_trainer.composer.network import SHARPNESS, Composer, default_scores
from forage_trainer.examples import Split
from forage_trainer.reordering.lesson import NEVER, ReorderingLesson, softmax_loss
from forage_trainer.reordering.shortlists import Shortlist, shortlists
from forage_trainer.workshop import Workshop

_SYMMETRY, _RECONSTRUCTION = 0.5, 0.1
# As many as in the thesis. They are the hardest, for a random picture is no rival.
_TRIPLETS = 3
_MOST_KNOWN, _MOST_SAMPLED = 1024, 5000


def prepare(workshop: Workshop, split: Split, device: torch.device) -> "ComposerLesson":
    training, held_out = (
        shortlists(workshop, Role.COMPOSER, [need for need in needs if need[0].like])
        for needs in (split.training, split.held_out)
    )
    return ComposerLesson(training, held_out, workshop, device)


class Measured(NamedTuple):
    """What no step changes, for one case or with a row for each."""

    example: Tensor
    phrases: Tensor
    weights: Tensor
    pictures: Tensor
    measures: Tensor


class ComposerLesson(ReorderingLesson):
    network: Composer
    learning_rate = 5e-5
    learns_from = "a picture as `like`"

    def __init__(
        self,
        training: Sequence[Shortlist],
        held_out: Sequence[Shortlist],
        workshop: Workshop,
        device: torch.device,
    ) -> None:
        super().__init__(training, held_out, workshop, device)
        self._without = workshop.plan.without
        self._ranking_loss = softmax_loss if workshop.plan.loss == "softmax" else triplet_loss
        space = workshop.index.contents.picture_space
        assert space
        background = torch.tensor(unpack(space.background))
        self.network = Composer(self._comparisons(), background, self._without).to(device)
        # Within the network, so that checkpoints hold them. Its graph never calls them.
        self._decoders = nn.Linear(space.width, 2 * space.width).to(device)
        self.network.add_module("decoders", self._decoders)
        self._measured = {one: self._measure(one) for one in (*self.training, *self.held_out)}
        if self.network.blend and workshop.plan.epochs:
            self._solve(self.network.blend)

    def loss(self, cases: Sequence[Shortlist], random: Generator) -> Tensor:
        batch = Measured(*map(self._padded, zip(*(self._measured[one] for one in cases), strict=True)))
        network, (listed, wanted) = self.network, self._flags(cases)
        composed = network.composed(batch.example, batch.phrases, batch.weights)
        scores = network.scores(batch.phrases, batch.weights, batch.measures, batch.pictures, composed)
        loss = self._ranking_loss(scores.masked_fill(~listed, NEVER), wanted)
        if not network.training:
            return loss  # so that learning stops by the ranking alone
        if "symmetry" not in self._without:
            loss = loss + _SYMMETRY * self._symmetry_loss(batch, listed, wanted)
        if "reconstruction" not in self._without:
            loss = loss + _RECONSTRUCTION * self._reconstruction_loss(batch, composed)
        return loss

    def _solve(self, blend: Blend) -> None:
        """Before any step, or the rotation would learn the examples by heart before the blend had arrived."""
        measures = self._padded([self._measured[one].measures for one in self.training])
        listed, wanted = self._flags(self.training)
        default = default_scores(measures).masked_fill(~listed, NEVER)
        blend.solve(measures, listed, lambda correction: self._ranking_loss(default + correction, wanted))

    def _symmetry_loss(self, batch: Measured, listed: Tensor, wanted: Tensor) -> Tensor:
        """Eq. 6.10 and 6.11: the target, turned back, picks the example from among the listed pictures."""
        network, first = self.network, wanted.int().argmax(dim=1)
        target = batch.pictures[torch.arange(len(first)), first]
        back = network.composed(target, batch.phrases, batch.weights, conjugate=True)
        probe = SHARPNESS * network.centred_picture(target) + back
        # The example takes the target's place.
        is_example = torch.arange(wanted.shape[1], device=first.device) == first[:, None]
        pictures = torch.where(is_example[..., None], batch.example[:, None], batch.pictures)
        scores = (network.centred_picture(pictures) @ probe[..., None])[..., 0]
        return self._ranking_loss(scores.masked_fill(~listed | wanted & ~is_example, NEVER), is_example)

    def _reconstruction_loss(self, batch: Measured, composed: Tensor) -> Tensor:
        """Eq. 6.8, both. The default's share of the composed query is taken as picture plus phrase."""
        picture = self.network.centred_picture(batch.example)
        phrase = (batch.weights[..., None] * self.network.centred_phrase(batch.phrases)).sum(dim=1)
        decoded = self._decoders(picture + phrase + composed / SHARPNESS).unflatten(1, (2, -1))
        errors: Tensor = (decoded - torch.stack([picture, phrase], dim=1)).norm(dim=-1)
        return errors.sum(dim=1).mean()

    @torch.no_grad()
    def _measure(self, case: Shortlist) -> Measured:
        feed = self._feed([case])
        said = feed["weights"][0] > 0
        phrases, weights = feed["phrases"][:, said], feed["weights"][:, said]
        listed = Pictures(*(feed[part] for part in Pictures._fields))
        example = Pictures(*(feed[f"example_{part}"][:, None] for part in Pictures._fields))
        measures = self.network.measures(example, phrases, weights, feed["signals"], listed)
        return Measured(example.vector[0, 0], phrases[0], weights[0], listed.vector[0], measures[0])

    def _comparisons(self) -> Comparisons:
        ids = list(dict.fromkeys(id for one in self.training for id in one.ids))[:_MOST_SAMPLED]
        sample = self._pictures(ids).values()
        mean_cell = np.mean([picture.coordinates.mean(axis=0) @ picture.basis for picture in sample], axis=0)
        said = Counter(phrase.picture for one in self.training for phrase in wanted_in_pictures(one.state)[1])
        known, counts = zip(*said.most_common(_MOST_KNOWN), strict=True)
        parts = [picture.vector for picture in sample], mean_cell, list(map(unpack, known)), counts
        return Comparisons(*(torch.from_numpy(np.array(part, np.float32)) for part in parts))


def triplet_loss(scores: Tensor, wanted: Tensor) -> Tensor:
    """Eq. 6.6: log(1 + e^(rival - target)), averaged over the triplets."""
    target = scores.masked_fill(~wanted, NEVER).amax(dim=1, keepdim=True)
    rivals = scores.masked_fill(wanted, NEVER).topk(min(_TRIPLETS, scores.shape[1])).values
    return softplus(rivals - target).mean()
