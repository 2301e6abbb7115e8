"""Follows a session's pages and visits to its scent, and to the advice to stay or to leave."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence

from forage.hilbert.behaviour import visits_of
from forage.sessions import Session
from forage.v1.feedback_pb2 import MeasureScentResponse, VisitStrength
from forage.v1.session_pb2 import SavedQuery
from forage.visits import Visit
from forage_feedback import scent

# The newest page has not failed the searcher until they have had the time to look at it.
_SECONDS_TO_LOOK = 10
_MOST_HITS = 50

# When a page was shown, its query's number, and its need's.
_Page = tuple[float, int, int]


def measured(session: Session, queries: Mapping[int, SavedQuery]) -> MeasureScentResponse:
    visits = visits_of(session.id, session.events)
    gains = _gains(session, queries, visits)
    pages = sorted(
        (page.time, number, query.need) for number, query in queries.items() for page in query.pages
    )
    if pages and pages[-1] not in gains and time.time() - pages[-1][0] < _SECONDS_TO_LOOK:
        pages.pop()
    here, average = scent.rates_of_gain(
        [gains[page] for page in pages if page[2] == session.need],
        [gains[page] for page in pages if page[2] != session.need],
    )
    return MeasureScentResponse(
        scent=scent.of_need(visits, session.need, needs=session.need),
        gain_here=here,
        gain_in_session=average,
        leave=here < average,
        visits=[VisitStrength(id=v.object_id, strength=v.strength) for v in visits if v.need == session.need],
    )


def latest_hits(queries: Mapping[int, SavedQuery]) -> list[str]:
    pages = [(page, query) for query in queries.values() for page in query.pages]
    if not pages:
        return []
    page, query = max(pages, key=lambda shown: shown[0].time)
    return [placement.id for placement in query.request.placed[page.start : page.end][:_MOST_HITS]]


def _gains(
    session: Session, queries: Mapping[int, SavedQuery], visits: Sequence[Visit]
) -> dict[_Page, float]:
    """Each visit's gain goes to the first page that led to it."""
    unspent = {(visit.need, visit.object_id): scent.gain(visit) for visit in visits}
    gains: dict[_Page, float] = defaultdict(float)
    for event in sorted(session.events.events, key=lambda event: event.query):
        pages = queries[event.query].pages if event.query in queries else ()
        if page := next((page for page in pages if page.start <= event.position < page.end), None):
            gains[page.time, event.query, event.need] += unspent.pop((event.need, event.object_id), 0)
    return gains
