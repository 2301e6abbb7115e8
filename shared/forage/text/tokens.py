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
    HINT = auto()  # helps the ranking but is not asked for: a code's part, another spelling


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
