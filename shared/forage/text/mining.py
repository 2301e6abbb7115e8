"""What a document gives to completions and spelling: its words, its short values and its phrases."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from forage.text.segmenter import segments
from forage.text.stop_words import stop_words
from forage.text.unspaced import RUN
from forage.text.wording import lookup_key, shown

# Of one document. Its opening names its subject, and its phrases take far more room than its words.
_READ_FOR_WORDS, _READ_FOR_PHRASES = 20_000, 1000
# A value up to this long is a title, a name or a category.
_LONGEST_VALUE = 80
_LONGEST_WORD = 40
_LONGEST_PHRASE = 3

_ADDRESS = re.compile(r"(?<!\S)(?:www\.|\S{0,200}?(?:@|://|\\|/\S{0,200}[./]\w))\S*")
_CLAUSE_END = re.compile(r"""[;!?()\[\]{}<>|"“”«»。，、！？：；「」《》（）၊။]|[.,:](?!\w)| [-–—] """)
_EDGES = "'‘’`*_#-–—/=+&~^$%.,:…"
_JOINER = re.compile(r"[-/_,.]")
_LETTER = re.compile(r"[^\W\d_]")


class Yield(NamedTuple):
    words: set[str]
    # Whole short values, which are worth offering even if no other document has them.
    values: set[str]
    phrases: set[str]


class Miner:
    def __init__(self, language: str) -> None:
        self._stop_words = stop_words(language)

    def mine(self, texts: Iterable[str]) -> Yield:
        found, read = Yield(set(), set(), set()), 0
        # Short values first, so that a long text does not use up the allowance before the title is read.
        for value in sorted(texts, key=len):
            text = shown(value[: max(_READ_FOR_WORDS - read, 0)])
            if "/" in text or "@" in text or "\\" in text or "www." in text:
                text = _ADDRESS.sub("|", text)
            if len(text) <= _LONGEST_VALUE and _LETTER.search(text) and "|" not in text:
                found.values.add(text.rstrip(" .。။"))
            for clause in _CLAUSE_END.split(text):
                words = list(words_in(clause))
                found.words.update(words)
                if read < _READ_FOR_PHRASES:
                    found.phrases.update(self._phrases(words))
                read += len(clause) + 1
        return found._replace(words=self._telling(found.words), phrases=found.phrases - found.values)

    def words(self, text: str) -> set[str]:
        return self.mine([text]).words

    def is_telling(self, word: str) -> bool:
        return (
            0 < len(word) <= _LONGEST_WORD
            and lookup_key(word) not in self._stop_words
            and (word.isalpha() or bool(_LETTER.search(word)))
        )

    def _telling(self, words: set[str]) -> set[str]:
        parts = {p for word in words if not word.isalpha() for p in _JOINER.split(word) if p.isalpha()}
        return set(filter(self.is_telling, words | parts))

    def _phrases(self, words: list[str]) -> Iterator[str]:
        """Stop words and numbers bound a phrase, as punctuation does."""
        for telling, group in groupby(words, self.is_telling):
            run = list(group) if telling else []
            for start in range(len(run) - 1):
                phrase = run[start]
                for before, word in pairwise(run[start : start + _LONGEST_PHRASE]):
                    phrase += word if _written_together(before, word) else f" {word}"
                    yield phrase


def words_in(clause: str) -> Iterator[str]:
    """Stop words and numbers too."""
    for chunk in clause.split():
        if chunk.isascii() or not RUN.search(chunk):
            yield chunk.strip(_EDGES)
        else:
            yield from (chunk[start:end] for start, end in segments(chunk))


def _written_together(before: str, word: str) -> bool:
    """Korean is read in units like Chinese, but written with spaces."""
    return not word.isascii() and bool(RUN.match(word) and RUN.match(before)) and not "가" <= word[0] <= "힣"
