"""The completer learns from the imported log and from the documents' captions.

Never from events: a model can give back what it has read, and a visitor's query is not for others to see.
"""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest

from pydantic import Field

from forage.queries.imported import ImportedQueries
from forage.trained.request import Example
from forage_trainer.captions import captions
from forage_trainer.examples import Sourcing
from forage_trainer.workshop import Workshop

_MOST_LOGGED = 50_000


class Typed(Example):
    """A query need not name the document that it was after."""

    object_id: str = Field("", coerce_numbers_to_str=True)


def _mined(workshop: Workshop) -> Iterator[Example]:
    logged = ImportedQueries(workshop.redis).rows(workshop.index.uid)
    for q, times, id in nlargest(_MOST_LOGGED, logged, key=lambda row: row.times):
        yield Typed(turns=[q], object_id=id or "", relevance=times)
    for id, phrases in captions(workshop):
        yield from (Typed(turns=[phrase], object_id=id) for phrase in phrases)


def _by_document_or_query(examples: Sequence[Example]) -> Iterable[object]:
    """A held-out picture is new to the model, and the words for it are not."""
    return (example.object_id or example.turns for example in examples)


SOURCING = Sourcing(_mined, _by_document_or_query, most_needs=60_000, most_held_out=3000, shape=Typed)
