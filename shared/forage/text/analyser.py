"""One analyser for every language. Each stretch of a text is read in the way that its script needs."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress
from operator import attrgetter, not_

from forage.errors import Code, ForageError
from forage.text import burmese, zawgyi
from forage.text.languages import LANGUAGES
from forage.text.memo import Memo
from forage.text.spaced import SpacedWords
from forage.text.stop_words import stop_words
from forage.text.tokens import Query, QueryWord, Role, Token
from forage.text.unspaced import RUN, UnspacedWords

__all__ = ["Analyser", "Query", "Token"]

_CHUNK = re.compile(r"\S+")
_PUNCTUATION = '.,;:!?()[]"“”'
_MAYBE_UNSPACED = re.compile(r"[\u0e00-\u17ff\u3005-\U0010ffff]")
# In "vitamin A" the letter is no article, and as a term alone it would match every English text.
_LETTER_A = re.compile(r" A\b(?<=[^\W\d_] A)")
_LETTER_A_IN_QUERY = re.compile(_LETTER_A.pattern, re.IGNORECASE)
_LAST_WORD = re.compile(r"[^\W\d_]+$")

_WEIGHTS = {Role.WORD: 1.0, Role.CODE: 1.0, Role.SPELLING: 0.5, Role.PART: 0.5}


class Analyser:
    """Makes the terms of documents and queries. Keep one for each language; threads can share it."""

    def __init__(self, language: str = "en") -> None:
        if language not in LANGUAGES:
            message = f"`language` is {language!r}; use a two-letter ISO 639-1 code such as 'en' or 'my'."
            raise ForageError(Code.INVALID_REQUEST, message)
        self.language = language
        stops = stop_words(language)
        self._spaced = SpacedWords(language, stops)
        self._unspaced = UnspacedWords(stops)
        self._chunk_terms: Memo[tuple[str, ...]] = Memo(self._terms_of_chunk, capacity=1 << 16)
        self._chunk_tokens = Memo(self._tokens_of_chunk, capacity=1 << 12)

    def terms(self, text: str) -> list[str]:
        """The terms to index, with repeats and in no set order: those of `tokens`, made much faster."""
        spaced, runs = _by_script(zawgyi.to_unicode(text))
        terms = list(chain.from_iterable(map(self._chunk_terms.__getitem__, spaced.split())))
        terms += (token.term for token in self._lettered(spaced, _LETTER_A))
        for _, run in runs:
            terms += self._unspaced.terms(run)
        return terms

    def tokens(self, text: str) -> list[Token]:
        """Every term with its place in the text, in reading order."""

        def read(spaced: str) -> Iterator[Token]:
            for chunk in _CHUNK.finditer(spaced):
                yield from _shifted(self._chunk_tokens[chunk[0]], chunk.start())
            yield from self._lettered(spaced, _LETTER_A)

        return _placed(text, read, self._unspaced.tokens)

    def find(self, text: str, wanted: frozenset[str]) -> list[Token]:
        """The places of some terms or unspaced words, in reading order, without tokenising the rest."""

        def read(spaced: str) -> Iterator[Token]:
            chunks = spaced.split()
            misses = map(wanted.isdisjoint, map(self._chunk_terms.__getitem__, chunks))
            for chunk in set(compress(chunks, map(not_, misses))):
                tokens = self._chunk_tokens[chunk]
                for at in _places(chunk, spaced):
                    yield from [Token(term, at + a, at + b) for term, a, b in tokens if term in wanted]
            yield from (token for token in self._lettered(spaced, _LETTER_A) if token.term in wanted)

        return _placed(text, read, lambda run: self._unspaced.find(run, wanted))

    def query(self, text: str) -> Query:
        spaced, runs = _by_script(zawgyi.to_unicode(text))
        chunks = [chunk.strip(_PUNCTUATION) for chunk in spaced.split()]
        roles = [(token.term, role) for chunk in chunks for token, role in self._spaced.read(chunk)]
        roles += [(token.term, Role.SPELLING) for token in self._lettered(spaced, _LETTER_A_IN_QUERY)]
        words = [QueryWord(term, role, {term: 1.0}, [term], []) for term, role in roles]
        words += [word for _, run in runs for word in self._unspaced.query_words(run)]
        return _gathered(words)

    def _terms_of_chunk(self, chunk: str) -> tuple[str, ...]:
        bare = chunk.strip(_PUNCTUATION)
        if bare != chunk:  # most new chunks are a known word and a comma
            return self._chunk_terms[bare]
        return tuple(token.term for token, _ in self._spaced.read(chunk))

    def _tokens_of_chunk(self, chunk: str) -> list[Token]:
        bare = chunk.strip(_PUNCTUATION)
        if bare != chunk:
            return _shifted(self._chunk_tokens[bare], chunk.index(bare))
        if chunk.isascii() and chunk.isalpha():
            return [Token(term, 0, len(chunk)) for term in self._chunk_terms[chunk]]
        return [token for token, _ in self._spaced.read(chunk)]

    def _lettered(self, spaced: str, letter: re.Pattern[str]) -> Iterator[Token]:
        """A word and the letter after it as one term."""
        for match in letter.finditer(spaced):
            word = _LAST_WORD.search(spaced, max(0, match.start() - 32), match.start())
            if word and (terms := self._chunk_terms[word[0]]):
                yield Token(f"{terms[0]} a", word.start(), match.end())


def _gathered(words: list[QueryWord]) -> Query:
    def having(*roles: Role) -> list[QueryWord]:
        return [word for word in words if word.role in roles]

    if not having(Role.WORD, Role.CODE):  # "The Who": the stop words are all that there is
        words = [word._replace(role=Role.WORD) for word in words]
    weights: dict[str, float] = {}
    for word in having(*_WEIGHTS):
        for term, weight in word.weights.items():
            weights[term] = max(weights.get(term, 0.0), weight * _WEIGHTS[word.role])
    fragments = [fragment for word in having(Role.WORD) for fragment in word.fragments]
    fragments += [part.word for part in having(Role.PART) if len(part.word) > 1]
    return Query(
        weights=weights,
        words=frozenset(term for word in having(Role.WORD, Role.CODE) for term in word.needed),
        codes=frozenset(code.word for code in having(Role.CODE)),
        highlighted=frozenset(word.word for word in having(Role.WORD, Role.CODE, Role.SPELLING)),
        fragments=frozenset(fragments),
    )


def _by_script(text: str) -> tuple[str, list[tuple[int, str]]]:
    """The text with its unspaced runs blanked out, and those runs with their offsets."""
    if text.isascii() or not _MAYBE_UNSPACED.search(text):
        return text, []
    text = burmese.fix_digits(text)
    runs = [(run.start(), run[0]) for run in RUN.finditer(text)]
    parts: list[str] = []
    done = 0
    for start, run in runs:
        parts += text[done:start], " " * len(run)
        done = start + len(run)
    return "".join(parts) + text[done:], runs


def _placed(
    text: str, read_spaced: Callable[[str], Iterable[Token]], read_run: Callable[[str], Iterable[Token]]
) -> list[Token]:
    """What the two readers find, with offsets into the text as it was given, Zawgyi or not."""
    converted = zawgyi.convert(text)
    spaced, runs = _by_script(converted.text if converted else text)
    tokens = list(read_spaced(spaced))
    for start, run in runs:
        tokens += _shifted(read_run(run), start)
    if converted:
        tokens = [
            Token(term, converted.starts[start], converted.ends[end - 1]) for term, start, end in tokens
        ]
    return sorted(tokens, key=attrgetter("start", "end", "term"))


def _shifted(tokens: Iterable[Token], by: int) -> list[Token]:
    return [Token(term, start + by, end + by) for term, start, end in tokens]


def _places(chunk: str, text: str) -> Iterator[int]:
    """Where the chunk stands between spaces."""
    end = 0
    while (start := text.find(chunk, end)) >= 0:
        end = start + len(chunk)
        if not text[start - 1 : start].strip() and not text[end : end + 1].strip():
            yield start
