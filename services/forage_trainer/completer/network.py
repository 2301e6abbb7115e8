"""Eq. 5.3 of the thesis, which is the FactorCell of Jaech and Ostendorf with a picture for its context."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from forage.trained.character_model import EDGE

EMBEDDING, HIDDEN, CONTEXT, RANK = 24, 192, 48, 8
_GATES = 3
_COMPONENTS = 128
_PICTURE_DROPOUT, _OUTPUT_DROPOUT = 0.3, 0.1


class Adapter(nn.Module):
    """From a picture to the two factors of M = (c ×₁ T_L)(T_R ×₃ c), and a shift of the gates' bias."""

    mean: Tensor
    axes: Tensor

    def __init__(self, pictures: Tensor) -> None:
        """`pictures` are those that it learns from. A row of zeros, here and later, stands for none."""
        super().__init__()
        mean, axes = _principal_axes(pictures[pictures.any(dim=1)])
        self.register_buffer("mean", mean)
        self.register_buffer("axes", axes)
        self.context = nn.Sequential(nn.Dropout(_PICTURE_DROPOUT), nn.Linear(_COMPONENTS, CONTEXT), nn.Tanh())
        self.left = nn.Linear(CONTEXT, (EMBEDDING + HIDDEN) * RANK)
        self.right = nn.Linear(CONTEXT, RANK * _GATES * HIDDEN, bias=False)
        self.bias = nn.Linear(CONTEXT, _GATES * HIDDEN)
        nn.init.zeros_(self.right.weight)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        # The vectors have length 1, so this is 1 for a picture and 0 for none.
        present = pictures.square().sum(dim=1, keepdim=True)
        context = self.context((pictures - present * self.mean) @ self.axes)
        left = self.left(context).unflatten(1, (-1, RANK)) / (EMBEDDING + HIDDEN) ** 0.5
        return left, self.right(context).unflatten(1, (RANK, -1)), self.bias(context)


class Cell(nn.Module):
    """An LSTM cell with layer norm, whose input gate is one minus its forget gate."""

    def __init__(self, symbols: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(symbols, EMBEDDING)
        self.weights = nn.Linear(EMBEDDING + HIDDEN, _GATES * HIDDEN, bias=False)
        self.gain = nn.Parameter(torch.ones(_GATES, HIDDEN))
        self.shift = nn.Parameter(torch.zeros(_GATES, HIDDEN))
        self.output = nn.Sequential(
            nn.Dropout(_OUTPUT_DROPOUT), nn.Linear(HIDDEN, symbols), nn.LogSoftmax(-1)
        )

    def forward(
        self, symbols: Tensor, hidden: Tensor, cell: Tensor, left: Tensor, right: Tensor, bias: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """As it is served: every row has the same picture."""
        read = torch.cat([self.embedding(symbols), hidden], dim=1)
        hidden, cell = self.advanced(self.weights(read) + read @ left @ right + bias, cell)
        return self.output(hidden), hidden, cell

    def advanced(self, gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        normal = functional.layer_norm(torch.unflatten(gates, -1, (_GATES, HIDDEN)), [HIDDEN])
        new, forget, out = torch.addcmul(self.shift, normal, self.gain).unbind(-2)
        kept = forget.sigmoid()
        cell = kept * cell + (1 - kept) * new.tanh()
        return out.sigmoid() * cell.tanh(), cell


class AdaptedLstm(nn.Module):
    def __init__(self, symbols: int, pictures: Tensor) -> None:
        super().__init__()
        self.adapter, self.cell = Adapter(pictures), Cell(symbols)

    def surprise(self, queries: Sequence[Sequence[int]], pictures: Tensor) -> Tensor:
        """-ln P(query | picture), summed over the queries. The longest come first."""
        wanted = pad_sequence([torch.tensor(query) for query in queries], padding_value=-1).to(
            pictures.device
        )
        reading = (wanted >= 0).sum(dim=1).tolist()
        embedded = self.cell.embedding(functional.pad(wanted[:-1].clamp(min=0), (0, 0, 1, 0), value=EDGE))
        blank = pictures.new_zeros(len(queries), HIDDEN)
        hidden, cell, (left, right, bias), states = blank, blank, self.adapter(pictures), []
        for rows, characters in zip(reading, embedded, strict=True):
            if rows < len(hidden):
                hidden, cell, left, right, bias = (part[:rows] for part in (hidden, cell, left, right, bias))
            read = torch.cat([characters[:rows], hidden], dim=1)
            adapted = (read[:, None] @ left @ right)[:, 0]
            hidden, cell = self.cell.advanced(self.cell.weights(read) + adapted + bias, cell)
            states.append(hidden)
        return functional.nll_loss(self.cell.output(torch.cat(states)), wanted[wanted >= 0], reduction="sum")


def _principal_axes(pictures: Tensor) -> tuple[Tensor, Tensor]:
    """The mean, and axes along which the pictures vary by 1 on average. A few thousand teach no more."""
    axes = torch.zeros(pictures.shape[1], _COMPONENTS)
    if len(pictures) < 2:
        return torch.zeros(pictures.shape[1]), axes
    spreads, directions = torch.linalg.eigh(pictures.T.cov())
    spreads, directions = spreads.flip(0)[:_COMPONENTS], directions.flip(1)[:, :_COMPONENTS]
    axes[:, : len(spreads)] = directions / spreads.mean().clamp(min=1e-6).sqrt()
    return pictures.mean(dim=0), axes
