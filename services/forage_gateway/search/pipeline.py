"""The order of calls in a search. The session is saved last, so a search that fails leaves it as it was."""

from collections.abc import Sequence
from dataclasses import dataclass

from forage.catalog import Index
from forage.errors import Code, ForageError
from forage.hilbert.state import MAX_TURNS, derive, live_turns
from forage.rpc.status import calling
from forage.services import Service
from forage.sessions import Query, Session, query_not_found, session_not_found
from forage.v1.common_pb2 import Candidate
from forage.v1.patches_pb2 import MarkCandidatesRequest
from forage.v1.retrieval_pb2 import Facet, SearchRequest, SearchResponse
from forage.v1.session_pb2 import NeedLog, SavedQuery, Turn
from forage_gateway.access.keys import Key
from forage_gateway.backends import Backends
from forage_gateway.search.behaviour import new_page, steer, tastes_of
from forage_gateway.search.metrics import count_search, stage
from forage_gateway.search.request import SearchBody
from forage_gateway.search.reranking import ranked_page
from forage_gateway.search.turns import encode, turn_of
from forage_gateway.search.wording import Wording

# Turns and their takings back, so that the log of a need stays small.
_MOST_ENTRIES = 8 * MAX_TURNS
_PATCHES_SECONDS = 5


@dataclass(frozen=True)
class Page:
    query_id: str
    session_id: str
    query: SavedQuery
    candidates: Sequence[Candidate]
    facets: Sequence[Facet]
    degraded: list[str]


