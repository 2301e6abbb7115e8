"""Sets new orders of the held-out needs' pictures against what a search gives now."""

from collections.abc import Sequence
from statistics import fmean

from forage.v1.retrieval_pb2 import PictureOrder
from forage_trainer.lesson import Verdict
from forage_trainer.reordering.shortlists import Shortlist, request_for
from forage_trainer.workshop import Workshop

_PAGE = 10
_DECIMALS = 4


def verdict(
    lists: Sequence[Shortlist], orders: Sequence[list[str]], rival: str | None, workshop: Workshop
) -> Verdict:
    has_words = workshop.index.contents.has_text or workshop.index.contents.mean_length

    def page(one: Shortlist, order: list[str] | None) -> list[str]:
        """With no order, the active model's."""
        # Where pictures alone rank, a search's answer is known without making it.
        alone = not has_words and not any(vector.unwanted for vector in one.state.vectors)
        if alone and (order is not None or not rival):
            return (order or one.ids)[:_PAGE]
        request = request_for(one.state, one.like, _PAGE, workshop)
        if order is not None:
            request.picture_order.CopyFrom(PictureOrder(ids=order))
        return [placement.id for placement in workshop.retrieval.search(request).placed]

    before = _figures([page(one, None) for one in lists], lists)
    after = _figures([page(one, order) for one, order in zip(lists, orders, strict=True)], lists)
    return Verdict("MRR@10", before["MRR@10"], after["MRR@10"], {"before": before, "after": after})


def _figures(pages: Sequence[list[str]], lists: Sequence[Shortlist]) -> dict[str, float]:
    reciprocals = [
        next((1 / rank for rank, id in enumerate(page, 1) if id in one.wanted), 0)
        for page, one in zip(pages, lists, strict=True)
    ]
    figures: dict[str, list[float]] = {
        "MRR@10": reciprocals,
        "R@1": [reciprocal == 1 for reciprocal in reciprocals],
        "R@10": [reciprocal > 0 for reciprocal in reciprocals],
    }
    return {name: round(fmean(values), _DECIMALS) for name, values in figures.items()}
