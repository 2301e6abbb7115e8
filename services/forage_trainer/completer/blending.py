"""Fits the weights with which the LSTM and the default are merged."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from forage.trained.completer import AS_THE_DEFAULT, Table

# Against a handful of cases, the default's weights stand.
_PRIOR = 3


@torch.enable_grad()
def fitted(cases: Sequence[tuple[Table, str]]) -> list[float]:
    """Conditional logistic regression: the wanted text is to be picked from among its table's."""
    hits = [(table, table.texts.index(wanted)) for table, wanted in cases if wanted in table.texts]
    if not hits:
        return list(AS_THE_DEFAULT)
    features = pad_sequence([torch.from_numpy(table.features) for table, _ in hits], batch_first=True)
    absent = torch.arange(features.shape[1]) >= torch.tensor([[len(table.texts)] for table, _ in hits])
    start, wanted = torch.tensor(AS_THE_DEFAULT).double(), torch.tensor([place for _, place in hits])
    weights = start.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        scores = (features @ weights).masked_fill(absent, -torch.inf)
        misses = torch.nn.functional.cross_entropy(scores, wanted, reduction="sum")
        total = (misses + _PRIOR * (weights - start).square().sum()) / len(hits)
        torch.autograd.backward(total)
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return weights.tolist()
