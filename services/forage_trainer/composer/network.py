"""The composer: the default's score, corrected by the thesis's rotation and by a few comparisons.

A thousand examples are too few for the rotation to learn much. The comparisons have one weight each.
"""

from collections.abc import Collection
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from forage.trained.reorderer import SIGNALS
from forage_trainer.composer.likeness import CellLikeness
from forage_trainer.composer.rotation import Rotation

# From the default's scores, whose best is 1, and from cosines, to log-odds.
SHARPNESS = 10
_PHRASE_SHARPNESS, _CROWD_SHARPNESS = 50, 20
# A phrase is strange up to the first cosine with the nearest one of training, and known from the second.
_STRANGE, _KNOWN = 0.45, 0.7
_COMPARISONS = 8


class Met(NamedTuple):
    """The means of the picture space, and the phrases of training with how often each was asked."""

    mean_picture: Tensor
    background: Tensor
    phrases: Tensor
    counts: Tensor


class Composer(nn.Module):
    mean_picture: Tensor
    background: Tensor
    known: Tensor
    log_shares: Tensor

    def __init__(self, met: Met, likeness: CellLikeness, without: Collection[str]) -> None:
        super().__init__()
        self.register_buffer("mean_picture", met.mean_picture)
        self.register_buffer("background", met.background)
        self.register_buffer("known", met.phrases)
        self.register_buffer("log_shares", (met.counts / met.counts.sum()).log())
        self.likeness, self.rotation = likeness, Rotation(len(met.mean_picture), without)
        self._compares = "comparisons" not in without
        # At zero, and with the rotation's alpha and beta at zero, the model ranks as the default does.
        self.gains = nn.Parameter(torch.zeros(len(SIGNALS) + _COMPARISONS * self._compares))

    def forward(
        self,
        phrases: Tensor,
        weights: Tensor,
        signals: Tensor,
        vector: Tensor,
        basis: Tensor,
        coordinates: Tensor,
        example_vector: Tensor,
        example_basis: Tensor,
        example_coordinates: Tensor,
    ) -> Tensor:
        cells = (example_basis, example_coordinates), (basis, coordinates)
        measures = self.measures(phrases, weights, signals, vector, example_vector, *cells)
        return self.scores(
            phrases, weights, measures, vector, self.composed(example_vector, phrases, weights)
        )

    def measures(
        self,
        phrases: Tensor,
        weights: Tensor,
        signals: Tensor,
        pictures: Tensor,
        example: Tensor,
        example_cells: tuple[Tensor, Tensor],
        cells: tuple[Tensor, Tensor],
    ) -> Tensor:
        """`(needs, pictures, gains)`: the default's signals and the comparisons. Learning changes none."""
        if not self._compares:
            return signals
        centred = self.centred_picture(pictures)
        alike = centred @ self.centred_picture(example)[..., None]
        change = weights[:, None] @ (phrases - self.known.mean(dim=0))
        said = 5 * (pictures - self.mean_picture) @ change.mT
        moved = 5 * normalize(pictures - example[:, None], dim=-1) @ change.mT
        preferred = self._preferred(pictures, phrases) @ weights[..., None] / 3
        aligned = self.likeness(example_cells, cells)
        return torch.cat([signals, alike, said, moved, preferred, _crowding(centred, alike), aligned], dim=-1)

    def scores(
        self, phrases: Tensor, weights: Tensor, measures: Tensor, pictures: Tensor, composed: Tensor
    ) -> Tensor:
        rotated = (self.centred_picture(pictures) @ composed[..., None])[..., 0]
        correction = rotated + SHARPNESS * measures @ self.gains
        return default_scores(measures) + self._trust(phrases, weights) * correction

    def composed(self, picture: Tensor, phrases: Tensor, weights: Tensor, conjugate: bool = False) -> Tensor:
        """The rotation's g, averaged over a need's phrases."""
        pictures = self.centred_picture(picture)[:, None].expand_as(phrases)
        each = self.rotation.forward(
            pictures.flatten(0, 1), self.centred_phrase(phrases).flatten(0, 1), conjugate
        )
        return (weights[..., None] * each.reshape(phrases.shape)).sum(dim=1)

    def centred_picture(self, pictures: Tensor) -> Tensor:
        return normalize(pictures - self.mean_picture, dim=-1)

    def centred_phrase(self, phrases: Tensor) -> Tensor:
        return normalize(phrases - self.background, dim=-1)

    def _preferred(self, pictures: Tensor, phrases: Tensor) -> Tensor:
        """The log-odds of each phrase against all those of training: is it red rather than pink?"""
        scaled = _PHRASE_SHARPNESS * (pictures - self.mean_picture)
        return scaled @ phrases.mT - (scaled @ self.known.T + self.log_shares).logsumexp(dim=-1, keepdim=True)

    def _trust(self, phrases: Tensor, weights: Tensor) -> Tensor:
        """0 to 1, for each need. One phrase unlike any of training leaves the whole need to the default."""
        nearest = (self.centred_phrase(phrases) @ self.centred_phrase(self.known).T).amax(dim=-1)
        least = nearest.masked_fill(weights == 0, 1).amin(dim=1, keepdim=True)
        return ((least - _STRANGE) / (_KNOWN - _STRANGE)).clamp(0, 1)


def default_scores(measures: Tensor) -> Tensor:
    return SHARPNESS * measures[..., : len(SIGNALS)].sum(dim=-1)


def _crowding(pictures: Tensor, alike: Tensor) -> Tensor:
    """A soft maximum of each picture's cosines with the rest. Being like the example is cheap in a crowd."""
    among = pictures @ pictures.mT - 2 * torch.eye(pictures.shape[1], device=pictures.device)
    return (_CROWD_SHARPNESS * torch.cat([among, alike], dim=-1)).logsumexp(
        dim=-1, keepdim=True
    ) / _CROWD_SHARPNESS
