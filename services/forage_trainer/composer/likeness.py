"""How alike two pictures' cells are, once what the examples' changes do to a cell is played down.

It is within-class covariance normalisation, solved and not learnt by steps: the directions in which an
example's cell differs from its target's cell at the same place are shrunk.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

_WIDTH = 128


class CellLikeness(nn.Module):
    projection: Tensor
    mean: Tensor

    def __init__(self, examples: Tensor, targets: Tensor) -> None:
        """From the cells of pairs of pictures, as `(pairs, cells, width)`."""
        super().__init__()
        cells = torch.cat([examples, targets]).flatten(0, 1)
        leading = torch.linalg.eigh(cells.T.cov()).eigenvectors[:, -_WIDTH:]
        changes = ((targets - examples) @ leading).flatten(0, 1)
        sizes, directions = torch.linalg.eigh(changes.T @ changes / len(changes))
        self.register_buffer("projection", leading @ directions / (sizes + sizes.mean() + 1e-6).sqrt())
        self.register_buffer("mean", cells.mean(dim=0) @ self.projection)

    def forward(self, example: tuple[Tensor, Tensor], pictures: tuple[Tensor, Tensor]) -> Tensor:
        """Mean cosines: of cells in one place, of each of the example's with its best, and the reverse."""
        own, theirs = self._cells(*example)[:, None], self._cells(*pictures)
        cosines = theirs @ own.mT
        means = (theirs * own).sum(dim=-1), cosines.amax(dim=-2), cosines.amax(dim=-1)
        return torch.stack(means, dim=-1).mean(dim=-2)

    def _cells(self, basis: Tensor, coordinates: Tensor) -> Tensor:
        return normalize(coordinates @ (basis.float() @ self.projection) - self.mean, dim=-1)
