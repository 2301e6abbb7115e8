"""Documents between a store and the form in which a backup holds them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from forage.backup.archive import damaged
from forage.catalog import Contents, Index, Space
from forage.documents import searched_texts
from forage.v1.backup_pb2 import DocumentBatch, SavedDocument, SavedPassage
from forage.vectors import Floats, pack, unpack
from forage_retrieval.analysers import analyser_of
from forage_retrieval.features.fields import as_values
from forage_retrieval.store.pictures import Part
from forage_retrieval.store.records import Entry, PassagePlace, Record, key_of
from forage_retrieval.store.stores import Store, Stores
from forage_retrieval.writing import bm25
from forage_retrieval.writing.drafts import values_of


def saved_documents(keys: Sequence[int], store: Store, contents: Contents) -> Iterator[SavedDocument]:
    records = store.documents.records(keys, contents)
    pictures = store.pictures.whole([key for key, record in records.items() if record.picture_size])
    for key, record in records.items():
        (width, height), parts = record.picture_size or (0, 0), pictures.get(key, {})
        yield SavedDocument(
            id=record.id,
            fields=record.source,
            passages=[SavedPassage(**place._asdict()) for place in record.passages],
            text_digest=record.text_digest,
            picture_digest=record.picture_digest,
            text_vectors=pack(record.text_vectors),
            picture_vector=pack(record.picture_vector),
            width=width,
            height=height,
            thumbnail=parts.get(Part.THUMBNAIL, b""),
            patches=parts.get(Part.PATCHES, b""),
            features=record.features,
        )


def import_batch(batch: DocumentBatch, index: Index, stores: Stores) -> None:
    """Into the store of an index that is not in the catalog yet. It is on disk when this returns."""
    try:
        entries = [_entry(document, index) for document in batch.documents]
    except ValueError as error:
        raise damaged(f"a document of `{index.name}` cannot be read ({error})") from None
    # Or the store would be taken for a lost one, and not be created.
    store = stores.of(replace(index, contents=Contents()))
    store.documents.add_spaces(index.contents)
    removed = [*map(key_of, batch.removed)]
    store.pictures.delete(removed)
    store.documents.delete(removed)
    store.pictures.put(
        {d.id: {Part.THUMBNAIL: d.thumbnail, Part.PATCHES: d.patches} for d in batch.documents if d.width}
    )
    if entries:
        store.documents.upsert(entries, index.contents)
    store.documents.flush()


def _entry(saved: SavedDocument, index: Index) -> Entry:
    contents = index.contents
    picture = _rows(saved.picture_vector, contents.picture_space)
    record = Record(
        id=saved.id,
        source=saved.fields,
        length=0,
        passages=[
            PassagePlace(p.field, p.start, p.end, p.row if p.HasField("row") else None)
            for p in saved.passages
        ],
        text_digest=saved.text_digest,
        picture_digest=saved.picture_digest,
        picture_size=(saved.width, saved.height) if saved.width else None,
        features=dict(saved.features),
        text_vectors=_rows(saved.text_vectors, contents.text_space),
        picture_vector=None if picture is None else picture[0],
    )
    terms = bm25.terms_of(searched_texts(record.fields, index.settings), analyser_of(index))
    record, weights = replace(record, length=len(terms)), bm25.weights(terms, contents.mean_length or 1)
    return Entry(record, weights, {**as_values(record.features), **values_of(record.fields)})


def _rows(packed: bytes, space: Space | None) -> Floats | None:
    return unpack(packed).reshape(-1, space.width) if packed and space else None
