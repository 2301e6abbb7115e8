"""What a neural ranker reads of a candidate, and how its score joins the first stage's.

The trainer calls these too, so that a ranker is trained and judged on exactly what is served.
"""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
import orjson
from numpy.typing import NDArray

from forage.catalog import IndexSettings
from forage.documents import searched_texts
from forage.text.analyser import Analyser
from forage.text.zawgyi import to_unicode
from forage.v1.retrieval_pb2 import Passage, StoredDocument
from forage.values import as_number
from forage.vectors import Floats, unpack

# So many of the first stage's best may change places.
DEPTH = 30

_HEADING_CHARACTERS = 320
# Beside a cosine, what holding every word of the query is worth to a passage.
_WORDS_WEIGHT = 0.2
# Of a long document, only the closest passages have their words counted.
_MOST_ANALYSED = 200

Scores = NDArray[np.float64]


class Scorer(Protocol):
    @property
    def weight(self) -> float:
        """For `blend`."""

    @property
    def depth(self) -> int:
        """How many candidates it reads, `DEPTH` at most."""

    @property
    def reads_openings(self) -> bool:
        """Whether it is given each document's `opening`, and not its `best_passage`."""

    def score(self, query: str, passages: Sequence[str]) -> Floats:
        """Higher is better, on any scale. No passage's score may depend on the others."""


def best_passage(
    document: StoredDocument, query: str, direction: Floats, settings: IndexSettings, analyser: Analyser
) -> str:
    """The passage that best answers the query, after the document's short values, such as its title.

    `document` has its fields and passages. `direction` is the query's text vector, of size 0 if it has none.
    The result is empty for a document with no text.
    """
    passages = list(document.passages)
    if not passages:
        return ""
    best = passages[_best(passages, analyser.query(query).weights, direction, analyser)]
    return _with_heading(best, document, settings)


def opening(document: StoredDocument, settings: IndexSettings) -> str:
    """The same with the first passage of the longest field, which in news says what the rest is about."""
    if not document.passages:
        return ""
    longest = max(document.passages, key=lambda passage: passage.span.end).field
    first = min((p for p in document.passages if p.field == longest), key=lambda passage: passage.span.start)
    return _with_heading(first, document, settings)


def _with_heading(passage: Passage, document: StoredDocument, settings: IndexSettings) -> str:
    texts = searched_texts(orjson.loads(document.document), settings)
    heading, room = [], _HEADING_CHARACTERS
    for place, text in sorted(texts.items(), key=lambda item: (-len(item[1]), item[0])):
        if place != passage.field and len(text) <= room and as_number(text) is None and "://" not in text:
            heading.append(text)
            room -= len(text)
    return " ".join(to_unicode(part.strip()) for part in [*heading, passage.text])


def _best(
    passages: Sequence[Passage], terms: Mapping[str, float], direction: Floats, analyser: Analyser
) -> int:
    if len(passages) == 1:
        return 0
    fit = np.array([unpack(p.vector) @ direction if p.vector and direction.size else 0.0 for p in passages])
    if terms:
        read = np.argsort(-fit, kind="stable")[:_MOST_ANALYSED]
        term_sets = (set(analyser.terms(passages[number].text)) for number in read)
        held = np.array([[term in found for term in terms] for found in term_sets], np.float64)
        weights = np.fromiter(terms.values(), np.float64)
        fit[read] += _WORDS_WEIGHT * held @ weights / weights.sum()
    return int(fit.argmax())


def blend(first: Scores, neural: Floats, weight: float) -> Scores:
    """The first stage's scores, whose best is near 1, plus from 0 to `weight` by the ranker's own."""
    span = np.ptp(neural) if len(neural) else 0
    return first + (weight * (neural - neural.min()) / span if span else 0.0)


def around_fixed(scores: Scores, movable: NDArray[np.bool_]) -> tuple[NDArray[np.intp], Scores]:
    """A new order in which only the movable change places, and each candidate's score in it.

    One that is fixed is raised to the score of the next below it, so that scores still fall down the list.
    """
    order, places = np.arange(len(scores)), np.flatnonzero(movable)
    order[places] = places[np.argsort(-scores[places], kind="stable")]
    raised = np.empty_like(scores)
    raised[order] = np.maximum.accumulate(scores[order][::-1])[::-1]
    return order, raised
