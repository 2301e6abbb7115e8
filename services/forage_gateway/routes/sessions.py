"""Looking into a session, and ending it."""

import math
from typing import Literal

from pydantic import BaseModel, Field

from forage.errors import Code, ForageError
from forage.hilbert.state import derive, entropy_of, live_turns
from forage.rpc.status import calling
from forage.services import Service
from forage.sessions import Session, session_not_found
from forage.v1.feedback_pb2 import MeasureScentRequest, MeasureScentResponse
from forage_gateway.access.keys import Key
from forage_gateway.backends import Backends
from forage_gateway.bodies import Corners, corners_of
from forage_gateway.feedback.scent import HitScent, Strength
from forage_gateway.routes.parameters import AnyKey, Using, router

routes = router("sessions")

_SCENT_SECONDS = 5


class TurnView(BaseModel):
    number: int = Field(description="For `drop_turn`. It stays the same when another turn is taken back.")
    q: str | None
    like: str | None
    image: bool
    box: Corners | None
    weight: float = Field(description="Its share of the state; 0 once a later turn has overruled it.")


class VectorView(BaseModel):
    turns: list[int]
    weight: float
    phrase: str
    unwanted: bool
    example: bool


class StateView(BaseModel):
    vectors: list[VectorView]
    entropy: float = Field(description="Von Neumann's, in bits. 0 when every turn points the same way.")
    settled: float = Field(description="From 0, when no two vectors have anything in common, to 1.")


class Gain(BaseModel):
    """In useful visits a page."""

    here: float = Field(description="On the latest pages of this need.")
    session: float = Field(description="The session's average.")


class SessionView(BaseModel):
    session_id: str
    index: str
    turns: list[TurnView]
    state: StateView
    scent: float = Field(description="Of this need, in seconds of attention; 0 until something is liked.")
    advice: Literal["stay", "leave"] = Field(description="`leave` once the gain here is below the session's.")
    gain: Gain
    visits: list[Strength] = Field(description="P(useful) of each document that this need has events on.")
    hits: list[HitScent] = Field(description="The latest page; empty until something is liked.")
    degraded: list[str] = Field(description="With `feedback` here, only the turns and the state are known.")


@routes.get("/sessions/{session_id}")
def get_session(key: AnyKey, session_id: str, using: Using) -> SessionView:
    """The current need."""
    session = _own(key, session_id, using)
    turns = live_turns(session.log)
    state = derive(turns)
    entropy = entropy_of(state)
    request = MeasureScentRequest(scope=key.scope(session.header.index), session_id=session.id)
    try:
        with calling(Service.FEEDBACK):
            trail, degraded = using.feedback.MeasureScent(request, timeout=_SCENT_SECONDS), []
    except ForageError:
        trail, degraded = MeasureScentResponse(), [Service.FEEDBACK.value]
    return SessionView(
        session_id=session.id,
        index=session.header.index,
        turns=[
            TurnView(
                number=number,
                q=turn.q or None,
                like=turn.like or None,
                image=turn.image,
                box=corners_of(turn.box) if turn.HasField("box") else None,
                weight=sum(v.weight / len(v.turns) for v in state.vectors if number in v.turns),
            )
            for number, turn in turns.items()
        ],
        state=StateView(
            vectors=[VectorView.model_validate(vector, from_attributes=True) for vector in state.vectors],
            entropy=entropy,
            settled=max(0.0, 1 - entropy / math.log2(max(len(state.vectors), 2))),
        ),
        scent=trail.scent,
        advice="leave" if trail.leave else "stay",
        gain=Gain(here=trail.gain_here, session=trail.gain_in_session),
        visits=[Strength.model_validate(visit) for visit in trail.visits],
        hits=[HitScent.model_validate(hit) for hit in trail.hits],
        degraded=degraded,
    )


@routes.delete("/sessions/{session_id}", status_code=204)
def delete_session(key: AnyKey, session_id: str, using: Using) -> None:
    using.sessions.delete(_own(key, session_id, using).id)


def _own(key: Key, session_id: str, using: Backends) -> Session:
    if "search" not in key.actions:
        raise ForageError(Code.FORBIDDEN, "This call needs a key with the action `search`.")
    session = using.sessions.find(session_id)
    if not session or not (key.is_admin or session.header.owner == key.id):
        raise session_not_found(session_id)
    index = using.catalog.find(session.header.index)
    if not index or index.edition != session.header.edition:
        raise session_not_found(session_id)
    return session
