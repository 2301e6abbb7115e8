"""What the frozen encoders make of phrases, and what they made of the stored documents."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from forage.encoder_client import EncoderClient
from forage.patch_map import PatchMap
from forage.rpc.channels import channel
from forage.services import Service
from forage.trained.store import SpaceName
from forage.v1.encoder_pb2 import PURPOSE_INDEXING
from forage.v1.retrieval_pb2 import Include, StoredDocument
from forage.vectors import Floats, pack, unpack
from forage_trainer.workshop import PREPARED, Workshop

_IDS_A_CALL = 100
_PHRASES_A_CALL = 64
# Of each index: some 600 MB. Past that, the oldest go.
_MOST_CACHED = 200_000


def phrase_vectors(
    workshop: Workshop, name: SpaceName, phrases: Sequence[str], *, public: bool = False
) -> Floats:
    """A row for each phrase, of zeros if the model cannot read it.

    They are kept for later jobs if the examples were sent, or if `public` says that no visitor typed them.
    """
    space, lasts = workshop.space(name), public or workshop.sent_examples is not None
    # A text model may read a query and a passage differently. The picture model, which is slow, does not.
    patient = EncoderClient(channel(workshop.settings, Service.ENCODER), PURPOSE_INDEXING)
    encoder = workshop.encoder if name == "text" else patient
    with (
        closing(PhraseCache(workshop.lasting_folder, space.fingerprint)) as lasting,
        closing(PhraseCache(workshop.folder, space.fingerprint)) as passing,
    ):
        folded = [" ".join(phrase.lower().split()) for phrase in phrases]
        known = lasting.find(folded) | passing.find(folded)
        missing = [phrase for phrase in dict.fromkeys(folded) if phrase not in known]
        for start in range(0, len(missing), _PHRASES_A_CALL):
            workshop.report(PREPARED * start / len(missing))
            batch = missing[start : start + _PHRASES_A_CALL]
            fresh = dict(zip(batch, encoder.texts(space.served_by(), batch), strict=True))
            (lasting if lasts else passing).add(fresh)
            known |= fresh
    return _rows([known[phrase] for phrase in folded], space.width)


def document_vectors(workshop: Workshop, name: SpaceName, ids: Sequence[str]) -> Floats:
    """A row for each id, of zeros where the document has no vector in that space."""
    found = {
        document.id: document.text_vector if name == "text" else document.picture_vector
        for document in stored(workshop, ids, Include(vectors=True))
    }
    return _rows([unpack(found.get(id, b"")) for id in ids], workshop.space(name).width)


def patch_maps(workshop: Workshop, ids: Sequence[str]) -> dict[str, PatchMap]:
    """Of those documents that have a picture."""
    documents = stored(workshop, ids, Include(patches=True))
    return {document.id: PatchMap.from_bytes(document.patches) for document in documents if document.patches}


def stored(workshop: Workshop, ids: Sequence[str], include: Include) -> Iterator[StoredDocument]:
    """Each once, and only those that exist."""
    distinct = list(dict.fromkeys(ids))
    for start in range(0, len(distinct), _IDS_A_CALL):
        yield from workshop.retrieval.documents(
            workshop.scope, distinct[start : start + _IDS_A_CALL], include
        )


class PhraseCache:
    """One encoder's vectors, by a hash of the phrase."""

    def __init__(self, folder: Path, fingerprint: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(folder / f"phrases-{fingerprint}.sqlite")
        self._db.execute("CREATE TABLE IF NOT EXISTS vectors (phrase BLOB UNIQUE, vector BLOB)")

    def find(self, phrases: Sequence[str]) -> dict[str, Floats]:
        return {
            phrase: unpack(vector)
            for phrase in set(phrases)
            for (vector,) in self._db.execute("SELECT vector FROM vectors WHERE phrase = ?", [_hash(phrase)])
        }

    def add(self, vectors: dict[str, Floats]) -> None:
        rows = [(_hash(phrase), pack(vector)) for phrase, vector in vectors.items()]
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
            self._db.execute(
                "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", [_MOST_CACHED]
            )

    def close(self) -> None:
        self._db.close()


def _hash(phrase: str) -> bytes:
    return hashlib.sha256(phrase.encode()).digest()


def _rows(vectors: Sequence[Floats], width: int) -> Floats:
    rows = np.zeros((len(vectors), width), np.float32)
    for row, vector in zip(rows, vectors, strict=True):
        row[: len(vector)] = vector
    return rows
