"""Writing and reading documents."""

from typing import Annotated, Any, Self

import orjson
from fastapi import Depends, Response
from pydantic import BaseModel, Field, model_validator

from forage import filters
from forage.catalog import IndexSettings
from forage.cells import Conventions
from forage.disk import require_room
from forage.documents import id_of
from forage.errors import Code, ForageError
from forage.features import FEATURES
from forage.image_formats import THUMBNAIL_TYPE
from forage.records import MAX_RECORDS, BadRecord, Format, read_documents
from forage.tasks import Failure
from forage.v1.retrieval_pb2 import Include
from forage.write_queue import Action
from forage_gateway.backends import Backends
from forage_gateway.bodies import Body, Id
from forage_gateway.routes.indexes import find_or_create
from forage_gateway.routes.parameters import (
    Accepted,
    DocumentId,
    IndexName,
    Reader,
    Using,
    Writer,
    router,
)
from forage_gateway.uploads import TAKES_RECORDS, File

routes = router("documents")

Said = Annotated[Conventions, Depends()]


class Deletion(Body):
    ids: list[Id] | None = Field(None, max_length=MAX_RECORDS)
    filter: str | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.ids is None) == (self.filter is None):
            raise ValueError("Send either `ids` or `filter`")
        return self


class DocumentView(BaseModel):
    id: str
    document: dict[str, Any]
    features: dict[str, float | None] = Field(description="How the text is to read; `null` where unknown.")
    image_size: tuple[int, int] | None = Field(description="The upright original's width and height.")


@routes.post("/indexes/{index}/documents", status_code=202, openapi_extra=TAKES_RECORDS)
def replace_documents(_: Writer, index: IndexName, file: File, said: Said, using: Using) -> Accepted:
    """Add documents, or replace those with the same ids. Creates the index."""
    return _submit(index, Action.REPLACE, file, said, using)


@routes.patch("/indexes/{index}/documents", status_code=202, openapi_extra=TAKES_RECORDS)
def merge_documents(_: Writer, index: IndexName, file: File, said: Said, using: Using) -> Accepted:
    """Add documents, or change only the fields that are sent. A `null` picture removes it."""
    return _submit(index, Action.MERGE, file, said, using)


@routes.post("/indexes/{index}/documents/delete", status_code=202)
def delete_documents(_: Writer, index: IndexName, body: Deletion, using: Using) -> Accepted:
    require_room(using.settings.data)
    found = using.catalog.get(index)
    if body.filter:
        filters.parse(body.filter)
        return Accepted(task_id=using.queue.submit(found, Action.DELETE_MATCHING, [body.filter]))
    return Accepted(task_id=using.queue.submit(found, Action.DELETE, body.ids or []))


@routes.get("/indexes/{index}/documents/{id}")
def get_document(key: Reader, index: IndexName, id: DocumentId, using: Using) -> DocumentView:
    stored = using.retrieval.document(key.scope(index), id, Include(document=True))
    size = (stored.width, stored.height) if stored.width else None
    features = {name: stored.features.get(name) for name in FEATURES}
    return DocumentView(
        id=stored.id, document=orjson.loads(stored.document), features=features, image_size=size
    )


@routes.get("/indexes/{index}/documents/{id}/image", response_class=Response)
def get_picture(key: Reader, index: IndexName, id: DocumentId, using: Using) -> Response:
    """The upright thumbnail."""
    stored = using.retrieval.document(key.scope(index), id, Include(thumbnail=True))
    if not stored.thumbnail:
        raise ForageError(Code.IMAGE_NOT_FOUND, f"The document `{id[:200]}` has no picture.")
    headers = {
        "Cache-Control": "private, max-age=300",
        "Vary": "Authorization",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(stored.thumbnail, headers=headers, media_type=THUMBNAIL_TYPE)


def _submit(
    name: str, action: Action, file: tuple[bytes, Format], said: Conventions, using: Backends
) -> Accepted:
    require_room(using.settings.data, len(file[0]))
    existing = using.catalog.find(name)
    settings = existing.settings if existing else IndexSettings()
    # Read first, so that an unreadable file creates no index.
    records = read_documents(
        *file, settings.id_field, settings.image_field, settings.text_fields, said, MAX_RECORDS
    )
    index = existing or find_or_create(name, settings, using)
    documents, failed = [], []
    for number, record in enumerate(records, 1):
        if isinstance(record, BadRecord):
            failed.append(Failure(id=None, code=Code.INVALID_DOCUMENT.slug, message=record.message))
            continue
        try:
            id_of(record, index.settings.id_field)
        except ForageError as error:
            failed.append(Failure(id=None, code=error.code.slug, message=f"Document {number}: {error}"))
        else:
            documents.append(record)
    return Accepted(task_id=using.queue.submit(index, action, documents, failed))
