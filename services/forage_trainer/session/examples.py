"""Needs of several turns: from sessions, or else made of what logs and captions say of one picture."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import orjson

from forage.documents import searched_texts
from forage.hilbert.state import MAX_VECTORS
from forage.queries.imported import ImportedQueries
from forage.text.mining import Miner
from forage.trained.request import Example
from forage.v1.retrieval_pb2 import Include
from forage_trainer.examples import Sourcing, by_query, from_events
from forage_trainer.workshop import Workshop

# Each costs a pass of the picture model's text side, and a search.
_MOST_NEEDS, _MOST_HELD_OUT = 4000, 500
_MOST_READ = 50_000
# An opening says what is in the picture. What follows seldom does.
_READ_CHARACTERS = 500


def mine(workshop: Workshop) -> Iterator[Example]:
    workshop.space("picture")
    lived = [example for example in from_events(workshop) if len(example.turns) > 1 and not example.like]
    yield from lived
    yield from islice(_described(workshop), max(_MOST_NEEDS + _MOST_HELD_OUT - len(lived), 0))


def _described(workshop: Workshop) -> Iterator[Example]:
    settings = workshop.index.settings
    miner, logged = Miner(settings.language), defaultdict(list)
    for row in ImportedQueries(workshop.redis).rows(workshop.index.uid):
        logged[row.object_id].append(row.q)
    for document in islice(workshop.retrieval.stream(workshop.scope, Include(document=True)), _MOST_READ):
        if document.width:
            texts = searched_texts(orjson.loads(document.document), settings, displayed=True).values()
            chance = random.Random(document.id)
            turns = turns_from(logged.get(document.id, []), texts, miner, chance)
            if len(turns) > 1:
                yield Example(turns=turns, object_id=document.id)


def turns_from(
    queries: Sequence[str], texts: Iterable[str], miner: Miner, chance: random.Random
) -> list[str]:
    """Queries, then phrases, then single words: each only if it is mostly new, as captions repeat."""
    mined = miner.mine(text[:_READ_CHARACTERS] for text in texts)
    turns: list[str] = []
    said: set[str] = set()
    for source in (queries, mined.phrases, mined.words):
        for phrase in chance.sample(sorted(source), len(source)):
            words = miner.words(phrase)
            if len(turns) < MAX_VECTORS and 2 * len(words - said) > len(words):
                turns.append(phrase)
                said |= words
    return chance.sample(turns, len(turns))


SOURCING = Sourcing(mine, by_query, _MOST_NEEDS, _MOST_HELD_OUT)
