"""The thesis's probabilistic patch selection: each class emits binary features at rates of its own."""

from torch import Tensor, nn

# The strength of the Beta prior on a rate, in patches. Its mean is the rate over all cells.
_PRIOR = 2.0


class BernoulliPatches(nn.Module):
    weights: Tensor
    offsets: Tensor

    def __init__(self, features: Tensor, classes: Tensor, background: Tensor) -> None:
        """A row for each patch of how often it shows each feature, and of which classes it is."""
        super().__init__()
        self.classes = classes.shape[1]
        background = background.clamp(0.01, 0.99)
        rates = (classes.T @ features + _PRIOR * background) / (classes.sum(0)[:, None] + _PRIOR)
        self.register_buffer("weights", rates.logit() - background.logit())
        self.register_buffer("offsets", ((1 - rates) / (1 - background)).log().sum(1, keepdim=True))

    def forward(self, cells: Tensor, classes: Tensor) -> Tensor:
        """Each cell's log-likelihood under the phrase's classes, less that under the background."""
        ratios = (features_of(cells) @ (classes @ self.weights)[..., None])[..., 0] + classes @ self.offsets
        # The features are far from independent, so the sum overstates.
        return ratios / 4


def features_of(cells: Tensor) -> Tensor:
    return (cells > 0).float()
