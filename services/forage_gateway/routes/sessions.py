"""Looking into a session, and ending it."""

import math

from pydantic import BaseModel, Field

from forage.errors import Code, ForageError
from forage.hilbert.state import derive, entropy_of, live_turns
from forage.sessions import Session, session_not_found
from forage_gateway.access.keys import Key
from forage_gateway.backends import Backends
from forage_gateway.bodies import Corners, corners_of
from forage_gateway.routes.parameters import AnyKey, Using, router

routes = router("sessions")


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


class SessionView(BaseModel):
    session_id: str
    index: str
    turns: list[TurnView]
    state: StateView


@routes.get("/sessions/{session_id}")
def get_session(key: AnyKey, session_id: str, using: Using) -> SessionView:
    """The current need."""
    session = _own(key, session_id, using)
    turns = live_turns(session.log)
    state = derive(turns)
    entropy = entropy_of(state)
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
    return session
