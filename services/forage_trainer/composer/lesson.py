"""How the composer learns: to find the target, to find the way back, and to forget neither input."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import softplus
from torch.optim import LBFGS

from forage.hilbert.state import wanted_in_pictures
from forage.trained.request import Role
from forage.vectors import unpack
from forage_trainer.composer.likeness import CellLikeness
from forage_trainer.composer.network import SHARPNESS, Composer, Met, default_scores
from forage_trainer.examples import Split
from forage_trainer.reordering.lesson import NEVER, ReorderingLesson, softmax_loss
from forage_trainer.reordering.shortlists import Shortlist, shortlists
from forage_trainer.workshop import Workshop

_SYMMETRY, _RECONSTRUCTION = 0.5, 0.1
# As many as in the thesis. They are the hardest, for a random picture is no rival.
_TRIPLETS = 3
_MOST_KNOWN, _MOST_PAIRS = 1024, 600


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
        self.network = Composer(self._met(), self._likeness(), self._without).to(device)
        width = len(self.network.mean_picture)
        # Within the network, so that checkpoints hold them. Its graph never calls them.
        self._decoders = nn.Linear(width, 2 * width).to(device)
        self.network.add_module("decoders", self._decoders)
        self._measured = {one: self._measure(one) for one in (*self.training, *self.held_out)}
        if workshop.plan.epochs:
            self._solve_gains()
        self.network.gains.requires_grad_(False)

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

    def _solve_gains(self) -> None:
        """At once, for the problem is convex. By steps, the rotation would overfit before they arrived."""
        measures = self._padded([self._measured[one].measures for one in self.training])
        (listed, wanted), gains = self._flags(self.training), self.network.gains
        solver = LBFGS([gains], max_iter=100, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            solver.zero_grad()
            scores = default_scores(measures) + SHARPNESS * measures @ gains
            prior = gains.square().sum() / len(measures)
            total = self._ranking_loss(scores.masked_fill(~listed, NEVER), wanted) + prior
            torch.autograd.backward(total)
            return total

        solver.step(loss)  # type: ignore[no-untyped-call]
        solver.zero_grad()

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
        phrases, weights, pictures = feed["phrases"][:, said], feed["weights"][:, said], feed["vector"]
        cells = (feed["example_basis"], feed["example_coordinates"]), (feed["basis"], feed["coordinates"])
        measures = self.network.measures(
            phrases, weights, feed["signals"], pictures, feed["example_vector"], *cells
        )
        return Measured(feed["example_vector"][0], phrases[0], weights[0], pictures[0], measures[0])

    def _met(self) -> Met:
        space = self._workshop.index.contents.picture_space
        assert space
        said = Counter(phrase.picture for one in self.training for phrase in wanted_in_pictures(one.state)[1])
        phrases, counts = zip(*said.most_common(_MOST_KNOWN), strict=True)
        parts = unpack(space.mean), unpack(space.background), np.stack(list(map(unpack, phrases))), counts
        return Met(*(torch.tensor(part, dtype=torch.float32) for part in parts))

    def _likeness(self) -> CellLikeness:
        cases = self.training[:_MOST_PAIRS]
        sides = [one.like or "" for one in cases], [one.target for one in cases]
        known = self._pictures([*sides[0], *sides[1]])
        cells = ([known[id].coordinates @ known[id].basis.astype(np.float32) for id in ids] for ids in sides)
        return CellLikeness(*(torch.from_numpy(np.stack(side)) for side in cells))


def triplet_loss(scores: Tensor, wanted: Tensor) -> Tensor:
    """Eq. 6.6: log(1 + e^(rival - target)), averaged over the triplets."""
    target = scores.masked_fill(~wanted, NEVER).amax(dim=1, keepdim=True)
    rivals = scores.masked_fill(wanted, NEVER).topk(min(_TRIPLETS, scores.shape[1])).values
    return softplus(rivals - target).mean()
