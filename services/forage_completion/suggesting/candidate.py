"""A phrase that might be suggested."""

from typing import NamedTuple

from forage.vectors import Floats


class Candidate(NamedTuple):
    text: str
    # Its telling words, stemmed.
    terms: frozenset[str]
    # For each likely document, the chance that the phrase fits it.
    fits: Floats
    # The chance that a searcher takes it when it fits.
    appeal: float
