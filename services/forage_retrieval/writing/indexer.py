"""Applies one index's writes to its store. Each may be repeated after a crash, with the same result."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import islice
from statistics import fmean
from typing import Any

from forage import filters
from forage.catalog import Catalog, Index
from forage.changes import Changes
from forage.documents import id_of, leaves, searched_texts
from forage.encoder_client import EncoderClient
from forage.errors import Code, ForageError
from forage.image_sources import ImageSources
from forage.lease import Lease
from forage.logs import request_id
from forage.precedence import Precedence
from forage.tasks import Failure
from forage.v1.encoder_pb2 import EncodedPicture
from forage.vectors import Floats
from forage.write_queue import Action, Outcome, Write
from forage_retrieval.analysers import analyser_of
from forage_retrieval.features.fields import FIELDS, as_values, spelt_out
from forage_retrieval.features.judge import Judge, prose_of
from forage_retrieval.store.conditions import HasVector
from forage_retrieval.store.documents import picture_vectors, text_vectors
from forage_retrieval.store.pictures import Part
from forage_retrieval.store.records import Entry, Record, key_of
from forage_retrieval.store.stores import Store
from forage_retrieval.writing import bm25
from forage_retrieval.writing.drafts import Draft, Picture
from forage_retrieval.writing.spaces import mean_picture, measure_picture_space, measure_text_space

MAX_FIELDS = 1000
_FETCHED_AT_ONCE, _ENCODED_AT_ONCE = 16, 32
# Of documents, for their mean length and their mean picture.
_SAMPLE = 400
# BM25 hardly notices a mean length that is off by less than this factor.
_LENGTH_DRIFT = 1.25


@dataclass(frozen=True)
class Tools:
    catalog: Catalog
    changes: Changes
    encoder: EncoderClient
    query_encoder: EncoderClient
    images: ImageSources
    precedence: Precedence
    judge: Judge = field(default_factory=Judge)


class Indexer:
    def __init__(self, index: Index, store: Store, tools: Tools, lease: Lease) -> None:
        self._index, self._store, self._tools, self._lease = index, store, tools, lease
        self._contents = index.contents
        self._analyser = analyser_of(index)
        # Documents stored or deleted so far.
        self._changed = 0

    def apply(self, write: Write) -> Outcome:
        """The write is on disk and searchable when this returns."""
        contents = self._contents
        if (contents.text_space or contents.picture_space) and not self._store.documents.keys((), 1):
            # With nothing stored, the settings' models are free to take over.
            self._publish(text_space=None, picture_space=None, mean_length=None, era=contents.era + 1)
        try:
            outcome = self._carry_out(write)
        except ForageError:
            # It may wait long for the encoder. Totals, and backups, must not wait with it for what it stored.
            if self._changed:
                self._conclude()
            raise
        if write.ends_task:
            self._follow_mean_length()
        self._conclude()
        return outcome

    def _conclude(self) -> None:
        self._store.documents.flush()
        self._publish_totals(self._changed)

    def _carry_out(self, write: Write) -> Outcome:
        items = write.items()
        match write.action:
            case Action.REPLACE | Action.MERGE:
                merge = write.action is Action.MERGE
                return Outcome(len(items), [f for run in self._runs(items) for f in self._put(run, merge)])
            case Action.DELETE:
                self._delete([key_of(id) for id in items])
                return Outcome(len(items))
            case Action.DELETE_MATCHING:
                image_field = self._index.settings.image_field
                matching = spelt_out(filters.parse(items[0]), self._store.documents, image_field)
                batches = self._store.documents.batches([matching], 10_000)
                return Outcome(1, result={"deleted": sum(map(self._delete, batches))})

    def _runs(self, documents: Sequence[dict[str, Any]]) -> Iterator[dict[str, dict[str, Any]]]:
        """Runs with no id twice, so that a later document sees the earlier one; and few pictures at once."""
        settings = self._index.settings
        run: dict[str, dict[str, Any]] = {}
        pictures = 0
        for document in documents:
            id = id_of(document, settings.id_field)
            if id in run or pictures == _FETCHED_AT_ONCE:
                yield run
                run, pictures = {}, 0
            run[id] = document
            pictures += bool(document.get(settings.image_field))
        yield run

    def _put(self, documents: dict[str, dict[str, Any]], merge: bool) -> list[Failure]:
        stored = self._store.documents.records(map(key_of, documents), self._contents)
        image_field = self._index.settings.image_field

        def attempt(id: str) -> Draft | ForageError:
            self._tools.precedence.give_way()
            try:
                return self._draft(id, documents[id], stored.get(key_of(id)), merge)
            except ForageError as error:
                return error

        # Threads, so that one stalled picture server does not hold up the others.
        with _threads(_FETCHED_AT_ONCE) as pool:
            pictured = {id: pool.submit(attempt, id) for id, d in documents.items() if d.get(image_field)}
            attempts = {id: pictured[id].result() if id in pictured else attempt(id) for id in documents}
        errors = {id: error for id, error in attempts.items() if isinstance(error, ForageError)}
        drafts = [draft for draft in attempts.values() if isinstance(draft, Draft)]
        errors |= self._past_field_limit(drafts)
        encoded = self._encode_pictures([draft for draft in drafts if draft.id not in errors])
        errors |= {id: error for id, error in encoded.items() if isinstance(error, ForageError)}
        pictures = {id: picture for id, picture in encoded.items() if isinstance(picture, EncodedPicture)}
        self._save([draft for draft in drafts if draft.id not in errors], pictures)
        return [Failure.of(id, errors[id]) for id in documents if id in errors]

    def _draft(self, id: str, document: dict[str, Any], old: Record | None, merge: bool) -> Draft:
        image_field = self._index.settings.image_field
        fields = {name: value for name, value in document.items() if name != image_field}
        if "." in image_field and any(inner == image_field for inner, _, _ in leaves(fields)):
            message = f"`{image_field}` lies inside an object, and `image_field` must name a top-level field."
            raise ForageError(Code.INVALID_DOCUMENT, message)
        picture = None
        if document.get(image_field) not in (None, ""):
            picture = Picture.of(self._tools.images.load(document[image_field], image_field))
        if merge and old:
            fields = old.fields | fields
            if image_field not in document and old.picture_digest:
                picture = Picture(old.picture_digest)
        return Draft(id, fields, picture, old, self._index.settings)

    def _past_field_limit(self, drafts: Sequence[Draft]) -> dict[str, ForageError]:
        known, errors = self._store.documents.fields() - {*FIELDS.values()}, {}
        for draft in drafts:
            new = draft.values.keys() - known
            if len(known) + len(new) <= MAX_FIELDS:
                known |= new
            else:
                errors[draft.id] = ForageError(
                    Code.INVALID_DOCUMENT,
                    f"With its {len(new):,} new fields, such as `{min(new)[:80]}`, the index would have more "
                    f"than {MAX_FIELDS:,}. Put names that vary into a list of values.",
                )
        return errors

    def _encode_pictures(self, drafts: Sequence[Draft]) -> dict[str, EncodedPicture | ForageError]:
        files = {draft.id: file for draft in drafts if (file := draft.file_to_encode) is not None}
        if files and not self._contents.picture_space:
            name = self._index.definition.picture_model
            self._add_space(picture_space=measure_picture_space(name, self._tools.query_encoder))
        model = Index(self._index.definition, self._contents).picture_model
        encoded = self._tools.encoder.pictures(
            model, list(files.values()), with_patches=True, with_thumbnail=True
        )
        return dict(zip(files, encoded, strict=True))

    def _save(self, drafts: Sequence[Draft], pictures: dict[str, EncodedPicture]) -> None:
        if not drafts:
            return
        tools = self._tools
        if any(draft.readings_to_encode for draft in drafts) and not self._contents.text_space:
            name = self._index.settings.text_model or ""
            self._add_space(text_space=measure_text_space(name, tools.encoder, tools.query_encoder))
        if not self._contents.mean_length:
            lengths = [len(terms) for d in drafts if (terms := bm25.terms_of(d.texts, self._analyser))]
            if lengths:
                self._publish(mean_length=fmean(lengths))
        for encoded in self._with_vectors(drafts):
            self._store_all(encoded, {d.id: pictures[d.id] for d in encoded if d.id in pictures})

    def _with_vectors(self, drafts: Sequence[Draft]) -> Iterator[dict[Draft, list[Floats]]]:
        """A few at a time. The encoder works on the next while the caller stores these."""
        model = Index(self._index.definition, self._contents).text_model

        def encode(some: Sequence[Draft]) -> dict[Draft, list[Floats]]:
            vectors = iter(self._tools.encoder.texts(model, [r for d in some for r in d.readings_to_encode]))
            return {draft: [*islice(vectors, len(draft.readings_to_encode))] for draft in some}

        # Only texts of one length share a batch there.
        ordered = sorted(drafts, key=lambda draft: -sum(map(len, draft.readings_to_encode)))
        calls = (ordered[at : at + _ENCODED_AT_ONCE] for at in range(0, len(ordered), _ENCODED_AT_ONCE))
        with _threads(2) as pool:
            yield from pool.map(encode, calls)

    def _store_all(self, drafts: dict[Draft, list[Floats]], pictures: dict[str, EncodedPicture]) -> None:
        entries = [self._entry(draft, vectors, pictures.get(draft.id)) for draft, vectors in drafts.items()]
        self._announce([draft.id for draft in drafts])
        self._store.pictures.put(
            {id: {Part.THUMBNAIL: p.thumbnail, Part.PATCHES: p.patches} for id, p in pictures.items()}
        )
        self._store.pictures.delete(
            key_of(d.id) for d in drafts if d.old and d.old.picture_size and not d.picture
        )
        self._store.documents.upsert(entries, self._contents)

    def _entry(self, draft: Draft, vectors: list[Floats], picture: EncodedPicture | None) -> Entry:
        self._tools.precedence.give_way()
        terms = bm25.terms_of(draft.texts, self._analyser)
        record = draft.record(len(terms), vectors, picture)
        features = draft.kept_features or self._tools.judge.features(
            prose_of(draft.texts),
            self._index.settings.language,
            None if record.text_vectors is None else record.text_vectors[0],
            self._contents.text_space,
            self._tools.encoder,
        )
        weights = bm25.weights(terms, self._contents.mean_length or 1)
        return Entry(replace(record, features=features), weights, {**as_values(features), **draft.values})

    def _delete(self, keys: list[int]) -> int:
        self._announce([id for id, _ in self._store.documents.values(keys, ()).values()])
        self._store.pictures.delete(keys)
        self._store.documents.delete(keys)
        return len(keys)

    def _announce(self, ids: Sequence[str]) -> None:
        self._changed += len(ids)
        with self._lease.transaction() as pipe:
            Changes(pipe).announce(self._index.uid, self._contents.revision + 1, ids)

    def _follow_mean_length(self) -> None:
        """Stored weights assume a mean length. Work them out anew when the documents have left it behind."""
        documents = self._store.documents
        lengths = [length for length in documents.lengths(documents.keys((), _SAMPLE)) if length]
        assumed = self._contents.mean_length
        if not lengths or not assumed or 1 / _LENGTH_DRIFT < fmean(lengths) / assumed < _LENGTH_DRIFT:
            return
        mean = fmean(lengths)
        for keys in documents.batches(()):
            texts = {
                k: searched_texts(r.fields, self._index.settings) for k, r in documents.records(keys).items()
            }
            documents.reweigh(
                {k: bm25.weights(bm25.terms_of(t, self._analyser), mean) for k, t in texts.items()}
            )
        documents.flush()
        self._publish(mean_length=mean)

    def _add_space(self, **space: object) -> None:
        """The store gets the space before the catalog tells searches of it."""
        self._store.documents.add_spaces(self._contents.model_copy(update=space))
        self._store.documents.flush()
        self._publish(**space)

    def _publish_totals(self, changes: int) -> None:
        documents, sample = self._store.documents, {}
        text, picture = self._contents.text_space, self._contents.picture_space
        if picture:
            name = picture_vectors(picture)
            if sample := documents.vectors(documents.keys([HasVector(name)], _SAMPLE), name):
                picture = picture.model_copy(update={"mean": mean_picture(sample.values())})
        self._publish(
            documents=documents.size(),
            has_text=bool(text and documents.keys([HasVector(text_vectors(text))], 1)),
            has_pictures=bool(sample),
            picture_space=picture,
            revision=self._contents.revision + 1,
            changes=self._contents.changes + changes,
        )

    def _publish(self, **changes: object) -> None:
        self._contents = self._contents.model_copy(update=changes)
        with self._lease.transaction() as pipe:
            Catalog(pipe).save_contents(self._index.store_id, self._contents)


def _threads(count: int) -> ThreadPoolExecutor:
    """Their calls and their lines in the log follow the same task as this thread's."""
    return ThreadPoolExecutor(count, initializer=request_id.set, initargs=(request_id.get(),))
