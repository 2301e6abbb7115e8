"""All that is fixed about a mention, worked out once before learning."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from forage.regions.boxes import cells_in
from forage.regions.locating import weighed
from forage.trained.patch_model import coordinates_of, looks_of, matches_of
from forage.vectors import Floats
from forage_trainer.patches.mentions import Mention, phrases_of, with_layouts
from forage_trainer.patches.principal import Principal

_WHOLE = np.array([0, 0, 1, 1], np.float32)


@dataclass(frozen=True)
class Case:
    mention: Mention
    # The whole picture if the mention has no box; and each cell's share in it.
    box: Floats
    inside: Floats
    matches: Floats
    # The cases of one picture share the rest. The cells are in 16 bits, and the blended ones on its basis.
    looks: Floats
    backdrop: Floats
    cells: Tensor
    blended: Tensor


def cases_of(mentions: Sequence[Mention], principal: Principal) -> list[Case]:
    cases = []
    for picture, layout, run in with_layouts(mentions):
        patch_map, looks = picture.patch_map, looks_of(layout)
        coordinates = torch.from_numpy(coordinates_of(patch_map))
        cells = principal.of_product(coordinates, torch.tensor(patch_map.basis).float()).half()
        blended = torch.from_numpy(layout.blend) @ coordinates
        for mention, evidence in zip(run, weighed(phrases_of(run), patch_map, layout), strict=True):
            box = _WHOLE if mention.box is None else mention.box
            matches = matches_of(evidence)
            cases.append(Case(mention, box, cells_in(box), matches, looks, layout.backdrop, cells, blended))
    return cases


def boxed(cases: Sequence[Case]) -> list[int]:
    return [number for number, case in enumerate(cases) if case.mention.box is not None]


def stacked(arrays: Sequence[Floats], like: Tensor) -> Tensor:
    return torch.from_numpy(np.stack(arrays)).to(like)
