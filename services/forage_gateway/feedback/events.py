"""Events as they come in, and as they are exported."""

import secrets
from datetime import UTC, datetime
from typing import Any, Literal, Self

import orjson
from pydantic import BaseModel, Field, ValidationError, model_validator

from forage.errors import Code, ForageError
from forage.event_log import LoggedEvent
from forage.v1.feedback_pb2 import Event
from forage_gateway.access.keys import Key
from forage_gateway.bodies import Body, Id
from forage_gateway.failures import describe

MOST_EVENTS = 1000
_VALUES = {"dwell": (86_400, "seconds, 0 to 86400"), "scroll": (1, "0 to 1"), "rate": (1, "0 to 1")}


class EventBody(Body):
    event_id: Id | None = Field(None, description="With one, an event that is sent again counts once.")
    session_id: Id | None = Field(None, description="Needed when `query_id` is left out.")
    query_id: Id | None = Field(None, description="Without it, the event moves its session alone.")
    object_id: Id
    action_name: Literal["click", "dwell", "scroll", "bookmark", "save", "hide", "rate"]
    value: float | None = Field(None, description="Seconds of a `dwell`; 0 to 1 for `scroll` and `rate`.")
    user_id: Id | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.action_name in _VALUES:
            most, wanted = _VALUES[self.action_name]
            if self.value is None or not 0 <= self.value <= most:
                came = "missing" if self.value is None else self.value
                raise ValueError(f"`value` is {came}, and a `{self.action_name}` needs {wanted}")
        if not self.session_id and not self.query_id:
            raise ValueError("Send the `query_id` or the `session_id` of an earlier answer")
        return self


class FailedEvent(BaseModel):
    position: int = Field(description="In the batch, from 0.")
    event_id: str | None
    code: str
    message: str


class Recorded(BaseModel):
    accepted: int = Field(description="New events, which are now in effect.")
    repeated: int = Field(description="Events that had come before.")
    failed: list[FailedEvent]


def event_of(sent: Any, key: Key) -> Event:
    if not isinstance(sent, dict):
        raise ForageError(Code.INVALID_EVENT, f"The event is {sent!r:.60}, and should be a JSON object.")
    try:
        body = EventBody.model_validate(sent)
    except ValidationError as error:
        problem = error.errors()[0]
        raise ForageError(Code.INVALID_EVENT, describe({**problem, "loc": ("", *problem["loc"])})) from None
    session_id = (body.query_id or "").partition(".")[0] or body.session_id or ""
    if body.session_id not in (None, session_id):
        message = (
            f"`query_id` is `{body.query_id!s:.80}`, which is not of the session `{body.session_id:.80}`."
        )
        raise ForageError(Code.QUERY_NOT_FOUND, message)
    return Event(
        event_id=body.event_id or secrets.token_hex(16),
        session_id=session_id,
        query_id=body.query_id or "",
        object_id=body.object_id,
        action_name=body.action_name,
        value=body.value,
        user_id=key.user(body.user_id) or "",
    )


def failed_event(position: int, sent: Any, code: str, message: str) -> FailedEvent:
    id = sent.get("event_id") if isinstance(sent, dict) else None
    return FailedEvent(
        position=position, event_id=None if id is None else str(id), code=code, message=message
    )


def exported(event: LoggedEvent) -> bytes:
    visit = event.visit
    line = event.model_dump(exclude={"format", "visit"})
    line |= visit.model_dump(include={"session_id", "object_id", "turns", "like", "passed_over", "strength"})
    line["timestamp"] = datetime.fromtimestamp(visit.time, UTC)
    return orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE)
