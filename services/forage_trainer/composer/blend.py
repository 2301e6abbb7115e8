"""A quadratic in a picture's measures, solved at once. It can say that a picture is too like the example."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.optim import LBFGS

# Of the Gaussian priors on the weights of single measures, and of their products.
_LINEAR_PRECISION, _PRODUCT_PRECISION = 1, 50
# In standard deviations. A quadratic should not be followed far beyond what it has met.
_FURTHEST = 5


class Blend(nn.Module):
    centre: Tensor
    spread: Tensor
    linear: Tensor
    products: Tensor

    def __init__(self, count: int) -> None:
        """Until it is solved, it gives 0."""
        super().__init__()
        self.register_buffer("centre", torch.zeros(count))
        self.register_buffer("spread", torch.ones(count))
        self.register_buffer("linear", torch.zeros(count))
        self.register_buffer("products", torch.zeros(count, count))

    def forward(self, measures: Tensor) -> Tensor:
        standard = ((measures - self.centre) / self.spread).clamp(-_FURTHEST, _FURTHEST)
        return ((self.linear + standard @ self.products.triu()) * standard).sum(dim=-1)

    def solve(self, measures: Tensor, listed: Tensor, mean_loss: Callable[[Tensor], Tensor]) -> None:
        """`measures` has a row for each need, and `mean_loss` takes this blend of them."""
        self.centre, self.spread = measures[listed].mean(dim=0), measures[listed].std(dim=0) + 1e-6
        weights = [self.linear.requires_grad_(), self.products.requires_grad_()]
        solver = LBFGS(weights, max_iter=200, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            solver.zero_grad()
            prior = (
                _LINEAR_PRECISION * self.linear.square().sum()
                + _PRODUCT_PRECISION * self.products.square().sum()
            )
            total = mean_loss(self(measures)) + prior / (2 * len(measures))
            torch.autograd.backward(total)
            return total

        solver.step(loss)  # type: ignore[no-untyped-call]
        self.linear, self.products = self.linear.detach(), self.products.detach()
