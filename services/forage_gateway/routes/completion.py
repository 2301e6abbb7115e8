"""Completions and suggestions, and the imported log and blocked phrases behind them."""

from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from forage.catalog import Index
from forage.cells import Decimal
from forage.disk import require_room
from forage.hilbert.state import derive, live_turns
from forage.queries.blocked import MAX_BLOCKED, BlockedPhrases
from forage.queries.imported import ImportedQueries
from forage.rpc.status import calling
from forage.services import Service
from forage.text.wording import MAX_CHARACTERS
from forage.v1.common_pb2 import State
from forage.v1.completion_pb2 import CompleteRequest, SuggestRequest
from forage.v1.retrieval_pb2 import Include, SearchRequest
from forage.v1.session_pb2 import SavedQuery
from forage_gateway.access.keys import Key
from forage_gateway.backends import Backends
from forage_gateway.bodies import Body, Id, Image
from forage_gateway.query_log import logged_queries
from forage_gateway.routes.parameters import (
    Accepted,
    Address,
    Admin,
    IndexName,
    Searcher,
    Using,
    Writer,
    router,
)
from forage_gateway.search.behaviour import steer
from forage_gateway.search.pipeline import session_for
from forage_gateway.search.turns import encode
from forage_gateway.uploads import TAKES_RECORDS, File

routes = router("completion")

# Long enough to load a full log after a start.
_SECONDS = 30


class Keystroke(Body):
    prefix: str = Field("", max_length=MAX_CHARACTERS, description="Empty for the most useful queries.")
    limit: int = Field(10, ge=1, le=100)
    image: Image | None = None
    like: Id | None = Field(None, description="A stored document that the completions should describe.")
    session_id: Id | None = Field(None, description="Follow this session's need.")
    user_id: Id | None = None

    @model_validator(mode="after")
    def _one_example(self) -> Self:
        if self.image is not None and self.like:
            raise ValueError("Send `image` or `like`, not both")
        return self


class Completion(BaseModel):
    text: str = Field(description="A whole query, in lower case.")
    score: float = Field(description="Its share of the chance of all the candidates, 0 to 1.")


class Completions(BaseModel):
    completions: list[Completion] = Field(description="Best first.")


class Crossroads(Body):
    session_id: Id | None = Field(None, description="Without one, suggestions to begin with.")
    limit: int = Field(10, ge=1, le=100)
    filter: str | None = Field(None, description="That of the searches, which a session does not remember.")
    user_id: Id | None = None


class Suggestion(BaseModel):
    text: str = Field(description="A phrase to send as `q`, with `refine`.")
    score: float = Field(description="The chance that it is taken, times the bits that this would tell.")


class Suggestions(BaseModel):
    suggestions: list[Suggestion] = Field(description="Best first.")


class Blocked(Body):
    phrases: list[Annotated[str, Field(max_length=MAX_CHARACTERS, pattern=r"\S")]] = Field(
        max_length=MAX_BLOCKED
    )


@routes.post("/indexes/{index}/complete")
def complete(key: Searcher, index: IndexName, body: Keystroke, address: Address, using: Using) -> Completions:
    asked = using.catalog.get(index)
    scope, state = asked.pinned(key.scope(index)), _context(key, asked, body, using)
    request = CompleteRequest(scope=scope, prefix=body.prefix, limit=body.limit, state=state)
    with calling(Service.COMPLETION):
        found = using.completion.Complete(request, timeout=_SECONDS)
    visitor = using.visitors.of(asked, key.user(body.user_id), address)
    using.offers.note(index, visitor, body.prefix, [c.text for c in found.completions])
    return Completions(completions=[Completion(text=c.text, score=c.score) for c in found.completions])


@routes.post("/indexes/{index}/suggest")
def suggest(key: Searcher, index: IndexName, body: Crossroads, using: Using) -> Suggestions:
    """The phrases that best split the documents which the session's need still leaves likely."""
    found = using.catalog.get(index)
    session = session_for(key, found, body.session_id, body.user_id, using)
    turns = live_turns(session.log)
    search = SearchRequest(
        scope=found.pinned(key.scope(index, (body.filter or "").strip())),
        state=encode(turns, found, using),
        excluded_ids=[turn.like for turn in turns.values() if turn.like],
    )
    query = SavedQuery(request=search, need=session.need)
    steer(query, session)
    with calling(Service.COMPLETION):
        answer = using.completion.Suggest(
            SuggestRequest(search=query.request, limit=body.limit), timeout=_SECONDS
        )
    return Suggestions(
        suggestions=[Suggestion(text=s.text, score=s.chance * s.bits) for s in answer.suggestions]
    )


@routes.post("/indexes/{index}/queries", status_code=202, openapi_extra=TAKES_RECORDS)
def import_queries(
    _: Writer, index: IndexName, file: File, using: Using, decimal: Decimal | None = None
) -> Accepted:
    """Add to the log: rows of `q`, and optionally `count` and the `object_id` that was wanted."""
    found = using.catalog.get(index)
    require_room(using.settings.data, len(file[0]))
    rows, failed = logged_queries(*file, decimal)
    return Accepted(task_id=ImportedQueries(using.redis).submit(found, rows, failed))


@routes.delete("/indexes/{index}/queries", status_code=204)
def clear_queries(_: Writer, index: IndexName, using: Using) -> None:
    """Empty the imported log. Live queries stay."""
    ImportedQueries(using.redis).clear(using.catalog.get(index).uid)


@routes.get("/indexes/{index}/blocked-phrases")
def get_blocked_phrases(_: Admin, index: IndexName, using: Using) -> Blocked:
    return Blocked(phrases=BlockedPhrases(using.redis).get(using.catalog.get(index).uid))


@routes.put("/indexes/{index}/blocked-phrases")
def put_blocked_phrases(_: Admin, index: IndexName, body: Blocked, using: Using) -> Blocked:
    """Replace the list. From now on, no completion, suggestion or correction holds one of these."""
    BlockedPhrases(using.redis).replace(using.catalog.get(index).uid, body.phrases)
    return Blocked(phrases=sorted(set(body.phrases)))


def _context(key: Key, index: Index, body: Keystroke, using: Backends) -> State:
    """An example weighs as much as the whole of the session's need."""
    key.user(body.user_id)
    state = State()
    if body.session_id:
        session = session_for(key, index, body.session_id, body.user_id, using)
        state = derive(live_turns(session.log))
    if body.image is not None:
        # The encoder remembers the file, so later keystrokes and the search itself do not encode it again.
        seen = using.encoder.example(index.picture_model, using.images.load(body.image, "image"))
        state.vectors.add(example=True, weight=1, picture=seen.vector, patches=seen.patches)
    elif body.like:
        stored = using.retrieval.document(
            key.scope(index.name), body.like, Include(vectors=True, patches=True)
        )
        state.vectors.add(
            example=True,
            weight=1,
            text=stored.text_vector,
            picture=stored.picture_vector,
            patches=stored.patches,
        )
    return state
