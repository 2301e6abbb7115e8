"""Puts documents in order: by the sort fields, then by score, then by id.

A field's numbers and dates come before its strings, and documents without it last, in either direction. Of a
list, the value that would come first counts.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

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
    while lacking := count - len(taken):
        rest = [*where, Among(list(taken), negated=True)]
        edge = _numeric_edge(documents, rest, sort, lacking) or _verbal_edge(documents, rest, sort, lacking)
        if edge is None:
            return taken + first(documents, rest, sort[1:], lacking)
        taken += edge.ahead
        at_edge = [*rest, Among(edge.ahead, negated=True), *edge.tied]
        tied = first(documents, at_edge, sort[1:], count - len(taken))
        if not edge.ahead and not tied:
            break
        taken += tied
    return taken


class _Edge(NamedTuple):
    """The value of the first sort field at which a count is reached."""

    # The documents ahead of it, in order.
    ahead: list[int]
    # The conditions for those that have it.
    tied: Where


def _numeric_edge(
    documents: DocumentStore, where: Where, sort: Sequence[SortKey], count: int
) -> _Edge | None:
    by = sort[0]
    if not (found := documents.first_numbers(by.field, by.descending, where, count)):
        return None
    _, last = found[-1]
    # The engine has told these numbers, so no document is read for them. In reverse, a list's first wins.
    numbers = {key: number for key, number in reversed(found) if number != last}
    ahead = arrange(documents, dict.fromkeys(numbers, 0), sort[1:], count)
    ahead.sort(key=numbers.__getitem__, reverse=by.descending)
    return _Edge(ahead, [Compare(by.field, ">=", last), Compare(by.field, "<=", last)])


def _verbal_edge(documents: DocumentStore, where: Where, sort: Sequence[SortKey], count: int) -> _Edge | None:
    by = sort[0]
    if not (counts := documents.keyword_counts(by.field, where, EVERY_VALUE)):
        return None
    words = sorted(counts, key=_alphabetical, reverse=by.descending)
    reached = min(sum(total < count for total in accumulate(map(counts.__getitem__, words))), len(words) - 1)
    keys = documents.keys([*where, HasKeyword(by.field, words[:reached])], count)
    ahead = arrange(documents, dict.fromkeys(keys, 0), sort, count)
    return _Edge(ahead, [HasKeyword(by.field, [words[reached]])])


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
