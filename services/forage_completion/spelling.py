"""Finds the word that a typo stands for, by the fewest slips: a letter wrong, missing, extra or swapped."""

from collections.abc import Callable, Sequence

from rapidfuzz import process
from rapidfuzz.distance import OSA

from forage.text.dictionary import SHORTEST_MENDED, Dictionary
from forage.text.wording import lookup_key, shown
from forage_completion.corpus import Corpus
from forage_completion.phrases import Phrases, text_of

_TWO_SLIPS_FROM = 9
# People seldom miss a first letter, and short words that differ in it are usually both meant.
_ANY_FIRST_LETTER_FROM = 6
_MOST_MENDED = 8
# Of the words with a prefix's first letter, the commonest.
_COMPARED = 500


def corrected(
    q: str, dictionary: Dictionary, corpus: Corpus, may_replace: Callable[[str, str], bool]
) -> str | None:
    """The phrase with its typos mended and all else as it was typed, or None if nothing changes."""
    mended = q
    for word in reversed(dictionary.suspects(q)[:_MOST_MENDED]):
        key = lookup_key(shown(word[0]))
        if key in corpus.words:
            continue
        meant = nearest_word(key, corpus.words) or _run_together(key, corpus.phrases)
        if meant and may_replace(word[0], meant):
            mended = mended[: word.start()] + meant + mended[word.end() :]
    return None if mended == q else mended


def nearest_word(key: str, words: Phrases) -> str | None:
    """Of those equally near, the commonest."""
    near = process.extract(key, words.keys, scorer=OSA.distance, score_cutoff=_slips_allowed(key), limit=None)
    ranked = [
        (slips, -words.weights[place], place)
        for word, slips, place in near
        if word.isalpha() and (_opens_alike(key, word) or (len(key) >= _ANY_FIRST_LETTER_FROM and slips == 1))
    ]
    return text_of(words.rows[min(ranked)[2]]) if ranked else None


def mended_prefix(prefix: str, dictionary: Dictionary, vocabularies: Sequence[Phrases]) -> str:
    """The last word need only begin one that is known. It is replaced by the whole of that."""
    mended = prefix
    for word in reversed(dictionary.suspects(prefix)[:_MOST_MENDED]):
        key, whole = lookup_key(word[0]), word.end() < len(prefix)
        if any(key in words if whole else words.begins(key) for words in vocabularies):
            continue
        if not whole and dictionary.begins_a_word(key):
            continue
        found = (
            nearest_word(key, words) if whole else _nearest_opening(key, words) for words in vocabularies
        )
        if meant := next(filter(None, found), None):
            mended = mended[: word.start()] + meant + mended[word.end() :]
    return mended


def _nearest_opening(key: str, words: Phrases) -> str | None:
    alike = words.top(key[0], _COMPARED) | words.top(key[1] + key[0], _COMPARED)
    openings = {word: lookup_key(word)[: len(key) + 1] for word in alike}
    allowed = _slips_allowed(key)
    ranked = [
        (slips, -alike[word], word)
        # Cutting an opening to the right length saves up to two slips.
        for opening, _, word in process.extract(
            key, openings, scorer=OSA.distance, score_cutoff=allowed + 2, limit=None
        )
        if (slips := min(OSA.distance(key, opening[: len(key) + more]) for more in (-1, 0, 1))) <= allowed
    ]
    return str(min(ranked)[2]) if ranked else None


def _run_together(key: str, phrases: Phrases) -> str | None:
    splits = (f"{key[:cut]} {key[cut:]}" for cut in range(SHORTEST_MENDED - 1, len(key) - 2))
    return next((split for split in splits if split in phrases), None)


def _slips_allowed(key: str) -> int:
    return 2 if len(key) >= _TWO_SLIPS_FROM else 1


def _opens_alike(key: str, word: str) -> bool:
    return word[0] == key[0] or word[:2] == key[1::-1]
