"""An example picture, a change and the picture wanted: from events, or else from a catalogue's variants."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, permutations

import orjson

from forage.catalog import IndexSettings
from forage.documents import displayed, leaves
from forage.trained.request import Example
from forage.v1.retrieval_pb2 import Include
from forage_trainer.composer.variants import Family, Fields, families
from forage_trainer.examples import Sourcing, from_events
from forage_trainer.workshop import Workshop

# Each costs a search.
_MOST_NEEDS, _MOST_HELD_OUT = 4000, 500
_MOST_READ = 100_000
# So that neither a thing in twenty colours nor twenty things with one description outweigh the rest.
_PAIRS_A_FAMILY, _MOST_ALIKE = 6, 4
# Related examples stay together in the split until they are this share of all.
_LARGEST_GROUP = 0.05


def mine(workshop: Workshop) -> Iterator[Example]:
    workshop.space("picture")
    yield from (example for example in from_events(workshop) if example.like)
    settings = workshop.index.settings
    read = islice(workshop.retrieval.stream(workshop.scope, Include(document=True)), _MOST_READ)
    documents = {one.id: fields_of(one.document, settings) for one in read if one.width}
    preposition = "in " if settings.language == "en" else ""
    found = sorted(families(documents), key=lambda family: random.Random(repr(family)).random())
    changes = chain.from_iterable(_changes(family, preposition) for family in found)
    yield from chain.from_iterable(islice(changes, _MOST_NEEDS + _MOST_HELD_OUT))


def fields_of(document: bytes, settings: IndexSettings) -> Fields:
    """Those that hold words. A model that learnt from a hidden field would tell of it."""
    texts = defaultdict(list)
    for field, _, value in leaves(displayed(orjson.loads(document), settings)):
        if isinstance(value, str) and field != settings.id_field and any(map(str.isalpha, value)):
            texts[field].append(value)
    return {field: ", ".join(values) for field, values in texts.items()}


def _changes(family: Family, preposition: str) -> Iterator[list[Example]]:
    chance = random.Random(repr(family))
    variants = {value: ids for value, ids in family.variants.items() if len(ids) <= _MOST_ALIKE}
    pairs = list(permutations(variants, 2))
    for old, new in chance.sample(pairs, min(len(pairs), _PAIRS_A_FAMILY)):
        turns, like = [preposition + new], chance.choice(variants[old])
        yield [Example(turns=turns, like=like, object_id=id) for id in variants[new]]


def by_family(examples: Sequence[Example]) -> Iterable[object]:
    """Having learnt that B is A in red, a model would find A as B in blue too easily."""
    groups = {id: {id} for example in examples for id in (example.object_id, example.like) if id}
    largest = max(_LARGEST_GROUP * len(groups), 2 * _PAIRS_A_FAMILY)
    for example in examples:
        wanted, like = groups[example.object_id], groups[example.like or example.object_id]
        if wanted is not like and len(wanted) + len(like) <= largest:
            wanted |= like
            groups.update(dict.fromkeys(like, wanted))
    return (min(groups[example.like or example.object_id]) for example in examples)


SOURCING = Sourcing(mine, by_family, _MOST_NEEDS, _MOST_HELD_OUT)
