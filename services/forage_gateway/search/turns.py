"""Makes a request into a turn, and a need's turns into the state that retrieval ranks against."""

from collections.abc import Mapping

from forage.catalog import Index
from forage.errors import Code, ForageError
from forage.hilbert.state import derive
from forage.patch_map import PatchMap
from forage.v1.common_pb2 import Box, Scope, State, StateVector
from forage.v1.retrieval_pb2 import Include
from forage.v1.session_pb2 import Clause, Turn
from forage.vectors import pack
from forage_gateway.backends import Backends
from forage_gateway.search.clauses import clauses_of
from forage_gateway.search.regions import direction_of
from forage_gateway.search.request import SearchBody

# What the picture model's 64 tokens hold.
_GIST_WORDS = 44


def turn_of(body: SearchBody, index: Index, scope: Scope, refining: bool, using: Backends) -> Turn | None:
    """The example is encoded at once, for a turn cannot do without it. Phrases wait for `encode`."""
    box = Box(x0=body.box[0], y0=body.box[1], x1=body.box[2], y1=body.box[3]) if body.box else None
    example = None
    if body.image is not None:
        example = _uploaded(using.images.load(body.image, "image"), box, index, using)
    elif body.like:
        example = _stored(body.like, box, scope, using)
    clauses = [Clause(vector=example)] if example else []
    clauses += clauses_of(body.q or "", refining or example is not None)
    return (
        Turn(q=body.q or "", like=body.like or "", image=body.image is not None, box=box, clauses=clauses)
        if clauses
        else None
    )


def encode(turns: Mapping[int, Turn], index: Index, using: Backends) -> State:
    """Fill in the directions that the turns lack, and derive their state. It calls each model once."""
    clauses = [clause for turn in turns.values() for clause in turn.clauses]
    wanted = [clause for clause in clauses if not clause.vector.unwanted]
    gists = State()
    if index.contents.has_text:
        lacking = [clause.vector for clause in clauses if clause.vector.phrase and not clause.vector.text]
        gist = _gist([clause.vector.phrase for clause in wanted])
        vectors = using.encoder.texts(index.text_model, [vector.phrase for vector in lacking] + gist)
        for vector, direction in zip(lacking, vectors, strict=False):
            vector.text = pack(direction)
        gists.text_gist = pack(vectors[-1]) if gist else b""
    if index.contents.has_pictures:
        unseen = [clause for clause in clauses if clause.picture_phrase and not clause.vector.picture]
        gist = _gist([clause.picture_phrase for clause in wanted])
        vectors = using.encoder.texts(
            index.picture_model, [clause.picture_phrase for clause in unseen] + gist
        )
        for clause, direction in zip(unseen, vectors, strict=False):
            clause.vector.picture = pack(direction)
        gists.picture_gist = pack(vectors[-1]) if gist else b""
    state = derive(turns)
    state.MergeFrom(gists)
    return state


def _gist(phrases: list[str]) -> list[str]:
    """The phrases as one text, if there are several. Where they do not all fit, the middle ones go."""
    kept = list({phrase.casefold(): phrase for phrase in phrases if phrase}.values())
    while len(kept) > 2 and sum(len(phrase.split()) for phrase in kept) > _GIST_WORDS:
        del kept[1]
    return [", ".join(kept)] if len(kept) > 1 else []


def _uploaded(file: bytes, box: Box | None, index: Index, using: Backends) -> StateVector:
    [picture] = using.encoder.pictures(index.picture_model, [file], box=box)
    if isinstance(picture, ForageError):
        raise ForageError(picture.code, f"`image` cannot be used. {picture.message}")
    return StateVector(example=True, region=box is not None, picture=picture.vector)


def _stored(id: str, box: Box | None, scope: Scope, using: Backends) -> StateVector:
    stored = using.retrieval.document(scope, id, Include(vectors=True, patches=box is not None))
    if box is None:
        return StateVector(example=True, text=stored.text_vector, picture=stored.picture_vector)
    if not stored.patches:
        raise ForageError(
            Code.INVALID_REQUEST, f"`box` needs a picture, and the document `{id[:200]}` has none."
        )
    region = direction_of(box, PatchMap.from_bytes(stored.patches))
    return StateVector(example=True, region=True, picture=pack(region))
