"""Terms of scripts that put spaces between words: folded, stemmed, and joined where they form a code."""

import re
import threading
from collections.abc import Iterator
from itertools import combinations

import Stemmer

from forage.text.codes import is_code
from forage.text.folding import fold, strip_accents
from forage.text.languages import ELIDING, NOT_IN_LATIN, STEMMERS
from forage.text.segmenter import segments
from forage.text.tokens import Role, Token

Reading = tuple[Token, Role]

_LONGEST_TERM = 64
_MOST_JOINED = 6
# ICU leaves IMG_2034.jpg, AB1001 and a stop with no space after it whole; people search for their parts.
_PIECE = re.compile(r"\d+(?:[.,]\d+)*|[^\d_.,:;\ud800-\udfff]+")
_SEARCHABLE = re.compile(r"[^\W_]|[\u2600-\u27bf\u2b50\U0001f000-\U0001faff]")  # letters, digits, emoji
_JOINERS = frozenset(["", *"-‐‑–−－_./"])
_DASHES = str.maketrans("‐–−", "---")
_THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_SHORT_NAME = re.compile(r"[^\W\d]{1,3}\d\w*")  # B12, mp3: their pieces mean little alone
_ARTICLE = re.compile(r"^(?:[cdjlmnst]|qu|un|all|d[ae]ll|nell|sull)'(?=.)")


class SpacedWords:
    """Reads one chunk, the text between two spaces, with no regard to its neighbours; so it can be cached."""

    def __init__(self, language: str, stop_words: frozenset[str]) -> None:
        self._language = language
        self._latin_language = "en" if language in NOT_IN_LATIN else language
        self._stop_words = stop_words
        self._stemmers = {
            code: Stemmer.Stemmer(STEMMERS[code], maxCacheSize=0)
            for code in (language, self._latin_language)
            if code in STEMMERS
        }
        self._stemming = threading.Lock()  # a Snowball stemmer works in a buffer of its own

    def read(self, chunk: str) -> Iterator[Reading]:
        for compound in _compounds(chunk):
            if len(compound) == 1:
                yield from self._word(compound[0])
            else:
                yield from self._compound(compound, chunk)

    def _word(self, piece: Token) -> Iterator[Reading]:
        word, start, end = piece
        if self._language in ELIDING:
            word = _ARTICLE.sub("", word)
        if _THOUSANDS.fullmatch(word):
            word = word.replace(",", "")
        plain = strip_accents(word)
        language = self._latin_language if plain[:1] < "\u0370" else self._language
        plain_stem = self._stem(plain, language)
        # Other stemmers need the accents, and may stem the same word differently when it is typed without.
        stem = plain_stem if plain == word or language == "en" else self._stem(word, language)
        if stem:
            yield Token(stem, start, end), Role.STOP_WORD if plain in self._stop_words else Role.WORD
        if plain_stem and plain_stem != stem:
            yield Token(plain_stem, start, end), Role.SPELLING

    def _stem(self, word: str, language: str) -> str:
        if stemmer := self._stemmers.get(language):
            with self._stemming:
                word = stemmer.stemWord(word) or word
        return strip_accents(word)[:_LONGEST_TERM]

    def _compound(self, pieces: list[Token], chunk: str) -> Iterator[Reading]:
        whole = _joined(pieces)
        written = fold(chunk[whole.start : whole.end]).translate(_DASHES)
        if whole.term.isalpha() and written == ".".join(whole.term):  # U.S.A.
            yield from self._word(whole)
            return
        whole_role = Role.CODE if is_code(written) else Role.WORD if _SHORT_NAME.fullmatch(written) else None
        for piece in pieces:
            for token, role in self._word(piece):
                yield token, Role.PART if whole_role else role
        if whole_role:
            yield _unstemmed(whole), whole_role
        if whole.term.isalpha():
            if len(pieces) == 2 and "-" in written:  # e-mail, T-shirt
                yield from ((token, Role.SPELLING) for token, _ in self._word(whole))
            return
        for inner in _inner_codes(pieces):
            if not whole_role:
                yield _unstemmed(inner), Role.SPELLING
            elif inner != whole:
                yield _unstemmed(inner), Role.PART


def _compounds(chunk: str) -> list[list[Token]]:
    """The chunk's folded words and numbers, grouped where they touch or a hyphen or the like joins them."""
    if chunk.isascii() and chunk.isalpha():
        return [[Token(chunk.lower(), 0, len(chunk))]]
    compounds: list[list[Token]] = []
    for span in segments(chunk):
        for match in _PIECE.finditer(chunk, *span):
            if not _SEARCHABLE.search(match[0]) or not (folded := fold(match[0]).strip()):
                continue
            piece = Token(folded, *match.span())
            if compounds and _are_joined(compounds[-1][-1], piece, chunk):
                compounds[-1].append(piece)
            else:
                compounds.append([piece])
    return compounds


def _inner_codes(pieces: list[Token]) -> Iterator[Token]:
    """Each stretch between joiners that mixes letters and digits: AB-1001 in AB-1001-XL or AB-1001.jpg."""
    cuts = [0, *(i for i in range(1, len(pieces)) if pieces[i - 1].end < pieces[i].start), len(pieces)]
    for first, last in combinations(cuts[: _MOST_JOINED + 1], 2):
        if len({piece.term[0].isdigit() for piece in pieces[first:last]}) == 2:
            yield _joined(pieces[first:last])


def _are_joined(left: Token, right: Token, chunk: str) -> bool:
    return chunk[left.end : right.start] in _JOINERS and left.term[0].isalnum() and right.term[0].isalnum()


def _joined(pieces: list[Token]) -> Token:
    return Token("".join(piece.term for piece in pieces), pieces[0].start, pieces[-1].end)


def _unstemmed(token: Token) -> Token:
    return token._replace(term=strip_accents(token.term)[:_LONGEST_TERM])
