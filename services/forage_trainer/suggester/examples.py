"""The suggester learns from logged sessions, and from sessions simulated with the documents' own phrases."""

from collections.abc import Iterator

from forage.trained.request import Example
from forage_trainer.captions import captions
from forage_trainer.examples import Sourcing, by_document, from_log_and_events
from forage_trainer.workshop import Workshop


def _mined(workshop: Workshop) -> Iterator[Example]:
    yield from from_log_and_events(workshop)
    for id, phrases in captions(workshop):
        # The shortest is the vaguest, which leaves the most to suggest.
        if phrases:
            yield Example(turns=sorted(phrases, key=len), object_id=id)


SOURCING = Sourcing(_mined, by_document, most_needs=40_000, most_held_out=4000)
