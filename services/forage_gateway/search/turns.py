"""Makes a request into a turn, and a need's turns into the state that retrieval ranks against."""

from collections.abc import Mapping

from forage.catalog import Index
from forage.errors import Code, ForageError
from forage.hilbert.measurement import direction_of_region
from forage.hilbert.state import derive
from forage.patch_map import PatchMap
from forage.v1.common_pb2 import Box, Scope, State, StateVector
from forage.v1.encoder_pb2 import Model
from forage.v1.retrieval_pb2 import Include
from forage.v1.session_pb2 import Clause, Turn
from forage.vectors import pack
from forage_gateway.backends import Backends
from forage_gateway.search.clauses import clauses_of
from forage_gateway.search.request import SearchBody

# What the picture model's 64 tokens hold, a comma counting as a word.
_GIST_WORDS = 56


def turn_of(body: SearchBody, index: Index, scope: Scope, refining: bool, using: Backends) -> Turn | None:
    """The example is encoded at once, for a turn cannot do without it. Phrases wait for `encode`."""
    box = Box(x0=body.box[0], y0=body.box[1], x1=body.box[2], y1=body.box[3]) if body.box else None
    example = None
    if body.image is not None:
        example = _uploaded(using.images.load(body.image, "image"), index, using)
    elif body.like:
        example = _stored(body.like, scope, box is not None, using)
    if example and box:
        example = _region(example, box)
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
    named = {c.vector.phrase.casefold(): c for c in clauses if c.vector.phrase and not c.vector.unwanted}
    heard = _fitting(list(named.values()))
    gists = State(gist_share=len(heard) / max(len(named), 1))

    def directions(model: Model, phrases: list[str], joined: list[str]) -> list[bytes]:
        """Of the phrases, and last of the joined text, if there is one."""
        gist = [", ".join(joined)] if len(joined) > 1 else []
        return [*map(pack, using.encoder.texts(model, phrases + gist))] + [b""] * (not gist)

    if index.contents.has_text:
        unread = [clause.vector for clause in clauses if clause.vector.phrase and not clause.vector.text]
        joined = [clause.vector.phrase for clause in heard]
        *found, gists.text_gist = directions(index.text_model, [vector.phrase for vector in unread], joined)
        for vector, direction in zip(unread, found, strict=True):
            vector.text = direction
    if index.contents.has_pictures:
        unseen = [clause for clause in clauses if clause.picture_phrase and not clause.vector.picture]
        # Beside an example, each phrase is a change of its own.
        has_example = any(clause.vector.example and clause.vector.picture for clause in clauses)
        joined = [] if has_example else [clause.picture_phrase for clause in heard]
        *found, gists.picture_gist = directions(
            index.picture_model, [c.picture_phrase for c in unseen], joined
        )
        for clause, direction in zip(unseen, found, strict=True):
            clause.vector.picture = direction
    state = derive(turns)
    state.MergeFrom(gists)
    return state


def _fitting(clauses: list[Clause]) -> list[Clause]:
    """Those that fit into one text. The first names the subject, so the oldest after it go."""
    kept = list(clauses)
    while len(kept) > 1 and sum(len(clause.vector.phrase.split()) + 1 for clause in kept) > _GIST_WORDS:
        del kept[1]
    return kept


def _uploaded(file: bytes, index: Index, using: Backends) -> StateVector:
    picture = using.encoder.example(index.picture_model, file)
    return StateVector(example=True, picture=picture.vector, patches=picture.patches)


def _stored(id: str, scope: Scope, with_patches: bool, using: Backends) -> StateVector:
    stored = using.retrieval.document(scope, id, Include(vectors=True, patches=with_patches))
    return StateVector(
        example=True, like=id, text=stored.text_vector, picture=stored.picture_vector, patches=stored.patches
    )


def _region(example: StateVector, box: Box) -> StateVector:
    if not example.patches:
        message = f"`box` needs a picture, and the document `{example.like[:200]}` has none."
        raise ForageError(Code.INVALID_REQUEST, message)
    direction = direction_of_region(PatchMap.from_bytes(example.patches), box)
    return StateVector(
        example=True,
        region=True,
        box=box,
        picture=pack(direction),
        like=example.like,
        patches=b"" if example.like else example.patches,
    )
