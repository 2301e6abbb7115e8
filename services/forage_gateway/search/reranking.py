"""A page from retrieval, re-ranked if the search asks for that."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from forage.catalog import Index
from forage.errors import ForageError
from forage.reranking import DEPTH
from forage.rpc.status import calling
from forage.services import Service
from forage.v1.common_pb2 import Candidate
from forage.v1.rerank_pb2 import FitReaderRequest, Reranking, RerankRequest
from forage.v1.retrieval_pb2 import Placement, SearchRequest, SearchResponse
from forage.v1.session_pb2 import SavedQuery
from forage_gateway.backends import Backends
from forage_gateway.bodies import Body
from forage_gateway.search.metrics import Stage, stage

# Well past the service's own budget, which it meets by reading fewer candidates.
_RERANK_SECONDS = 10
_FIT_SECONDS = 3
# Fewer cannot show a leaning, so the service is not asked.
_FEWEST_VISITS = 4


def _as_weight(more: str, less: str) -> BeforeValidator:
    def read(value: object) -> object:
        if value in (more, less):
            return 1 if value == more else -1
        if isinstance(value, int | float) and not isinstance(value, bool) and -1 <= value <= 1:
            return value
        raise ValueError(f"it should be {more}, {less}, or a weight from 1 ({more}) to -1 ({less})")

    return BeforeValidator(read, json_schema_input_type=Literal[more, less] | float)


class Preferences(Body):
    """What is left out is taken from the user's feedback; 0 turns it off."""

    reading: Annotated[float, _as_weight("easy", "hard")] | None = None
    tone: Annotated[float, _as_weight("positive", "negative")] | None = None


class RerankingFields(Body):
    """The fields of a search's body that concern re-ranking."""

    rerank: bool = Field(False, description="Re-rank the best hits with a neural model.")
    prefer: Preferences | None = Field(None, description="Reorder the relevant texts to suit the reader.")

    def reranking(self, user_id: str | None) -> Reranking:
        prefer = self.prefer or Preferences()
        return Reranking(
            neural=self.rerank, understandability=prefer.reading, valence=prefer.tone, user_id=user_id or ""
        )


def ranked_page(query: SavedQuery, index: Index, using: Backends) -> SearchResponse:
    """Answer `query.request`. On a first page, what this adds to `query` is saved with it."""
    request, asked = query.request, query.reranking
    by_relevance = bool(request.state.vectors) and not request.sort
    if by_relevance and asked.user_id and index.contents.has_text:
        _add_own_preferences(query, index, using)
    asked.ClearField("user_id")
    lacking = request.offset + request.limit - len(request.placed)
    if not (by_relevance and lacking > 0 and (asked.neural or asked.understandability or asked.valence)):
        return _retrieved(request, using)

    # Every page re-ranks the same head, shown or not, so that its order does not depend on the paging.
    shown = {placement.id for placement in request.placed}
    placed = [
        Placement(id=candidate.id, score=candidate.score, parts=candidate.parts if request.explain else ())
        for candidate in _reranked(_head(request, using), query, index, using)
        if candidate.id not in shown
    ][:lacking]
    page = _copy(request)
    page.placed.extend(placed)
    found = _retrieved(page, using)
    placed += found.placed
    found.ClearField("placed")
    found.placed.extend(placed)
    return found


def _retrieved(request: SearchRequest, using: Backends) -> SearchResponse:
    with stage("retrieve"):
        return using.retrieval.search(request)


def _head(request: SearchRequest, using: Backends) -> list[Candidate]:
    """The first stage's best. An empty page past them places them all, and makes no snippets."""
    head = _copy(request)
    head.ClearField("placed")
    head.ClearField("facets")
    head.offset, head.limit, head.explain = DEPTH, 0, True
    return [Candidate(id=p.id, score=p.score, parts=p.parts) for p in _retrieved(head, using).placed]


def _reranked(head: list[Candidate], query: SavedQuery, index: Index, using: Backends) -> Sequence[Candidate]:
    if len(head) < 2:
        return head
    request = RerankRequest(
        index=index.name, state=query.request.state, reranking=query.reranking, candidates=head
    )
    with _or_degraded("rerank", query):
        return using.rerank.Rerank(request, timeout=_RERANK_SECONDS).candidates
    return head


def _add_own_preferences(query: SavedQuery, index: Index, using: Backends) -> None:
    asked = query.reranking
    if len(using.profiles.get(index.uid, asked.user_id).visits) < _FEWEST_VISITS:
        return
    with _or_degraded("reader", query):
        own = using.rerank.FitReader(
            FitReaderRequest(index=index.name, user_id=asked.user_id), timeout=_FIT_SECONDS
        )
        if not asked.HasField("understandability"):
            asked.understandability = own.understandability
        if not asked.HasField("valence"):
            asked.valence = own.valence


@contextmanager
def _or_degraded(name: Stage, query: SavedQuery) -> Iterator[None]:
    try:
        with stage(name), calling(Service.RERANK):
            yield
    except ForageError:
        if Service.RERANK not in query.degraded:
            query.degraded.append(Service.RERANK)


def _copy(request: SearchRequest) -> SearchRequest:
    copy = SearchRequest()
    copy.CopyFrom(request)
    return copy
