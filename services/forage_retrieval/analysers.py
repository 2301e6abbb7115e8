"""One analyser for each language, shared because it remembers the words that it has seen."""

from functools import cache

from forage.catalog import Index
from forage.text.analyser import Analyser

_for_language = cache(Analyser)


def analyser_of(index: Index) -> Analyser:
    return _for_language(index.settings.language)
