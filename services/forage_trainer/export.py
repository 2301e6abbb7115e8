"""From torch to an ONNX file that is known to compute the same."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from forage.errors import Code, ForageError
from forage.models.sessions import open_session

# As a share of the largest output, or of 1.
_TOLERANCE = 1e-3


@torch.no_grad()
def export(
    network: nn.Module, path: Path, feeds: Sequence[Mapping[str, Tensor]], free_axes: Sequence[int]
) -> None:
    """The first feed is traced, and all are checked, so they should differ in size along the free axes."""
    network.cpu().eval()
    free = dict.fromkeys(free_axes, torch.export.Dim.DYNAMIC)
    # The exporter warns of its own internals and of packages that are not needed. The check below decides.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            tuple(feeds[0].values()),
            path,
            input_names=list(feeds[0]),
            dynamic_shapes=[free] * len(feeds[0]),
            verbose=False,
        )
    session = open_session(path, torch.get_num_threads())
    for feed in feeds:
        expected = network(*feed.values()).numpy()
        [found] = session.run(None, {name: value.numpy() for name, value in feed.items()})
        gap = np.abs(found - expected).max()
        if not gap <= _TOLERANCE * max(np.abs(expected).max(), 1):
            raise ForageError(Code.INTERNAL, f"The exported model differs from the trained one by {gap:.3g}.")
