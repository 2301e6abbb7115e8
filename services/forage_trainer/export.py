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
    network: nn.Module,
    path: Path,
    feeds: Sequence[Mapping[str, Tensor]],
    free_axes: Sequence[int] | Mapping[str, Sequence[int]],
) -> None:
    """The first feed is traced, and all are checked, so they should differ in size along the free axes.

    Those are the same for every input, or given by its name. In the first feed none may have size 1, which
    torch would take as fixed. The network gives a tensor or a tuple of them.
    """
    network.cpu().eval()
    axes = free_axes if isinstance(free_axes, Mapping) else dict.fromkeys(feeds[0], free_axes)
    # The exporter warns of its own internals and of packages that are not needed. The check below decides.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            tuple(feeds[0].values()),
            path,
            input_names=list(feeds[0]),
            dynamic_shapes=[dict.fromkeys(axes.get(name, ()), torch.export.Dim.DYNAMIC) for name in feeds[0]],
            verbose=False,
        )
    session = open_session(path, torch.get_num_threads())
    for feed in feeds:
        outputs = network(*feed.values())
        found = session.run(None, {name: value.numpy() for name, value in feed.items()})
        for expected, got in zip([outputs] if isinstance(outputs, Tensor) else outputs, found, strict=True):
            gap = np.abs(got - expected.numpy()).max()
            if not gap <= _TOLERANCE * max(expected.abs().max().item(), 1):
                message = f"The exported model differs from the trained one by {gap:.3g}."
                raise ForageError(Code.INTERNAL, message)
