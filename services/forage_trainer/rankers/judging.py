"""Chooses a ranker's weight in the blend, and measures what `rerank: true` gives now."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike

from forage.reranking import blend
from forage.rpc.channels import channel
from forage.rpc.status import calling
from forage.services import Service
from forage.v1.rerank_pb2 import RerankRequest
from forage.v1.rerank_pb2_grpc import RerankServiceStub
from forage.vectors import Floats
from forage_trainer.rankers.shortlists import Shortlist
from forage_trainer.workshop import Workshop

_WEIGHTS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.45, 0.7, 1.0, 1.5, 2.5, 5.0)
_RERANK_SECONDS = 60
_DECIMALS = 4


def best_blend(lists: Sequence[Shortlist], neural: Sequence[Floats]) -> tuple[float, float]:
    """The ranker's best weight beside the first stage, and the MAP with it."""
    pairs = [(np.array(one.scores), scores) for one, scores in zip(lists, neural, strict=True)]
    figures = [map_by_scores(lists, [blend(*pair, weight) for pair in pairs]) for weight in _WEIGHTS]
    # With its neighbours, so that a lucky query or two do not choose the weight.
    best = int(np.convolve(np.pad(figures, 1, "edge"), [1, 2, 1], "valid").argmax())
    return _WEIGHTS[best], figures[best]


def map_by_scores(lists: Sequence[Shortlist], scores: Sequence[ArrayLike]) -> float:
    def order(one: Shortlist, given: ArrayLike) -> list[str]:
        return [one.ids[at] for at in np.argsort(np.negative(given), kind="stable")]

    return _mean_average_precision(map(order, lists, scores), lists)


def average_precision(order: Sequence[str], wanted: Collection[str]) -> float:
    ranks = [rank for rank, id in enumerate(order, 1) if id in wanted]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(wanted) if ranks else 0


def _mean_average_precision(orders: Iterable[Sequence[str]], lists: Sequence[Shortlist]) -> float:
    precisions = (average_precision(order, one.wanted) for order, one in zip(orders, lists, strict=True))
    return round(fmean(precisions), _DECIMALS)


def map_as_served(rival: str | None, held_out: Sequence[Shortlist], workshop: Workshop) -> float:
    service = RerankServiceStub(channel(workshop.settings, Service.RERANK))

    def order(one: Shortlist) -> list[str]:
        if not one.teaches:
            return one.ids
        request = RerankRequest.FromString(one.request)
        # The rival gets to read every candidate, however busy the machine is.
        request.budget_seconds = _RERANK_SECONDS
        with calling(Service.RERANK):
            answer = service.Rerank(request, timeout=2 * _RERANK_SECONDS)
        return [candidate.id for candidate in answer.candidates]

    def measure(folder: Path) -> None:
        (folder / "figure").write_text(str(_mean_average_precision(map(order, held_out), held_out)))

    key = rival or workshop.settings.rerank_model, held_out
    return float((workshop.kept("rival", key, measure) / "figure").read_text())
