"""Which word follows which in a log's queries: trigrams with interpolated Kneser-Ney smoothing.

After Chen and Goodman, "An Empirical Study of Smoothing Techniques for Language Modeling". Each distinct
query counts once, for what is wanted is the chance of a query that nobody has typed yet.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from forage.text.dictionary import Dictionary
from forage.text.memo import Memo
from forage.text.wording import MAX_CHARACTERS, lookup_key
from forage_completion.phrases import Phrases

# Shown texts hold no control characters, so these are no words.
_START, _END = "\x02", "\x03"
_DISCOUNT = 0.8
# Beside the log's words: a new one from the dictionary, one that ends like a known one, and one as typed.
_IN_DICTIONARY, _BY_ANALOGY, _AS_TYPED = 1, 3e-6, 1e-6
_WORDS_WITH_ENDS, _LONGEST_END, _MOST_LETTERS_HEARD = 5000, 16, 6
_SHORTEST_LOOKED_UP = 2
# Of the search: the words tried at the prefix and after it, and the steps in all.
_FIRST_WORDS, _NEXT_WORDS, _STEPS = 12, 7, 50


class WordModel:
    def __init__(self, queries: Iterable[str]) -> None:
        trigrams = Counter(
            gram
            for words in ([_START, _START, *q.split(), _END] for q in queries)
            # A context is looked up without its accents, so its spellings must share one total.
            for keys in [list(map(lookup_key, words))]
            for gram in zip(keys, keys[1:], words[2:], strict=False)
        )
        bigrams = Counter(gram[1:] for gram in trigrams)
        unigrams = Counter(gram[1] for gram in bigrams)
        total = unigrams.total()
        self._words = Phrases().plus({word: n / total for word, n in unigrams.items()})
        self._word_ends = Phrases().plus(_word_ends(unigrams))
        # The longest context first: its followers' discounted chances, and what it leaves to a shorter one.
        self._orders = [_discounted(trigrams.items()), _discounted(bigrams.items())]
        self._likeliest_after = Memo(self._followers, capacity=1 << 14)

    def complete(self, prefix: str, count: int, dictionary: Dictionary) -> dict[str, float]:
        """The likeliest queries that go on from the prefix, each with its chance given the prefix."""
        *head, last = prefix.split(" ")
        key = lookup_key(last)
        chances, left = self._next((_START, _START, *head)[-2:], key, _FIRST_WORDS)
        # A first word has nothing before it to show that it belongs here.
        if head and len(key) >= _SHORTEST_LOOKED_UP:
            for word, share in dictionary.beginning(key, _FIRST_WORDS // 2).items():
                chances.setdefault(word, left * _IN_DICTIONARY * share)
        for word, share in self._by_analogy(last).items():
            chances.setdefault(word, left * _BY_ANALOGY * share)
        if len(key) > _SHORTEST_LOOKED_UP:
            chances.setdefault(last, left * _AS_TYPED)
        chances.pop(_END, None)
        total, said = sum(chances.values()), "".join(head)
        paths = [(-p / total, (*head, word)) for word, p in chances.items() if not repeats(word, said)]
        heapq.heapify(paths)
        found: dict[str, float] = {}
        for _ in range(_STEPS):
            if not paths or len(found) == count:
                break
            cost, words = heapq.heappop(paths)
            if words[-1] != _END:
                followers, said = self._likeliest_after[" ".join((_START, *words)[-2:])], "".join(words)
                fresh = [(p, word) for p, word in followers if not repeats(word, said)]
                left = 1 - sum(p for p, _ in followers) + sum(p for p, _ in fresh)
                for p, word in fresh:
                    heapq.heappush(paths, (cost * p / left, (*words, word)))
            elif len(text := " ".join(words[:-1])) <= MAX_CHARACTERS and text != prefix:
                found[text] = -cost
        return found

    def _by_analogy(self, opening: str) -> dict[str, float]:
        """Ends a new word as known ones with the same last letters end: a compound, or unspaced text."""
        for kept in range(min(len(opening) - 1, _MOST_LETTERS_HEARD), 2 if opening.isascii() else 0, -1):
            found = self._word_ends.top(lookup_key(opening[-kept:]), 3)
            if ends := {end[kept:]: weight for end, weight in found.items() if end[kept:]}:
                return {opening + end: weight / sum(ends.values()) for end, weight in ends.items()}
        return {}

    def _followers(self, context: str) -> list[tuple[float, str]]:
        chances, _ = self._next(context.split(" "), "", _NEXT_WORDS)
        return heapq.nlargest(_NEXT_WORDS, ((p, word) for word, p in chances.items()))

    def _next(self, context: Sequence[str], key: str, count: int) -> tuple[dict[str, float], float]:
        """The likeliest next words that begin with `key`, and the weight of a word with no context."""
        chances: dict[str, float] = defaultdict(float)
        left = 1.0
        for skipped, (table, leftovers) in enumerate(self._orders):
            before = "\t".join(map(lookup_key, context[skipped:]))
            if before in leftovers:
                for gram, p in table.top(f"{before}\t{key}", count).items():
                    chances[gram.rpartition("\t")[2]] += left * p
                left *= leftovers[before]
        for word, p in self._words.top(key, count).items():
            chances[word] += left * p
        return chances, left


def repeats(word: str, said: str) -> bool:
    """`said` is the words so far without spaces: neither "note book" nor "notebook" follows the other."""
    return len(word) > 3 and word in said


def _word_ends(words: Mapping[str, int]) -> Counter[str]:
    ends = Counter[str]()
    for word, times in Counter(words).most_common(_WORDS_WITH_ENDS):
        for start in range(max(len(word) - _LONGEST_END, 0), len(word) - 1):
            ends[word[start:]] += times
    return ends


def _discounted(counts: Iterable[tuple[Sequence[str], int]]) -> tuple[Phrases, dict[str, float]]:
    grams = [("\t".join(gram[:-1]), gram[-1], n) for gram, n in counts]
    totals, kinds = Counter[str](), Counter[str]()
    for context, _, n in grams:
        totals[context] += n
        kinds[context] += 1
    chances = {f"{context}\t{word}": (n - _DISCOUNT) / totals[context] for context, word, n in grams}
    return Phrases().plus(chances), {c: _DISCOUNT * kinds[c] / total for c, total in totals.items()}
