"""What a search takes from behaviour, and what it leaves for the events that follow."""

import time
from collections.abc import Sequence

from forage.catalog import Index
from forage.hilbert.behaviour import hidden_in, judgements_of
from forage.sessions import Session
from forage.v1.common_pb2 import Judgement
from forage.v1.retrieval_pb2 import Placement
from forage.v1.session_pb2 import SavedQuery, ShownPage
from forage_gateway.backends import Backends

_TASTES = 20


def steer(query: SavedQuery, session: Session) -> None:
    """Bring the search up to date with the session's events. What is hidden is so for every need."""
    if not session.stored_events:
        return
    request = query.request
    request.excluded_ids.extend(sorted(hidden_in(session.events).difference(request.excluded_ids)))
    request.state.ClearField("judgements")
    request.state.judgements.extend(judgements_of(session.id, session.events, query.need))


def tastes_of(user_id: str | None, index: Index, using: Backends) -> list[Judgement]:
    likes = using.profiles.get(index.uid, user_id).likes(time.time()) if user_id else {}
    return [Judgement(id=id, weight=min(weight, 1)) for id, weight in list(likes.items())[:_TASTES]]


def new_page(query: SavedQuery, placed: Sequence[Placement]) -> list[ShownPage]:
    """The page that the request asks for, unless all of it has been shown before."""
    start = query.request.offset
    end = min(start + query.request.limit, len(placed))
    unseen = set(range(start, end)).difference(*(range(page.start, page.end) for page in query.pages))
    return [ShownPage(start=start, end=end, time=time.time())] if unseen else []