class Search:
    """One request's search of one index."""

    def __init__(self, key: Key, index: Index, body: SearchBody, address: str, using: Backends) -> None:
        self._key, self._index, self._body, self._using = key, index, body, using
        self._address = address

    def run(self) -> Page:
        try:
            return self._further_page(self._body.query_id) if self._body.query_id else self._first_page()
        except ForageError:
            asked, self._index = self._index, self._using.catalog.get(self._index.name)
            if asked.edition == self._index.edition:
                raise
        # A rebuild has just ended, and retrieval refused the old model's vectors.
        return self.run()

    def _first_page(self) -> Page:
        body, index, session = self._body, self._index, self._session()
        log = session.log if body.continues else NeedLog()
        news, user_id = NeedLog(), session.header.user_id or None
        if body.drop_turn:
            news.entries.add(dropped=body.drop_turn)
        visitor = self._using.visitors.of(index, user_id, self._address)
        wording, corrected, degraded = Wording(self._key, index, visitor, self._using), None, []
        if body.q and body.typos:
            try:
                corrected = wording.corrected(body.q)
            except ForageError:
                degraded.append(Service.COMPLETION)
        body = body.model_copy(update={"q": corrected or body.q})
        refining = bool(live_turns(log))
        with stage("turn"):
            turn = turn_of(body, index, index.pinned(self._key.scope(index.name)), refining, self._using)
        if turn:
            news.entries.add(turn=turn)
        turns = _turns_after(log, news)

        outage = None
        try:
            with stage("encode"):
                state = encode(turns, index, self._using)
        except ForageError as error:
            state, outage = derive(turns), error
        if turn:
            news.entries[-1].turn.CopyFrom(turns[max(turns)])
        request = SearchRequest(
            scope=index.pinned(self._key.scope(index.name, (body.filter or "").strip())),
            state=state,
            excluded_ids=[turn.like for turn in turns.values() if turn.like],
            cutoff=body.cutoff,
            sort=body.sort_keys,
            facets=body.facets,
            offset=body.offset,
            limit=body.limit,
            explain=body.explain,
        )
        query = SavedQuery(
            request=request,
            patches=body.patches,
            degraded=degraded + [Service.ENCODER] * bool(outage),
            corrected_q=corrected or "",
            reranking=body.reranking(user_id),
            need=_need_of(session, body),
            phrases=[turn.q for turn in turns.values() if turn.q],
        )
        query.request.state.tastes.extend(tastes_of(user_id, index, self._using))
        steer(query, session)
        found = ranked_page(query, index, self._using)
        if outage and not found.total:
            # Words alone found nothing, which does not show that there is nothing.
            raise ForageError(Code.UNAVAILABLE, outage.message)

        query.total, query.total_is_exact = found.total, found.total_is_exact
        query.request.placed.extend(found.placed)
        query.pages.extend(new_page(query, query.request.placed))
        while not (query_id := self._save(session, news, query)):
            # Another request got in first. Both turns stand, if there is room for this one.
            session = self._session()
            _turns_after(session.log if body.continues else NeedLog(), news)
            query.need = _need_of(session, body)
        if body.q:
            self._using.offers.count_search(index.name, visitor, self._body.q or "")
            opens_need = not refining and body.image is None and not body.like
            wording.count(body.q, found.total, opens_need)
        page = self._page(query_id, session, query, found)
        count_search("refinement" if refining else "first" if turns else "browse", query.total, page.degraded)
        return page

    def _further_page(self, query_id: str) -> Page:
        while True:
            stored = self._query(query_id)
            query = stored.saved
            query.request.offset, query.request.limit = self._body.offset, self._body.limit
            if not query.need:
                # A list of recommendations ends where its positions do.
                query.request.offset = min(self._body.offset, query.total)
                query.request.limit = min(self._body.limit, query.total - query.request.offset)
            steer(query, stored.session)
            found = ranked_page(query, self._index, self._using)
            more = SavedQuery(request=SearchRequest(placed=found.placed))
            more.pages.extend(new_page(query, [*query.request.placed, *found.placed]))
            # If another page has fixed positions meanwhile, this one is ranked again around them.
            if self._using.sessions.extend(stored, more):
                page = self._page(query_id, stored.session, query, found)
                count_search("page", query.total, page.degraded)
                return page

    def _page(self, query_id: str, session: Session, query: SavedQuery, found: SearchResponse) -> Page:
        candidates, degraded = found.candidates, list(query.degraded)
        if query.patches and candidates:
            request = MarkCandidatesRequest(
                scope=query.request.scope, state=query.request.state, candidates=candidates
            )
            try:
                with stage("patches"), calling(Service.PATCHES):
                    candidates = self._using.patches.MarkCandidates(
                        request, timeout=_PATCHES_SECONDS
                    ).candidates
            except ForageError:
                degraded.append(Service.PATCHES)
        return Page(query_id, session.id, query, candidates, found.facets, degraded)

    @stage("save")
    def _save(self, session: Session, news: NeedLog, query: SavedQuery) -> str | None:
        return self._using.sessions.save(session, news, query, new_need=not self._body.continues)

    @stage("session")
    def _session(self) -> Session:
        return session_for(self._key, self._index, self._body.session_id, self._body.user_id, self._using)

    @stage("session")
    def _query(self, query_id: str) -> Query:
        query = self._using.sessions.find_query(query_id)
        if not query or not query.session.belongs_to(self._key.id, self._index.edition):
            raise query_not_found(query_id)
        return query


def session_for(key: Key, index: Index, session_id: str | None, user: str | None, using: Backends) -> Session:
    """The one that a request names, or a new one."""
    user_id = key.user(user)
    if not session_id:
        return Session.begin(key.id, index.name, index.edition, user_id)
    session = using.sessions.find(session_id)
    if not session or not session.belongs_to(key.id, index.edition):
        raise session_not_found(session_id)
    return using.sessions.claim(session, user_id)


def _need_of(session: Session, body: SearchBody) -> int:
    return session.need if session.need and body.continues else session.need + 1


def _turns_after(log: NeedLog, news: NeedLog) -> dict[int, Turn]:
    """The need's turns once the new entries are in, if those are allowed."""
    before = live_turns(log)
    for entry in news.entries:
        if entry.dropped and entry.dropped not in before:
            raise ForageError(
                Code.INVALID_REQUEST,
                f"`drop_turn` is {entry.dropped}, and the need's turns are {list(before)}.",
            )
    whole = NeedLog(entries=[*log.entries, *news.entries])
    turns = live_turns(whole)
    if len(turns) > MAX_TURNS or len(whole.entries) > _MOST_ENTRIES:
        raise ForageError(
            Code.TOO_MANY_TURNS,
            f"A need holds up to {MAX_TURNS} turns, and up to {_MOST_ENTRIES} changes in all. Take a "
            "turn back with `drop_turn`, or leave `refine` out to begin a new need.",
        )
    return turns
