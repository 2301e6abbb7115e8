"""What the analyser makes of a document and of a query."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple


class Token(NamedTuple):
    """A term and where it came from, in code points of the original text. Tokens may overlap."""

    term: str
    start: int
    end: int


class Role(Enum):
    """What a term counts for when it is in a query."""

    WORD = auto()
    CODE = auto()
    STOP_WORD = auto()
    SPELLING = auto()  # another way to write a word of the query: "email" for "e-mail"
    PART = auto()  # a piece of a code


class QueryWord(NamedTuple):
    """One word of a query, before the words are gathered into a `Query`."""

    word: str
    role: Role
    weights: dict[str, float]
    needed: list[str]
    """The terms that a text holds if it holds the word."""
    fragments: list[str]


@dataclass(frozen=True, slots=True)
class Query:
    weights: dict[str, float]
    """Each term's BM25 query weight."""
    words: frozenset[str]
    """The terms by which a document is judged to hold enough of the query."""
    codes: frozenset[str]
    """The terms that are whole product codes."""
    highlighted: frozenset[str] = frozenset()
    """What to mark in a hit. In unspaced scripts these are whole words, which need not be terms."""
    fragments: frozenset[str] = frozenset()
    """Parts of codes and of long words, to mark in a hit that holds nothing whole."""
