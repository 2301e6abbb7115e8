"""Figures for a patch model as it is served, or for the default."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from forage.regions.boxes import overlaps
from forage.regions.locating import Region, sight
from forage.trained.patch_model import SURE, PatchModel
from forage_trainer.patches.mentions import Mention, phrases_of, with_layouts


def box_figures(model: PatchModel | None, mentions: Sequence[Mention]) -> dict[str, float]:
    """The shares whose point is inside the box, and whose box overlaps it by half."""
    pointed, boxed = [], []
    for mention, region in zip(mentions, _best_regions(model, mentions), strict=True):
        if (box := mention.box) is not None:
            pointed.append((box[:2] <= region.point).all() and (box[2:] >= region.point).all())
            boxed.append(overlaps(region.box[None], box[None]).item() >= 0.5)
    return {"point": float(np.mean(pointed)), "box": float(np.mean(boxed))}


def presence_auc(model: PatchModel | None, mentions: Sequence[Mention]) -> float:
    """How often a phrase's probability in its own picture is above a phrase's in a stranger's."""
    half = len(mentions) // 2
    strangers = [*mentions[half:], *mentions[:half]]
    swapped = [replace(one, phrase=other.phrase) for one, other in zip(mentions, strangers, strict=True)]
    own, other = (
        np.array([r.probability for r in _best_regions(model, some)]) for some in (mentions, swapped)
    )
    return float((np.sign(own[:, None] - other).mean() + 1) / 2)


def class_f1(model: PatchModel, mentions: Sequence[Mention]) -> dict[str, float]:
    """Over all decisions, and as the mean of the classes that occur."""
    labelled = [mention for mention in mentions if mention.labels]
    if not (labelled and model.labels):
        return {}
    said = model.classes(phrases_of(labelled)) >= SURE
    true = np.array([[label in mention.labels for label in model.labels] for mention in labelled])
    right, counted = 2 * (said & true).sum(axis=0), said.sum(axis=0) + true.sum(axis=0)
    # A label too rare to have been learnt is always missed.
    unlearnt = sum(len(mention.labels) for mention in labelled) - true.sum()
    return {
        "f1": float(right.sum() / (counted.sum() + unlearnt)),
        "macro_f1": float((right / counted.clip(1)).sum() / max(np.count_nonzero(counted), 1)),
    }


def _best_regions(model: PatchModel | None, mentions: Sequence[Mention]) -> list[Region]:
    regions = []
    for picture, layout, run in with_layouts(mentions):
        seek = model.seeking(phrases_of(run)) if model else partial(sight, phrases_of(run))
        regions += [sighting.regions[0] for sighting in seek(picture.patch_map, layout)]
    return regions
