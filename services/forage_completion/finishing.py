"""Tells the queries that people finished from those that a search-as-you-type box sent on the way."""

from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Prefix

from forage.queries.typed import Entry, TypedQuery
from forage.text.dictionary import Dictionary
from forage.text.stop_words import stop_words
from forage.text.wording import lookup_key, shown
from forage_completion.phrases import Phrases

# Letters that a typist takes back between two searches.
_TAKEN_BACK = 3


def left_standing(entries: Sequence[Entry], until: float, seconds: float) -> Iterator[TypedQuery]:
    """Those typed up to `until` that their visitor did not go on to edit within `seconds`."""
    later: dict[tuple[str, str], list[Entry]] = {}
    for entry in reversed(entries):
        query = entry.query
        following = later.setdefault((query.uid, query.visitor), [])
        # Several people behind one address may be typing at once, so the very next search is not enough.
        if entry.typed_at <= until and not any(
            other.typed_at - entry.typed_at <= seconds and _is_edit(query.q, other.query.q)
            for other in following[-20:]
        ):
            yield query
        following.append(entry)


def ends_whole(text: str, language: str, dictionary: Dictionary, words: Phrases) -> bool:
    """Whether a query could end so. People also walk away from "red ket" and from "kettle with"."""
    last = lookup_key(text.rpartition(" ")[2])
    if last in words:
        return True
    if last in stop_words(language) or words.begins(last) or (len(last) == 1 and last.isascii()):
        return False
    return last in dictionary or not dictionary.begins_a_word(last)


def _is_edit(before: str, after: str) -> bool:
    before, after = lookup_key(shown(before)), lookup_key(shown(after))
    shared = Prefix.similarity(before, after)
    return before != after and shared >= max(min(len(before), len(after)) - _TAKEN_BACK, 1)
