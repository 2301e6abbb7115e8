"""Makes a request into a turn, and a need's turns into the state that retrieval ranks against."""

from collections.abc import Mapping
from functools import partial

from forage.catalog import Index
from forage.errors import Code, ForageError
from forage.hilbert.directions import state_of
from forage.hilbert.measurement import direction_of_region
from forage.patch_map import PatchMap
from forage.text.clauses import clauses_of
from forage.v1.common_pb2 import Box, Scope, State, StateVector
from forage.v1.retrieval_pb2 import Include
from forage.v1.session_pb2 import Clause, Turn
from forage.vectors import pack
from forage_gateway.backends import Backends
from forage_gateway.search.request import SearchBody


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
    return state_of(
        turns,
        partial(using.encoder.texts, index.text_model) if index.contents.has_text else None,
        partial(using.encoder.texts, index.picture_model) if index.contents.has_pictures else None,
    )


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
