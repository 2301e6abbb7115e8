"""What a searcher can see of a document at a glance, as labels to show on chips."""

from collections.abc import Iterator, Mapping
from typing import Any

from forage.catalog import IndexSettings
from forage.documents import displayed, leaves, searched_texts
from forage.text.analyser import Analyser
from forage.values import as_keyword

_LONGEST_VALUE, _MOST_VALUES = 40, 100
_CHARACTERS_READ = 600
_SMALL_PIXELS, _LARGE_PIXELS = 200_000, 2_000_000
_OBLONG = 1.15


def of_fields(fields: Mapping[str, Any], settings: IndexSettings, analyser: Analyser) -> Iterator[str]:
    """Values such as `colour: red`, and keywords such as `kettle`. Only displayed fields give any."""
    values = [
        f"{field}: {as_keyword(value)}"
        for field, _, value in leaves(displayed(fields, settings))
        if field != settings.id_field and 0 < len(str(value).strip()) <= _LONGEST_VALUE
    ]
    yield from values[:_MOST_VALUES]
    text = "\n".join(searched_texts(fields, settings, displayed=True).values())
    telling = analyser.query(text[:_CHARACTERS_READ]).words
    for token in analyser.tokens(text[: _CHARACTERS_READ + _LONGEST_VALUE]):
        word = text[token.start : token.end].lower()
        if token.term in telling and token.start < _CHARACTERS_READ and len(word) > 1 and not word.isdigit():
            yield word


def of_picture(width: int, height: int, colours: list[str]) -> Iterator[str]:
    yield from (f"in {colour}" for colour in colours)
    shape = "wide" if width > _OBLONG * height else "tall" if height > _OBLONG * width else "square"
    yield f"{shape} picture"
    if not _SMALL_PIXELS <= width * height < _LARGE_PIXELS:
        yield "small picture" if width * height < _SMALL_PIXELS else "large picture"
