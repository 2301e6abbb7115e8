"""The calls of the feedback service."""

from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Any

from fastapi import Body, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, SkipValidation

from forage.disk import require_room
from forage.errors import ForageError
from forage.event_log import EventLog
from forage.rpc.status import calling
from forage.services import Service
from forage.v1.completion_pb2 import ForgetVisitorRequest
from forage.v1.feedback_pb2 import EraseUserRequest, GetUserRequest, RecordEventsRequest
from forage_gateway.feedback.entanglement import Analysis, AnalysisBody, Decomposition, UserEntanglement
from forage_gateway.feedback.events import MOST_EVENTS, EventBody, Recorded, event_of, exported, failed_event
from forage_gateway.feedback.recommending import Recommendations, RecommendBody, RecommendedHit, recommended
from forage_gateway.feedback.scent import Cue, HitScent, Strength
from forage_gateway.routes.parameters import Address, Admin, DocumentId, IndexName, Searcher, Using, router
from forage_gateway.routes.search import hits_of

routes = router("feedback")

_SECONDS, _ANALYSIS_SECONDS = 10, 120
_LINES_AT_ONCE = 500


class KnownUser(BaseModel):
    user_id: str
    last_seen: datetime


class UserView(BaseModel):
    user_id: str
    visits: int
    likes: list[Strength] = Field(description="Strongest first, and faded by age.")
    hidden: list[str]
    entanglement: UserEntanglement


class Erased(BaseModel):
    sessions: int
    events: int
    profile: bool


@routes.post("/indexes/{index}/events")
def record_events(
    key: Searcher,
    index: IndexName,
    events: Annotated[list[SkipValidation[EventBody]], Body(max_length=MOST_EVENTS)],
    address: Address,
    using: Using,
) -> Recorded:
    """In any order. A bad event is reported by itself, and the rest are kept."""
    require_room(using.settings.data)
    request = RecordEventsRequest(scope=key.scope(index), owner=key.id, address=address)
    positions, failures = [], {}
    for position, sent in enumerate(events):
        try:
            request.events.append(event_of(sent, key))
            positions.append(position)
        except ForageError as error:
            failures[position] = error.code.slug, error.message
    with calling(Service.FEEDBACK):
        recorded = using.feedback.RecordEvents(request, timeout=_SECONDS)
    failures |= {positions[at]: (failure.code, failure.message) for at, failure in recorded.failed.items()}
    return Recorded(
        accepted=recorded.accepted,
        repeated=len(events) - len(failures) - recorded.accepted,
        failed=[failed_event(at, events[at], *failures[at]) for at in sorted(failures)],
    )


@routes.get("/indexes/{index}/events", response_class=StreamingResponse)
def export_events(_: Admin, index: IndexName, using: Using) -> StreamingResponse:
    """The log as JSON Lines, oldest first."""
    lines = map(exported, EventLog(using.redis).events(using.catalog.get(index).uid))
    chunks = iter(lambda: b"".join(islice(lines, _LINES_AT_ONCE)), b"")
    return StreamingResponse(chunks, media_type="application/x-ndjson")


@routes.post("/indexes/{index}/recommend")
def recommend(
    key: Searcher,
    index: IndexName,
    body: Annotated[RecommendBody, Body(default_factory=RecommendBody)],
    request: Request,
    using: Using,
) -> Recommendations:
    """From the likes of the session and of its user."""
    query_id, found, candidates = recommended(key, using.catalog.get(index), body, using)
    scents: dict[str, Any] = {hit.id: dict(HitScent.model_validate(hit)) for hit in found.hits}
    return Recommendations(
        query_id=query_id,
        session_id=query_id.partition(".")[0],
        total=len(found.hits),
        interests=found.interests,
        modelled=found.modelled,
        hits=[
            RecommendedHit(**dict(hit) | scents[hit.id])
            for hit in hits_of(candidates, False, key, index, request, using)
        ],
        cues=[Cue.model_validate(cue) for cue in found.cues],
    )


@routes.get("/indexes/{index}/users")
def list_users(
    _: Admin, index: IndexName, using: Using, limit: Annotated[int, Query(ge=1, le=1000)] = 100
) -> list[KnownUser]:
    """Those who have a profile, the last seen first."""
    seen = using.profiles.latest_users(using.catalog.get(index).uid, limit)
    return [KnownUser(user_id=id, last_seen=datetime.fromtimestamp(at, UTC)) for id, at in seen.items()]


@routes.get("/indexes/{index}/users/{user_id}")
def get_user(_: Admin, index: IndexName, user_id: DocumentId, using: Using) -> UserView:
    with calling(Service.FEEDBACK):
        user = using.feedback.GetUser(GetUserRequest(index=index, user_id=user_id), timeout=_SECONDS)
    return UserView(
        user_id=user_id,
        visits=user.visits,
        likes=[Strength.model_validate(like) for like in user.likes],
        hidden=list(user.hidden),
        entanglement=UserEntanglement.of(user.behaviours, user.groups),
    )


@routes.delete("/indexes/{index}/users/{user_id}")
def erase_user(_: Admin, index: IndexName, user_id: DocumentId, using: Using) -> Erased:
    """Events, profile, sessions and query counts. After an error some may be left: call again."""
    # First for a restore that is under way, and last for a backup that began meanwhile.
    using.erasures.note(using.catalog.get(index), user_id)
    with calling(Service.FEEDBACK):
        erased = using.feedback.EraseUser(EraseUserRequest(index=index, user_id=user_id), timeout=_SECONDS)
    with calling(Service.COMPLETION):
        visitor = using.visitors.of_user(using.catalog.get(index), user_id)
        request = ForgetVisitorRequest(index=index, visitor=visitor)
        using.completion.ForgetVisitor(request, timeout=_SECONDS)
    using.erasures.note(using.catalog.get(index), user_id)
    return Erased.model_validate(erased, from_attributes=True)


@routes.post("/feedback/analyze")
def analyze(_: Admin, body: AnalysisBody, using: Using) -> Analysis:
    """Whether usefulness and behaviour are entangled. Nothing is stored."""
    with calling(Service.FEEDBACK):
        found = using.feedback.Analyze(body.message(), timeout=_ANALYSIS_SECONDS)
    return Analysis.of(
        found.whole,
        behaviours=list(found.behaviours),
        groups=[Decomposition.of(group) for group in found.groups],
        predictions=list(found.predictions),
    )
