"""Takes in a batch of events: each is checked against what its search showed, and then kept."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import accumulate

from redis.exceptions import RedisError

from forage.errors import Code, ForageError
from forage.event_log import LoggedEvent
from forage.hilbert.behaviour import ASSUMED, stored, visits_of
from forage.retrieval_client import RetrievalClient
from forage.sessions import Session, query_not_found, session_not_found
from forage.v1.common_pb2 import Failure
from forage.v1.feedback_pb2 import Event, RecordEventsRequest, RecordEventsResponse
from forage.v1.retrieval_pb2 import Include
from forage.v1.session_pb2 import SavedQuery, SessionEvent, SessionEvents
from forage.visits import Visit
from forage_feedback.memory import Memory
from forage_feedback.quality import count_events

KEPT_OF_A_SESSION, _SESSION_BYTES = 2000, 1_000_000
# On a long page, only the hits around the one that was chosen are taken to have been looked at.
_AROUND = 10
# Of an event's phrases, and of the ids around it, so that no entry of the log is large.
_CHARACTERS = 2000


class Batch:
    """One call's events."""

    def __init__(self, request: RecordEventsRequest, memory: Memory, retrieval: RetrievalClient) -> None:
        self._request, self._memory, self._retrieval = request, memory, retrieval
        self._index = memory.catalog.get(request.scope.index)
        self._session, self._query = cache(self._session_of), cache(self._query_of)
        self._shown = cache(lambda query_id: _Shown(self._query(query_id)))

    def record(self) -> RecordEventsResponse:
        response, by_session = RecordEventsResponse(), defaultdict(list)
        for place, event in enumerate(self._request.events):
            try:
                checked = self._checked(event)
                by_session[event.session_id].append((place, checked))
            except ForageError as error:
                response.failed[place].CopyFrom(Failure(code=error.code.slug, message=error.message))
        for session_id, placed in by_session.items():
            try:
                response.accepted += self._keep(session_id, [event for _, event in placed])
            except ForageError as error:
                for place, _ in placed:
                    response.failed[place].CopyFrom(Failure(code=error.code.slug, message=error.message))
        return response

    def _checked(self, event: Event) -> SessionEvent:
        checked = SessionEvent(
            event_id=event.event_id,
            object_id=event.object_id,
            action_name=event.action_name,
            value=event.value,
            time=time.time(),
        )
        if event.query_id:
            query = self._query(event.query_id)
            checked.MergeFrom(self._shown(event.query_id).place_of(event))
        elif event.object_id not in self._reached_otherwise:
            message = f"`object_id` is `{event.object_id[:200]}`, and the index has no such document."
            raise ForageError(Code.DOCUMENT_NOT_FOUND, message)
        session = self._session(event.session_id, event.user_id)
        checked.need = query.need if event.query_id else session.need
        return checked

    def _keep(self, session_id: str, events: Sequence[SessionEvent]) -> int:
        """Give the number that were new."""
        memory, uid = self._memory, self._index.uid
        while True:
            session = self._session_of(session_id)
            user_id = session.header.user_id or None
            visitor = memory.visitors.of(self._index, user_id, self._request.address)
            known = {event.event_id: event for event in session.events.events}
            new = [event for event in events if known.setdefault(event.event_id, event) is event]
            if not new:
                return 0
            log = SessionEvents(events=known.values(), reading=stored(ASSUMED.reading))
            own = visits_of(session_id, log)
            if user_id:
                own = list(memory.profiles.get(uid, user_id).with_visits(own).visits)
            log.reading.CopyFrom(stored(memory.ratings.meaning(uid, visitor, own).reading))
            if memory.sessions.replace_events(session, _bounded(log)):
                break
        try:
            self._remember(session, visitor, log, new)
        except RedisError:
            # The client will send them again, and they must not then pass for repeats.
            self._take_back(session_id, new)
            raise
        count_events(session.events.events, new, lambda number: self._query(f"{session_id}.{number}"))
        return len(new)

    def _remember(
        self, session: Session, visitor: str, log: SessionEvents, new: Sequence[SessionEvent]
    ) -> None:
        """Only what a search led to reaches beyond its session, so only that counts towards these visits."""
        memory, uid, user_id = self._memory, self._index.uid, session.header.user_id or None
        searched = SessionEvents(events=(event for event in log.events if event.query), reading=log.reading)
        visits = {(v.need, v.object_id, False): v for v in visits_of(session.id, searched)}
        if not all(event.query for event in new):
            visits |= {(v.need, v.object_id, True): v for v in visits_of(session.id, log)}
        entries = [
            self._entry(event, visits[event.need, event.object_id, not event.query], user_id, visitor)
            for event in new
        ]
        memory.note(uid)
        if shared := list({entry.visit.key: entry.visit for entry in entries if entry.query_id}.values()):
            memory.ratings.add(uid, visitor, shared)
            if user_id:
                memory.profiles.add(uid, user_id, shared)
        # Last, as it is the one write that would count twice if it were repeated.
        memory.log.append(uid, entries)

    def _entry(self, event: SessionEvent, visit: Visit, user_id: str | None, visitor: str) -> LoggedEvent:
        query_id = f"{visit.session_id}.{event.query}" if event.query else None
        if query_id:
            query = self._query(query_id)
            like = next((vector.like for vector in query.request.state.vectors if vector.like), None)
            turns = _fitting(phrase[: _CHARACTERS // 4] for phrase in query.phrases)
            visit = visit.model_copy(update={"turns": turns, "like": like})
        return LoggedEvent(
            event_id=event.event_id,
            action_name=event.action_name,
            value=event.value if event.action_name in ("dwell", "scroll", "rate") else None,
            query_id=query_id,
            position=event.position + 1 if query_id else None,
            user_id=user_id,
            visitor=visitor,
            visit=visit,
        )

    def _take_back(self, session_id: str, events: Sequence[SessionEvent]) -> None:
        ids = {event.event_id for event in events}
        while session := self._memory.sessions.find(session_id):
            rest = (event for event in session.events.events if event.event_id not in ids)
            log = SessionEvents(events=rest, reading=session.events.reading)
            if self._memory.sessions.replace_events(session, log):
                return

    def _session_of(self, session_id: str, user_id: str = "") -> Session:
        session = self._memory.sessions.find(session_id)
        if not session or not session.belongs_to(self._request.owner, self._index.edition):
            raise session_not_found(session_id)
        return self._memory.sessions.claim(session, user_id)

    def _query_of(self, query_id: str) -> SavedQuery:
        query = self._memory.sessions.find_query(query_id)
        if not query or not query.session.belongs_to(self._request.owner, self._index.edition):
            raise query_not_found(query_id)
        return query.saved

    @cached_property
    def _reached_otherwise(self) -> set[str]:
        """The documents of the events without a query, as far as the caller may see them."""
        ids = sorted({event.object_id for event in self._request.events if not event.query_id})
        return {document.id for document in self._retrieval.documents(self._request.scope, ids, Include())}


class _Shown:
    """What one query has shown."""

    def __init__(self, query: SavedQuery) -> None:
        self._pages, self._ids = query.pages, [placement.id for placement in query.request.placed]
        self._positions = {id: position for position, id in enumerate(self._ids)}

    def place_of(self, event: Event) -> SessionEvent:
        position = self._positions.get(event.object_id, -1)
        page = next((page for page in self._pages if page.start <= position < page.end), None)
        if not page:
            raise ForageError(
                Code.INVALID_EVENT,
                f"`object_id` is `{event.object_id[:200]}`, which `{event.query_id}` did not show. Leave "
                "`query_id` out for a document that was reached in another way.",
            )
        start = max(page.start, min(position + 2, page.end) - _AROUND)
        beside = (id for id in self._ids[start : min(start + _AROUND, page.end)] if id != event.object_id)
        number = int(event.query_id.partition(".")[2])
        return SessionEvent(query=number, position=position, beside=_fitting(beside))


def _fitting(texts: Iterable[str]) -> tuple[str, ...]:
    listed = list(texts)
    lengths = accumulate(map(len, listed))
    return tuple(text for text, length in zip(listed, lengths, strict=True) if length <= _CHARACTERS)


def _bounded(log: SessionEvents) -> SessionEvents:
    """The latest events. A `hide` goes last, since its loss would show."""
    if len(log.events) <= KEPT_OF_A_SESSION and log.ByteSize() <= _SESSION_BYTES:
        return log
    events = sorted(log.events, key=lambda e: (e.action_name == "hide", e.time), reverse=True)
    sizes = accumulate(event.ByteSize() for event in events[:KEPT_OF_A_SESSION])
    return SessionEvents(events=events[: sum(size <= _SESSION_BYTES for size in sizes)], reading=log.reading)
