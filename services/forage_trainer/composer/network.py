"""The composer: the default's score, corrected by the thesis's rotation and by a blend of comparisons."""

from collections.abc import Collection

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from forage.trained.reorderer import SIGNALS
from forage_trainer.composer.blend import Blend
from forage_trainer.composer.comparisons import COMPARISONS, Comparisons, Pictures
from forage_trainer.composer.rotation import Rotation

# From the default's scores, whose best is 1, to log-odds.
SHARPNESS = 10
# A phrase is strange up to the first cosine with the nearest one of training, and known from the second.
_STRANGE, _KNOWN = 0.45, 0.7


class Composer(nn.Module):
    """Untrained, both corrections are 0."""

    background: Tensor

    def __init__(self, comparisons: Comparisons, background: Tensor, without: Collection[str]) -> None:
        super().__init__()
        self.register_buffer("background", background)
        self.comparisons, self.rotation = comparisons, Rotation(len(background), without)
        self.blend = None if "comparisons" in without else Blend(len(SIGNALS) + COMPARISONS)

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
        example = Pictures(example_vector[:, None], example_basis[:, None], example_coordinates[:, None])
        measures = self.measures(example, phrases, weights, signals, Pictures(vector, basis, coordinates))
        composed = self.composed(example_vector, phrases, weights)
        return self.scores(phrases, weights, measures, vector, composed)

    def measures(
        self, example: Pictures, phrases: Tensor, weights: Tensor, signals: Tensor, listed: Pictures
    ) -> Tensor:
        """The default's signals, and then the comparisons."""
        if not self.blend:
            return signals
        return torch.cat([signals, self.comparisons(example, weights[:, None] @ phrases, listed)], dim=-1)

    def composed(self, picture: Tensor, phrases: Tensor, weights: Tensor, conjugate: bool = False) -> Tensor:
        """The rotation's g, averaged over a need's phrases."""
        pictures = self.centred_picture(picture)[:, None].expand_as(phrases).flatten(0, 1)
        each = self.rotation.forward(pictures, self.centred_phrase(phrases).flatten(0, 1), conjugate)
        return (weights[..., None] * each.reshape(phrases.shape)).sum(dim=1)

    def scores(
        self, phrases: Tensor, weights: Tensor, measures: Tensor, pictures: Tensor, composed: Tensor
    ) -> Tensor:
        correction = (self.centred_picture(pictures) @ composed[..., None])[..., 0]
        if self.blend:
            correction = correction + self.blend(measures)
        return default_scores(measures) + self._trust(phrases, weights) * correction

    def centred_picture(self, pictures: Tensor) -> Tensor:
        return normalize(pictures - self.comparisons.mean, dim=-1)

    def centred_phrase(self, phrases: Tensor) -> Tensor:
        return normalize(phrases - self.background, dim=-1)

    def _trust(self, phrases: Tensor, weights: Tensor) -> Tensor:
        """0 to 1, for each need. One phrase unlike any of training leaves the whole need to the default."""
        nearest = (self.centred_phrase(phrases) @ self.centred_phrase(self.comparisons.known).T).amax(dim=-1)
        least = nearest.masked_fill(weights == 0, 1).amin(dim=1, keepdim=True)
        return ((least - _STRANGE) / (_KNOWN - _STRANGE)).clamp(0, 1)


def default_scores(measures: Tensor) -> Tensor:
    return SHARPNESS * measures[..., : len(SIGNALS)].sum(dim=-1)
