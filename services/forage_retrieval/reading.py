"""Stored documents as the services above retrieval get them."""

from collections.abc import Sequence

import orjson

from forage.documents import displayed, searched_texts
from forage.v1.common_pb2 import Span
from forage.v1.retrieval_pb2 import Include, Passage, StoredDocument
from forage.vectors import pack
from forage_retrieval.store.pictures import Part
from forage_retrieval.store.records import Record, key_of
from forage_retrieval.view import View


def stored_documents(view: View, records: Sequence[Record], include: Include) -> list[StoredDocument]:
    pictured = [key_of(record.id) for record in records if record.picture_size]
    thumbnails = view.store.pictures.get(pictured, Part.THUMBNAIL) if include.thumbnail else {}
    patches = view.store.pictures.get(pictured, Part.PATCHES) if include.patches else {}
    documents = []
    for record in records:
        key, (width, height) = key_of(record.id), record.picture_size or (0, 0)
        document = StoredDocument(
            id=record.id,
            width=width,
            height=height,
            features=record.features,
            thumbnail=thumbnails.get(key, b""),
            patches=patches.get(key, b""),
        )
        if include.document and view.displayed_only:
            document.document = orjson.dumps(displayed(record.fields, view.index.settings))
        elif include.document:
            document.document = record.source.encode()
        if include.vectors:
            document.text_vector = pack(None if record.text_vectors is None else record.text_vectors[0])
            document.picture_vector = pack(record.picture_vector)
        if include.passages:
            document.passages.extend(_passages(view, record))
        documents.append(document)
    return documents


def _passages(view: View, record: Record) -> list[Passage]:
    texts = searched_texts(record.fields, view.index.settings, view.displayed_only)
    return [
        Passage(
            field=field,
            span=Span(start=start, end=end),
            text=texts[field][start:end],
            vector=pack(None if row is None or record.text_vectors is None else record.text_vectors[row]),
        )
        for field, start, end, row in record.passages
        if field in texts
    ]
