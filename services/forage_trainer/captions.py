"""What an index's documents say of themselves, in phrases that a searcher might type."""

import zlib
from collections.abc import Iterator
from itertools import islice

import orjson

from forage.documents import searched_texts
from forage.text.mining import Miner
from forage.v1.retrieval_pb2 import Include
from forage_trainer.workshop import Workshop

_MOST_DOCUMENTS, _MOST_OF_A_DOCUMENT = 20_000, 10


def captions(workshop: Workshop) -> Iterator[tuple[str, list[str]]]:
    """Each document's id, with its short values and then its phrases. Only displayed fields give any."""
    settings = workshop.index.settings
    miner = Miner(settings.language)
    for document in islice(
        workshop.retrieval.stream(workshop.scope, Include(document=True)), _MOST_DOCUMENTS
    ):
        mined = miner.mine(searched_texts(orjson.loads(document.document), settings, displayed=True).values())
        # Not in the alphabet's order, which would favour its first letters.
        phrases = [*sorted(mined.values), *sorted(mined.phrases, key=lambda text: zlib.crc32(text.encode()))]
        yield document.id, [phrase for phrase in phrases if phrase][:_MOST_OF_A_DOCUMENT]
