"""Candidates that describe the likely pictures."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from forage.text.analyser import Analyser
from forage.v1.retrieval_pb2 import StoredDocument
from forage.vectors import Floats
from forage_completion.bank import Bank
from forage_completion.suggesting.candidate import Candidate

_SHORTLISTED = 200
# A phrase fits a picture if it is among this many that somebody says of it.
_SAID_OF_A_PICTURE = 10


def from_pictures(
    documents: Sequence[StoredDocument],
    belief: Floats,
    bank: Bank,
    weights: Mapping[str, float],
    analyser: Analyser,
) -> Iterator[Candidate]:
    """`weights` are those of the bank's phrases that may be offered."""
    pictured = [place for place, document in enumerate(documents) if document.patches]
    if not pictured or not weights:
        return
    described = bank.describing([documents[p] for p in pictured], belief[pictured], weights, _SHORTLISTED)
    for text, chances in described.items():
        fits = np.zeros(len(documents), np.float32)
        fits[pictured] = -np.expm1(-_SAID_OF_A_PICTURE * chances)
        yield Candidate(text, analyser.query(text).words, fits, appeal=1)
