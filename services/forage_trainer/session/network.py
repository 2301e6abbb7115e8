"""The interactive model (Jaiswal's thesis, 6.2.1), as a correction to the default's scores."""

from collections.abc import Collection
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, softplus

from forage.trained.reorderer import GRID, SIGNALS
from forage_trainer.session.habits import Habit
from forage_trainer.session.state_vectors import StateVectors

# From the default's scores, whose best is 1, and from cosines, to log-odds.
_SHARPNESS, _COSINE_SHARPNESS = 16, 30
_REFERENCES, _DIRECTIONS = 8, 256
# So that the stretches move as far in a step as the gains do.
_STRETCH = 30
_MATCHES, _HABITS = 4, _REFERENCES + 2


class Said(NamedTuple):
    """Vectors of what was said in training, each with that of the picture that was meant."""

    vectors: Tensor
    pictures: Tensor


class InteractiveModel(nn.Module):
    mean_phrase: Tensor
    mean_picture: Tensor
    directions: Tensor

    def __init__(self, phrases: Said, gists: Said, count: int, without: Collection[str]) -> None:
        super().__init__()
        self.register_buffer("mean_phrase", phrases.vectors.mean(dim=0))
        self.register_buffer("mean_picture", gists.pictures.mean(dim=0))
        self.state = StateVectors(len(self.mean_phrase), count)
        # The log of 1 / sigma in eq. 6.13, and what attention adds for each cell's place.
        self.focus, self.places = nn.Parameter(torch.tensor(3.7)), nn.Parameter(torch.zeros(GRID**2, 1))
        # The log-odds at which a state vector is half answered.
        self.enough = nn.Parameter(torch.tensor(3.0))
        self.lone_gains = nn.Parameter(torch.ones(2))
        self._with_habits = "habits" not in without
        self.phrase_habit = Habit(self._centred(phrases.vectors), phrases.pictures)
        self.gist_habit = Habit(self._centred(gists.vectors), gists.pictures)
        self.references = nn.Parameter(self._centred(phrases.vectors[:_REFERENCES]))
        # How far to trust each of the gist's principal directions: too few numbers to learn a need by heart.
        said = self._centred(torch.cat([phrases.vectors, gists.vectors]))
        self.register_buffer(
            "directions", torch.linalg.eigh(said.T @ said).eigenvectors[:, -_DIRECTIONS:].clone()
        )
        self.stretches = nn.Parameter(torch.zeros(self.directions.shape[1]))
        # At zero, the model ranks as the default does.
        self.gains = nn.Parameter(torch.zeros(len(SIGNALS) + _MATCHES + _HABITS * self._with_habits))

    def forward(
        self,
        phrases: Tensor,
        weights: Tensor,
        signals: Tensor,
        vector: Tensor,
        basis: Tensor,
        coordinates: Tensor,
        gist: Tensor,
    ) -> Tensor:
        for_patches, for_pictures, held = self.state(self._centred(phrases), weights)
        probes = torch.cat([for_patches, self.references.expand(len(phrases), -1, -1)], dim=1)
        found = _COSINE_SHARPNESS * self._attended(probes, basis, coordinates)
        patches, usual = found[..., :-_REFERENCES], found[..., -_REFERENCES:]
        centred, gist = vector - self.mean_picture, self._centred(gist)[:, None]
        whole = _COSINE_SHARPNESS * centred @ for_pictures.mT
        # Turns overlap, so their evidence grows as the root of their number.
        root = (weights > 0).sum(dim=1)[:, None, None].sqrt()
        # Answering one vector twice over does not make up for missing another. This is a log-sigmoid,
        # which itself would be exported as the log of a sigmoid that ONNX Runtime rounds to 0.
        answered = -2 * softplus(self.enough - patches - whole)
        measures = [
            _SHARPNESS * signals,
            *(root * each @ held[..., None] for each in (patches, whole, answered)),
            _COSINE_SHARPNESS * centred @ gist.mT,
        ]
        if self._with_habits:
            habits = root[..., 0] * self.phrase_habit(vector, centred), 2 * self.gist_habit(vector, centred)
            measures += [root * usual / 2, _COSINE_SHARPNESS * torch.stack(habits, dim=-1)]
        stretched = (gist @ self.directions * _STRETCH * self.stretches) @ self.directions.T
        by_gist = _COSINE_SHARPNESS * (centred @ stretched.mT)[..., 0]
        return _SHARPNESS * signals.sum(dim=-1) + torch.cat(measures, dim=-1) @ self.gains + by_gist

    def lone_phrases(self, phrases: Tensor, vector: Tensor, basis: Tensor, coordinates: Tensor) -> Tensor:
        """`(phrases, pictures)`: the log-odds of each picture, had the phrase been all that was said."""
        alone = self._centred(phrases)[:, None]
        for_patches, for_pictures, _ = self.state(alone, torch.ones_like(alone[..., 0]))
        [patches] = self._attended(for_patches.transpose(0, 1), basis[None], coordinates[None])
        whole = for_pictures[:, 0] @ (vector - self.mean_picture).T
        return _COSINE_SHARPNESS * torch.stack([patches.T, whole], dim=-1) @ self.lone_gains

    def _attended(self, probes: Tensor, basis: Tensor, coordinates: Tensor) -> Tensor:
        """Eq. 6.13, as `(needs, pictures, probes)`."""
        along_basis = basis.float().flatten(1, 2) @ probes.mT
        cosines = coordinates @ along_basis.reshape(*basis.shape[:3], probes.shape[1])
        return ((self.focus.exp() * cosines + self.places).softmax(dim=2) * cosines).sum(dim=2)

    def _centred(self, phrases: Tensor) -> Tensor:
        return normalize(phrases - self.mean_phrase, dim=-1)
