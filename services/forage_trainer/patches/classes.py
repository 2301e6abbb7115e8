"""The thesis's iBERT head: from a phrase, an independent chance for each class of patch."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from forage_trainer.patches.mentions import Mention
from forage_trainer.patches.principal import Principal

_WIDTH = 256


class PatchClasses(nn.Module):
    def __init__(self, phrases: Principal, labels: Sequence[str]) -> None:
        super().__init__()
        self.labels = labels
        last = nn.Linear(_WIDTH, len(labels))
        # Most phrases are of one class.
        nn.init.constant_(last.bias, torch.tensor(1 / (len(labels) + 1)).logit().item())
        self.log_odds = nn.Sequential(
            phrases, nn.Linear(phrases.width, _WIDTH), nn.Tanh(), nn.Dropout(0.1), last
        )

    def forward(self, phrases: Tensor) -> Tensor:
        return torch.sigmoid(self.log_odds(phrases))

    def loss(self, phrases: Tensor, mentions: Sequence[Mention]) -> Tensor:
        """A mention with no label says nothing."""
        truth = memberships(mentions, self.labels).to(phrases)
        losses = functional.binary_cross_entropy_with_logits(self.log_odds(phrases), truth, reduction="none")
        return (losses.sum(1) * phrases.new_tensor([bool(one.labels) for one in mentions])).mean()


def memberships(mentions: Sequence[Mention], labels: Sequence[str]) -> Tensor:
    return torch.tensor([[float(label in one.labels) for label in labels] for one in mentions])
