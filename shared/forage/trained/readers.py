"""How a ranker reads a query and a passage. Training and serving share this, so they cannot drift apart."""

import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from forage.stored import Stored
from forage.text.analyser import Analyser, Token
from forage.text.zawgyi import to_unicode

Ids = NDArray[np.int64]
# A network's two inputs for one query and passage, or for a batch of them. In both, 0 is padding.
Pair = tuple[Ids, Ids]

# Words outside the vocabulary share this many rows, by their hash, so that they still match themselves.
SPARE_ROWS = 2048
# Far more than a word ever averages. Cutting first bounds the work on a huge text.
_CHARACTERS_PER_WORD = 24
_WINDOW = 160
_REMEMBERED = 1 << 13


def words_of(text: str, analyser: Analyser) -> Iterator[Token]:
    """One term for each place, in reading order: stems, and syllables where there are no spaces."""
    end = 0
    for token in analyser.tokens(text):
        if token.start >= end:
            end = token.end
            yield token


def batch_of(pairs: Sequence[Pair]) -> Pair:
    def padded(rows: list[Ids]) -> Ids:
        batch = np.zeros((len(rows), max(map(len, rows))), np.int64)
        for line, row in zip(batch, rows, strict=True):
            line[: len(row)] = row
        return batch

    return padded([first for first, _ in pairs]), padded([second for _, second in pairs])


class Vocabulary(Stored):
    language: str
    # Their rows follow the padding's and the spare ones.
    terms: list[str]
    query_length: int
    passage_length: int


class WordReader:
    """Gives the rows of the query's words and of the passage's, each cut or padded to a fixed length."""

    FILE = "vocabulary.json"
    inputs = ("query", "passage")

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._analyser = Analyser(vocabulary.language)
        self._rows = {term: row for row, term in enumerate(vocabulary.terms, 1 + SPARE_ROWS)}
        self._remembered = lru_cache(_REMEMBERED)(self._look_up)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Vocabulary.load((folder / cls.FILE).read_bytes()))

    def save(self, folder: Path) -> None:
        (folder / self.FILE).write_text(self.vocabulary.model_dump_json(), "utf-8")

    def read(self, query: str, passages: Sequence[str]) -> list[Pair]:
        asked = self._ids(query, self.vocabulary.query_length)
        return [(asked, self._ids(passage, self.vocabulary.passage_length)) for passage in passages]

    def _ids(self, text: str, length: int) -> Ids:
        return self._remembered(text[: length * _CHARACTERS_PER_WORD], length)

    def _look_up(self, text: str, length: int) -> Ids:
        words = islice(words_of(text, self._analyser), length)
        rows = [self._rows.get(term) or 1 + zlib.crc32(term.encode()) % SPARE_ROWS for term, _, _ in words]
        return np.array(rows + [0] * (length - len(rows)), np.int64)


class PieceReader:
    """Gives BERT's tokens of the joined pair, and a mark for each.

    The mark is 1 in the query and 2 in the passage, and 2 more if the other text has the same token.
    """

    FILE = "tokenizer.json"
    inputs = ("tokens", "marks")

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        tokenizer.no_padding()
        tokenizer.enable_truncation(_WINDOW)
        # Someone who types "[SEP]" means those five characters.
        tokenizer.encode_special_tokens = True

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Tokenizer.from_file(str(folder / cls.FILE)))

    def save(self, folder: Path) -> None:
        self._tokenizer.save(str(folder / self.FILE), pretty=False)

    def read(self, query: str, passages: Sequence[str]) -> list[Pair]:
        asked, *texts = (to_unicode(t[: _WINDOW * _CHARACTERS_PER_WORD]).lower() for t in (query, *passages))
        return [self._pair(asked, text) for text in texts]

    def _pair(self, query: str, passage: str) -> Pair:
        encoding = self._tokenizer.encode(query, passage)
        ids = np.array(encoding.ids, np.int64)
        sides = np.array([-1 if side is None else side for side in encoding.sequence_ids])
        shared = np.isin(ids, np.intersect1d(ids[sides == 0], ids[sides == 1]))
        # Not `type_ids`, which some multilingual tokenizers leave at 0. The last separator is the passage's.
        in_passage = np.maximum.accumulate(sides) == 1
        return ids, 1 + in_passage + 2 * shared.astype(np.int64)


Reader = WordReader | PieceReader
