"""One analyser for every language. Each stretch of a text is read in the way that its script needs."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress

from forage.errors import Code, ForageError
from forage.text import burmese, zawgyi
from forage.text.languages import LANGUAGES
from forage.text.memo import Memo
from forage.text.spaced import SpacedWords
from forage.text.stop_words import stop_words
from forage.text.tokens import Query, Role, Token
from forage.text.unspaced import RUN, UnspacedWords

__all__ = ["Analyser", "Query", "Token"]

_CHUNK = re.compile(r"\S+")
_MAYBE_UNSPACED = re.compile(r"[\u0e00-\u17ff\u3005-\U0010ffff]")
# In "vitamin A" the letter is no article, and as a term alone it would match every English text.
_LETTER_A = re.compile(r" A\b(?<=[^\W\d_] A)")
_LETTER_A_IN_QUERY = re.compile(_LETTER_A.pattern, re.IGNORECASE)
_LAST_WORD = re.compile(r"[^\W\d_]+$")

_WEIGHTS = {Role.WORD: 1.0, Role.CODE: 1.0, Role.HINT: 0.5, Role.STOP_WORD: 0.0}
_UNSPACED_HINT = 0.5


class Analyser:
    """Makes the terms of documents and queries. Keep one for each language; threads can share it."""

    def __init__(self, language: str = "en") -> None:
        if language not in LANGUAGES:
            message = f"`language` is {language!r}; use a two-letter ISO 639-1 code such as 'en' or 'my'."
            raise ForageError(Code.INVALID_REQUEST, message)
        self.language = language
        stops = stop_words(language)
        self._spaced = spaced = SpacedWords(language, stops)
        self._unspaced = UnspacedWords(stops)
        self._chunk_tokens = Memo(lambda chunk: [token for token, _ in spaced.read(chunk)], capacity=1 << 12)
        self._chunk_terms = Memo(lambda chunk: tuple(t.term for t, _ in spaced.read(chunk)), capacity=1 << 16)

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
            for chunk in set(compress(chunks, map(False.__eq__, misses))):
                tokens = [token for token in self._chunk_tokens[chunk] if token.term in wanted]
                for start in _places(chunk, spaced):
                    yield from _shifted(tokens, start)
            yield from (token for token in self._lettered(spaced, _LETTER_A) if token.term in wanted)

        return _placed(text, read, lambda run: self._unspaced.find(run, wanted))

    def query(self, text: str) -> Query:
        spaced, runs = _by_script(zawgyi.to_unicode(text))
        roles = [(token.term, role) for chunk in spaced.split() for token, role in self._spaced.read(chunk)]
        roles += [(token.term, Role.HINT) for token in self._lettered(spaced, _LETTER_A_IN_QUERY)]
        words = [(term, role, [term]) for term, role in roles]
        words += [word for _, run in runs for word in self._unspaced.query_words(run)]
        if not any(role in (Role.WORD, Role.CODE) for _, role, _ in words):  # "The Who"
            words = [
                (word, Role.WORD if role is Role.STOP_WORD else role, terms) for word, role, terms in words
            ]

        weights: Counter[str] = Counter()
        for _, role, terms in words:
            for term in terms:
                weights[term] += _WEIGHTS[role]
        for _, run in runs:
            for term in self._unspaced.terms(run):
                weights[term] += _UNSPACED_HINT
        return Query(
            weights=dict(+weights),
            words=frozenset(t for _, role, terms in words if role in (Role.WORD, Role.CODE) for t in terms),
            codes=frozenset(word for word, role, _ in words if role is Role.CODE),
            highlighted=frozenset(word for word, role, _ in words if role is not Role.STOP_WORD),
        )

    def _lettered(self, spaced: str, letter: re.Pattern[str]) -> Iterator[Token]:
        """A word and the letter after it as one term."""
        for match in letter.finditer(spaced):
            word = _LAST_WORD.search(spaced, max(0, match.start() - 32), match.start())
            if word and (terms := self._chunk_terms[word[0]]):
                yield Token(f"{terms[0]} a", word.start(), match.end())


def _by_script(text: str) -> tuple[str, list[tuple[int, str]]]:
    """The text with its unspaced runs blanked out, and those runs with their offsets."""
    if text.isascii() or not _MAYBE_UNSPACED.search(text):
        return text, []
    text = burmese.fix_digits(text)
    runs = [(run.start(), run[0]) for run in RUN.finditer(text)]
    parts, done = [], 0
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
    return sorted(tokens, key=lambda token: (token.start, token.end, token.term))


def _shifted(tokens: Iterable[Token], by: int) -> list[Token]:
    return [Token(term, start + by, end + by) for term, start, end in tokens]


def _places(chunk: str, text: str) -> Iterator[int]:
    """Where the chunk stands between spaces."""
    end = 0
    while (start := text.find(chunk, end)) >= 0:
        end = start + len(chunk)
        if not text[start - 1 : start].strip() and not text[end : end + 1].strip():
            yield start
