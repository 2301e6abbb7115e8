"""Recommendations are saved like a search, so that they take events and have further pages."""

from pydantic import BaseModel, Field

from forage.catalog import Index
from forage.rpc.status import calling
from forage.services import Service
from forage.v1.common_pb2 import Candidate
from forage.v1.feedback_pb2 import RecommendRequest, RecommendResponse
from forage.v1.retrieval_pb2 import Placement, SearchRequest
from forage.v1.session_pb2 import NeedLog, SavedQuery
from forage_gateway.access.keys import Key
from forage_gateway.backends import Backends
from forage_gateway.bodies import Body, Id
from forage_gateway.feedback.scent import Cue
from forage_gateway.search.answer import Hit
from forage_gateway.search.behaviour import new_page
from forage_gateway.search.pipeline import session_for

_SECONDS = 30


class RecommendBody(Body):
    session_id: Id | None = None
    user_id: Id | None = None
    cue: str | None = Field(None, max_length=1000, description="The label of a cue that every hit must have.")
    limit: int = Field(10, ge=0, le=100)
    filter: str | None = None


class RecommendedHit(Hit):
    scent: float = Field(description="The sum over its cues.")
    cues: list[Cue] = Field(description="The strongest few.")


class Recommendations(BaseModel):
    query_id: str = Field(description="For events, and for further pages from the search call.")
    session_id: str
    total: int
    interests: int = Field(description="How many separate interests the likes form.")
    modelled: bool = Field(description="Whether the interested-or-not model took part.")
    hits: list[RecommendedHit] = Field(description="Empty until something is liked.")
    cues: list[Cue]


def recommended(
    key: Key, index: Index, body: RecommendBody, using: Backends
) -> tuple[str, RecommendResponse, list[Candidate]]:
    """The query's id, the whole list, and its first page."""
    session = session_for(key, index, body.session_id, body.user_id, using)
    scope = key.scope(index.name, (body.filter or "").strip())
    request = RecommendRequest(
        scope=scope, session_id=body.session_id or "", user_id=session.header.user_id, cue=body.cue or ""
    )
    with calling(Service.FEEDBACK):
        found: RecommendResponse = using.feedback.Recommend(request, timeout=_SECONDS)
    placed = [Placement(id=hit.id, score=1 / rank) for rank, hit in enumerate(found.hits, 1)]
    query = SavedQuery(
        request=SearchRequest(scope=scope, placed=placed, limit=min(body.limit, len(placed))),
        total=len(placed),
        total_is_exact=True,
    )
    candidates = using.retrieval.search(query.request).candidates
    query.pages.extend(new_page(query, placed))
    while not (query_id := using.sessions.save(session, NeedLog(), query, new_need=False)):
        session = session_for(key, index, body.session_id, body.user_id, using)
    return query_id, found, list(candidates)
