"""Events, and the calls that read what they have shown."""

import itertools

from benchmarks.growth.interfaces import Cases, Via
from benchmarks.growth.reading import BOOK_WORDS, GOODS, search
from forage.services import Service
from forage.v1.common_pb2 import Scope
from forage.v1.feedback_pb2 import Event, MeasureScentRequest, RecommendRequest, RecordEventsRequest
from forage_gateway.feedback.entanglement import AnalysisBody
from forage_gateway.feedback.events import MOST_EVENTS
from tests.api import ids

CASES = Cases()
_ACTIONS = [{"action_name": "click"}, {"action_name": "dwell", "value": 40}, {"action_name": "save"}]


def _page(work, index, phrases, hits, user=None):
    """In a new session of a new user, unless one is named."""
    return index.search(next(phrases), limit=hits, cutoff=False, user_id=user or f"u{next(work.numbers)}")


def _events(answer, count):
    pairs = itertools.cycle(itertools.product(ids(answer), _ACTIONS))
    sent = {"query_id": answer["query_id"], "session_id": answer["session_id"]}
    return [sent | {"object_id": id} | action for id, action in itertools.islice(pairs, count)]


def _record(work, via, index, events):
    if via is Via.REST:
        return work.through.rest(f"{index.path}/events", events)
    owner = work.through.rest("/me", method="GET")()["id"]
    messages = [Event(event_id=str(next(work.numbers)), **event) for event in events]
    request = RecordEventsRequest(scope=Scope(index=index.name), owner=owner, events=messages)
    return work.through.grpc(Service.FEEDBACK, "RecordEvents", request)


def _busy_session(work, index, phrases, events, user=None):
    answer = _page(work, index, phrases, max(events // len(_ACTIONS), 20), user)
    _record(work, Via.REST, index, _events(answer, events))()
    return answer


@CASES.add(100, "events", Via.REST, Via.GRPC)
def batch_of_one_session(work, via, size):
    """Events of one session"""
    index = work.goods(GOODS)
    return _record(work, via, index, _events(_page(work, index, work.names, size // len(_ACTIONS)), size))


@CASES.add(100, "events", Via.REST, Via.GRPC)
def batch_without_a_search(work, via, size):
    """Events that no search led to"""
    index = work.goods(GOODS)
    saved = {"session_id": index.search(limit=0)["session_id"], "action_name": "save"}
    return _record(work, via, index, [saved | {"object_id": str(n)} for n in range(size)])


@CASES.add(5, "sessions", Via.REST, Via.GRPC)
def batch_of_many_sessions(work, via, size):
    """Events of many sessions"""
    index = work.goods(GOODS // 10)
    events = [event for _ in range(size) for event in _events(_page(work, index, work.names, 10), 6)]
    return _record(work, via, index, events)


@CASES.add(100, "earlier events", Via.REST, Via.GRPC)
def one_more_event(work, via, size):
    """One more event"""
    index = work.goods(GOODS)
    return _record(work, via, index, _events(_busy_session(work, index, work.names, size), 1))


@CASES.add(100, "earlier events", Via.REST)
def searching_after_events(work, via, size):
    """One more turn, after events"""
    index = work.goods(GOODS)
    session_id = _busy_session(work, index, work.names, size)["session_id"]
    return search(work, via, index, next(work.names), session_id=session_id, refine=True)


@CASES.add(100, "events", Via.REST, Via.GRPC)
def scent(work, via, size):
    """A session and its scent"""
    index = work.goods(GOODS)
    session_id = _busy_session(work, index, work.names, size)["session_id"]
    if via is Via.REST:
        return work.through.rest(f"/sessions/{session_id}", method="GET")
    request = MeasureScentRequest(scope=Scope(index=index.name), session_id=session_id)
    return work.through.grpc(Service.FEEDBACK, "MeasureScent", request)


def _recommend(work, via, index, session_id):
    if via is Via.REST:
        return work.through.rest(f"{index.path}/recommend", {"session_id": session_id})
    request = RecommendRequest(scope=Scope(index=index.name), session_id=session_id)
    return work.through.grpc(Service.FEEDBACK, "Recommend", request)


@CASES.add(3, "likes", Via.REST, Via.GRPC)
def recommending_photos(work, via, size):
    """Recommend photos"""
    index = work.gallery()
    answer = _busy_session(work, index, work.captions, size * len(_ACTIONS))
    return _recommend(work, via, index, answer["session_id"])


@CASES.add(1000, "documents", Via.REST, Via.GRPC)
def recommending_goods(work, via, size):
    """Recommend goods"""
    index = work.goods(size)
    return _recommend(work, via, index, _busy_session(work, index, work.names, 15)["session_id"])


@CASES.add(BOOK_WORDS, "words", Via.REST, Via.GRPC)
def recommending_after_a_book(work, via, size):
    """Recommend after a book"""
    index = work.library(size)
    session_id = index.search(limit=0)["session_id"]
    _record(work, Via.REST, index, [{"session_id": session_id, "object_id": "book", "action_name": "save"}])()
    return _recommend(work, via, index, session_id)


@CASES.add(100, "events", Via.REST)
def erasing(work, via, size):
    """Erase a user"""
    index, user = work.goods(GOODS), f"u{next(work.numbers)}"
    _busy_session(work, index, work.names, size, user)
    return work.through.rest(f"{index.path}/users/{user}", method="DELETE")


@CASES.add(200, "events", Via.REST)
def exporting(work, via, size):
    """Export the events"""
    index = work.bench.index(f"events-{size}", [{"id": n} for n in range(20)])
    export = work.through.rest(f"{index.path}/events", method="GET")
    while lacking := size - export().count(b"\n"):
        _busy_session(work, index, work.names, min(lacking, MOST_EVENTS))
    return export


@CASES.add(1500, "visits")
def analysing(work, via, size):
    """Analyse a log of visits"""
    known = work.bench.rows("visits.jsonl")
    visits = [
        visit | {"user": f"{visit['user']}-{n // len(known)}"}
        for n, visit in zip(range(size), itertools.cycle(known))
    ]
    if via is Via.REST:
        return work.through.rest("/feedback/analyze", {"visits": visits})
    if via is Via.GRPC:
        return work.through.grpc(Service.FEEDBACK, "Analyze", AnalysisBody(visits=visits).message())
    return work.through.command("analyze", work.through.file("visits.jsonl", visits), "--json")
