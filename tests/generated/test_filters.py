"""The filter language, against a plain reading of what it should mean."""

import math
import operator
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forage.errors import Code, ForageError
from forage.filters import And, Compare, Exists, Not, OneOf, Or, parse
from forage.values import as_number
from tests.api import Index, ids

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
KEYWORDS = ["and", "OR", "Not", "in", "EXISTS"]
FIELDS = ["size", "in", 'a "b".c']
VALUES = ["red", "Red", "navy blue", "or", "it's", "\\", "007", 7, 0, -2.5, 30]
DOCUMENTS = [
    {"id": str(n)}
    | {f: value for at, f in enumerate(FIELDS) if (value := held[n * (at + 1) % len(held)]) != []}
    for held in [[*VALUES, None, [], ["red", 7], [0, 30], ["007", "or"], True]]
    for n in range(34)
]


def filters(fields, values):
    conditions = st.one_of(
        st.builds(OneOf, fields, st.lists(values, max_size=3).map(tuple)),
        st.builds(Compare, fields, st.sampled_from(list(ORDERS)), st.sampled_from([-2.5, 0.0, 7.0, 29.99])),
        st.builds(Exists, fields),
    )

    def joined(parts):
        several = st.lists(parts, min_size=2, max_size=3).map(tuple)
        return st.builds(Not, parts) | st.builds(And, several) | st.builds(Or, several)

    return st.recursive(conditions, joined, max_leaves=6)


def quoted(text):
    is_bare = re.fullmatch(r"[\w.-]+", text) and text.lower() not in map(str.lower, KEYWORDS)
    return text if is_bare else '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def written(part, within=None):
    """With no more brackets than it takes."""
    match part:
        case OneOf(field, [value]):
            return f"{quoted(field)} = {quoted(value)}"
        case OneOf(field, values):
            return f"{quoted(field)} IN [{', '.join(map(quoted, values))}]"
        case Compare(field, order, number):
            return f"{quoted(field)}{order}{number}"
        case Exists(field):
            return f"{quoted(field)} EXISTS"
        case Not(operand):
            return f"NOT {written(operand, Not)}"
    text = f" {type(part).__name__} ".join(written(operand, type(part)) for operand in part.operands)
    return text if within is None or (within, type(part)) == (Or, And) else f"({text})"


def holds(part, document):
    match part:
        case Not(operand):
            return not holds(operand, document)
        case And(operands) | Or(operands):
            return (all if isinstance(part, And) else any)(holds(one, document) for one in operands)
    value = document.get(part.field)
    held = [one for one in (value if isinstance(value, list) else [value]) if one is not None]
    match part:
        case OneOf(_, values):
            return any(str(one) in values for one in held)
        case Compare(_, order, number):
            return any(ORDERS[order](one, number) for one in held if type(one) in (int, float))
    return bool(held)


any_text = st.text(max_size=5) | st.tuples(st.sampled_from(KEYWORDS), st.sampled_from(["", "x", "-1"])).map(
    "".join
)


@seeded
@given(filters(any_text, any_text))
def test_a_filter_reads_back_as_it_was_written(part):
    assert parse(written(part)) == part


@seeded
@given(st.lists(st.sampled_from([*KEYWORDS, *"()[],=<>!\"'\\ a1", "2026-01-31", "1e+99"]) | st.characters()))
def test_any_text_parses_or_is_refused_as_a_filter(pieces):
    for glue in ("", " "):
        try:
            parse(glue.join(pieces))
        except ForageError as error:
            assert error.code is Code.INVALID_FILTER


@pytest.mark.parametrize(("opening", "closing"), [("NOT ", ""), ("(a = 1 OR ", ")")])
def test_the_deepest_filter_that_fits_is_refused(opening, closing):
    with pytest.raises(ForageError, match="nests deeper"):
        parse(opening * 9000 + "a = 1" + closing * 9000)


@seeded
@given(
    st.from_regex(r"[-+$]{0,2}[0-9]{0,400}(\.[0-9]*)?(e[-+][0-9]+)?", fullmatch=True)
    | st.datetimes().map(str)
)
def test_what_is_taken_for_a_number_is_finite(text):
    assert math.isfinite(as_number(text) or 0)


def test_the_index_finds_exactly_the_documents_for_which_a_filter_holds(stack):
    @settings(seeded, max_examples=150)
    @given(filters(st.sampled_from([*FIELDS, "unknown"]), st.sampled_from(VALUES).map(str)))
    def agrees(part):
        found = ids(index.search(filter=written(part), limit=100))
        assert set(found) == {document["id"] for document in DOCUMENTS if holds(part, document)}

    with Index(stack.client) as index:
        index.add(DOCUMENTS)
        agrees()
