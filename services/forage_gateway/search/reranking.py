"""A page from retrieval, re-ranked if the search asks for that."""

from collections.abc import Sequence

from pydantic import Field

from forage.catalog import Index
from forage.errors import ForageError
from forage.reranking import DEPTH
from forage.rpc.status import calling
from forage.services import Service
from forage.v1.common_pb2 import Candidate
from forage.v1.rerank_pb2 import Reranking, RerankRequest
from forage.v1.retrieval_pb2 import Placement, SearchRequest, SearchResponse
from forage.v1.session_pb2 import SavedQuery
from forage_gateway.backends import Backends
from forage_gateway.bodies import Body

# Well past the service's own budget, which it meets by reading fewer candidates.
_RERANK_SECONDS = 10


class RerankingFields(Body):
    """The fields of a search's body that concern re-ranking."""

    rerank: bool = Field(False, description="Re-rank the best hits with a neural model.")

    def reranking(self, user_id: str | None) -> Reranking:
        return Reranking(neural=self.rerank)


def ranked_page(query: SavedQuery, index: Index, using: Backends) -> SearchResponse:
    """Answer `query.request`. On a first page, what this adds to `query` is saved with it."""
    request = query.request
    lacking = request.offset + request.limit - len(request.placed)
    if query.reranking == Reranking() or request.sort or not request.state.vectors or lacking <= 0:
        return using.retrieval.search(request)

    # Every page re-ranks the same head, shown or not, so that its order does not depend on the paging.
    shown = {placement.id for placement in request.placed}
    placed = [
        Placement(id=candidate.id, score=candidate.score, parts=candidate.parts if request.explain else ())
        for candidate in _reranked(_head(request, using), query, index, using)
        if candidate.id not in shown
    ][:lacking]
    page = _copy(request)
    page.placed.extend(placed)
    found = using.retrieval.search(page)
    placed += found.placed
    found.ClearField("placed")
    found.placed.extend(placed)
    return found


def _head(request: SearchRequest, using: Backends) -> list[Candidate]:
    """The first stage's best. An empty page past them places them all, and makes no snippets."""
    head = _copy(request)
    head.ClearField("placed")
    head.ClearField("facets")
    head.offset, head.limit, head.explain = DEPTH, 0, True
    return [Candidate(id=p.id, score=p.score, parts=p.parts) for p in using.retrieval.search(head).placed]


def _reranked(head: list[Candidate], query: SavedQuery, index: Index, using: Backends) -> Sequence[Candidate]:
    if len(head) < 2:
        return head
    request = RerankRequest(
        index=index.name, state=query.request.state, reranking=query.reranking, candidates=head
    )
    try:
        with calling(Service.RERANK):
            return using.rerank.Rerank(request, timeout=_RERANK_SECONDS).candidates
    except ForageError:
        if Service.RERANK not in query.degraded:
            query.degraded.append(Service.RERANK)
        return head


def _copy(request: SearchRequest) -> SearchRequest:
    copy = SearchRequest()
    copy.CopyFrom(request)
    return copy
