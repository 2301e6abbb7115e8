"""Which passages of one document answer a query, by meaning and by words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from forage.catalog import TextSpace
from forage.regions.chances import Logistic
from forage.v1.common_pb2 import Span
from forage.v1.retrieval_pb2 import Passage
from forage.vectors import Floats

# On a scale where unrelated texts score 0 and an ordinary good answer 1.
_BY_MEANING = Logistic(even=0.6, slope=6)
# For a passage that holds every word.
_BY_WORDS = 0.9


def uncovered(texts: Mapping[str, str], passages: Sequence[Passage]) -> Iterator[Passage]:
    """The rest of the texts, as passages that only words can find.

    A short value, such as a title, is encoded along with a longer one and has no passage of its own.
    """
    covered = defaultdict(list)
    for passage in passages:
        covered[passage.field].append((passage.span.start, passage.span.end))
    for field, text in texts.items():
        done = 0
        for start, end in [*sorted(covered[field]), (len(text), len(text))]:
            if rest := text[done:start].strip():
                first = text.index(rest, done)
                yield Passage(field=field, span=Span(start=first, end=first + len(rest)), text=rest)
            done = end


def by_meaning(query: Floats, passages: Sequence[Floats], space: TextSpace) -> Floats:
    """0 for a passage without a vector."""
    chances = np.zeros(len(passages), np.float32)
    if readable := [number for number, vector in enumerate(passages) if vector.size]:
        cosines = np.stack([passages[number] for number in readable]) @ query
        chances[readable] = _BY_MEANING((cosines - space.unrelated) / (space.related - space.unrelated))
    return chances


def by_words(query: Mapping[str, float], passages: Sequence[frozenset[str]]) -> Floats:
    """From the share of the query's weighted terms that each passage holds."""
    held = np.array([[term in terms for term in query] for terms in passages], np.float32)
    # A term that runs through the whole document says little about which passage is meant.
    weights = np.fromiter(query.values(), np.float32) / np.sqrt(np.maximum(held.sum(axis=0), 1))
    return np.asarray(_BY_WORDS * (held @ weights / weights.sum()) ** 2)


def either(first: Floats, second: Floats) -> Floats:
    """The chance that at least one of two independent signs is right."""
    return first + second - first * second
