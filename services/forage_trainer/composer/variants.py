"""Finds the documents that are one thing in several variants: they differ in one field's value.

Nothing is known of the fields but what their values show:

- Numbers and dates, such as a price or a stock count, are never compared.
- Texts are compared without the words of the values that the field takes, so a red and a blue kettle's
  titles are the same.
- A field that hardly any two variants share, such as a code, an address or the colour's own number, is not
  compared either.
- Where some variants have a title or the like in common, things that share only their categories are none.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

# A document's texts by field.
Fields = Mapping[str, str]
Words = tuple[str, ...]

_WORD = re.compile(r"[^\W_]+")
_LONGEST_VALUE = 40
# A field can be asked for if it has few values, and the usual one is short and that of several documents.
_MOST_VALUES, _MOST_WORDS, _SHARED_BY = 200, 2, 4
# A field is compared if this share of the documents has its value in common with another variant.
_COMPARED = 0.05


class Family(NamedTuple):
    field: str
    # Ids by the field's value. There are two values at least.
    variants: dict[str, list[str]]
    # They have more in common than categories.
    named: bool


def families(documents: Mapping[str, Fields]) -> list[Family]:
    found: list[Family] = []
    words = {
        id: {name: tuple(_WORD.findall(text.casefold())) for name, text in fields.items()}
        for id, fields in documents.items()
    }
    for field in sorted({name for fields in documents.values() for name in fields}):
        values = {
            id: " ".join(fields[field].casefold().split())
            for id, fields in documents.items()
            if field in fields and len(fields[field]) <= _LONGEST_VALUE
        }
        if _is_a_choice(words[id][field] for id in values):
            found += _differing_in(field, values, words)
    return [family for family in found if family.named] or found


def _is_a_choice(values: Iterable[Words]) -> bool:
    counts = Counter(values)
    shared = sum(n for value, n in counts.items() if n >= _SHARED_BY and len(value) <= _MOST_WORDS)
    return 1 < len(counts) <= _MOST_VALUES and 2 * shared > counts.total()


def _differing_in(
    field: str, values: Mapping[str, str], words: Mapping[str, Mapping[str, Words]]
) -> Iterator[Family]:
    masked = {word for id in values for word in words[id][field]}
    others: dict[str, dict[str, Words]] = defaultdict(dict)
    for id in values:
        for name, text in words[id].items():
            if name != field:
                others[name][id] = tuple(word for word in text if word not in masked)
    compared = [texts for texts in others.values() if _joins_variants(texts, values)]
    if not any(any(texts.values()) for texts in compared):
        return  # nothing says that two documents are the same thing
    groups: dict[object, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for id, value in values.items():
        groups[tuple(texts.get(id) for texts in compared)][value].append(id)
    named = any(len(set(texts.values())) > 1 and not _is_a_choice(texts.values()) for texts in compared)
    yield from (Family(field, dict(variants), named) for variants in groups.values() if len(variants) > 1)


def _joins_variants(texts: Mapping[str, Words], values: Mapping[str, str]) -> bool:
    met = defaultdict(set)
    for id, text in texts.items():
        met[text].add(values[id])
    return sum(len(met[text]) > 1 for text in texts.values()) >= _COMPARED * len(texts)
