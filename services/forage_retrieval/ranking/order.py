"""Puts documents in order: by the sort fields, then by score, then by id.

A field's numbers and dates come before its strings, and documents without it last, in either direction. Of a
list, the value that would come first counts.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import accumulate

from forage.filters import Compare
from forage.v1.retrieval_pb2 import SortKey
from forage_retrieval.store.collection import EVERY_VALUE
from forage_retrieval.store.conditions import Among, HasKeyword, Where
from forage_retrieval.store.documents import DocumentStore

# Ordering by id means reading every id. A larger tie stays in the store's own order, which is as stable.
_LARGEST_TIE_BY_ID = 10_000
# Not every combining mark: in Burmese or Hindi they are letters.
_ACCENTS = re.compile(r"[\u0300-\u036f]")


def arrange(
    documents: DocumentStore, scores: Mapping[int, float], sort: Sequence[SortKey], count: int
) -> list[int]:
    """The first `count` of the scored keys."""
    if not count:
        return []
    keys = sorted(scores, key=scores.__getitem__, reverse=True)
    if not sort and count < len(keys):
        keys = [key for key in keys if scores[key] >= scores[keys[count - 1]]]
    values = documents.values(keys, [key.field for key in sort]) if sort else {}
    ids = {key: id for key, (id, _) in values.items()} if sort else documents.ids(keys)
    # A sort keeps the order of its ties, also in reverse.
    keys = sorted(sorted(ids, key=ids.__getitem__), key=scores.__getitem__, reverse=True)
    for place, by in reversed(list(enumerate(sort))):
        keys = _by_field({key: values[key][1][place] for key in keys}, by.descending)
    return keys[:count]


def first(documents: DocumentStore, where: Where, sort: Sequence[SortKey], count: int) -> list[int]:
    """The first `count` of all that pass the filter, without reading the rest.

    The engine finds the value at which the count is reached. What lies ahead of it is few, and is arranged
    here; what ties with it may be many, and is ordered in the same way by the next field.
    """
    if not count:
        return []
    if not sort:
        keys = documents.keys(where, _LARGEST_TIE_BY_ID + 1)
        return (
            keys[:count]
            if len(keys) > _LARGEST_TIE_BY_ID
            else arrange(documents, dict.fromkeys(keys, 0), (), count)
        )
    taken: list[int] = []
    while len(taken) < count:
        rest = [*where, Among(list(taken), negated=True)]
        edge = _edge(documents, rest, sort[0], count - len(taken))
        if edge is None:
            return taken + first(documents, rest, sort[1:], count - len(taken))
        ahead = documents.keys([*rest, *edge[0]], count)
        taken += arrange(documents, dict.fromkeys(ahead, 0), sort, count - len(taken))
        tied = first(documents, [*rest, Among(ahead, negated=True), *edge[1]], sort[1:], count - len(taken))
        if not ahead and not tied:
            break
        taken += tied
    return taken


def _edge(documents: DocumentStore, where: Where, by: SortKey, count: int) -> tuple[Where, Where] | None:
    """Conditions for the documents ahead of the `count`-th value, and for those that have that value."""
    if numbers := documents.first_numbers(by.field, by.descending, where, count):
        last = numbers[-1]
        ahead = Compare(by.field, ">" if by.descending else "<", last)
        return [ahead], [Compare(by.field, ">=", last), Compare(by.field, "<=", last)]
    counts = documents.keyword_counts(by.field, where, EVERY_VALUE)
    if not counts:
        return None
    words = sorted(counts, key=_alphabetical, reverse=by.descending)
    reached = min(sum(total < count for total in accumulate(map(counts.__getitem__, words))), len(words) - 1)
    return [HasKeyword(by.field, words[:reached])], [HasKeyword(by.field, [words[reached]])]


def _by_field(values: Mapping[int, list[float] | list[str]], descending: bool) -> list[int]:
    pick = max if descending else min
    numbers, words = {}, {}
    for key, held in values.items():
        if texts := [_alphabetical(value) for value in held if isinstance(value, str)]:
            words[key] = pick(texts)
        elif held:
            numbers[key] = pick(map(float, held))
    return [
        *sorted(numbers, key=numbers.__getitem__, reverse=descending),
        *sorted(words, key=words.__getitem__, reverse=descending),
        *(key for key, held in values.items() if not held),
    ]


def _alphabetical(word: str) -> tuple[str, str]:
    """Case and accents only break ties: "Éclair" stands among the e's."""
    if word.isascii():
        return word.lower(), word
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", word.casefold())), word
