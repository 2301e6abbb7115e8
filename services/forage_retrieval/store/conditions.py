"""Filters in the engine's terms, and the payload that they run on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import assert_never

import qdrant_edge as edge

from forage import filters
from forage.values import Scalar, as_exact_number, as_keyword, as_number

KEYWORDS, NUMBERS = "k", "n"


@dataclass(frozen=True)
class Among:
    keys: Iterable[int]
    negated: bool = False


@dataclass(frozen=True)
class HasVector:
    name: str


@dataclass(frozen=True)
class HasKeyword:
    """Stricter than the filter language's `IN`, to which 30 and "30.00" are the same."""

    field: str
    keywords: Sequence[str]


Condition = filters.Filter | Among | HasVector | HasKeyword
# All of them must hold.
Where = Sequence[Condition]


def slot(field: str) -> str:
    """A field's name may hold dots, quotes and brackets, which mean something in the engine's paths."""
    return "f" + field.encode().hex()


def field_of(slot: str) -> str:
    return bytes.fromhex(slot[1:]).decode()


def path(kind: str, field: str) -> str:
    return f"{kind}.{slot(field)}"


def filterable(values: Mapping[str, Sequence[Scalar]]) -> dict[str, dict[str, list[str] | list[float]]]:
    """An index holds values of one type, so each field is kept twice: as keywords and as numbers."""
    numbers = {f: [n for n in map(as_number, held) if n is not None] for f, held in values.items()}
    return {
        KEYWORDS: {slot(f): list(dict.fromkeys(map(as_keyword, held))) for f, held in values.items()},
        NUMBERS: {slot(f): held for f, held in numbers.items() if held},
    }


def translate(where: Where) -> edge.Filter | None:
    return edge.Filter(must=[_condition(part) for part in where]) if where else None


def _condition(part: Condition) -> edge.Filter:
    match part:
        case filters.OneOf(field, values):
            keywords = HasKeyword(field, [as_keyword(value) for value in values])
            numbers = [number for number in map(as_exact_number, values) if number is not None]
            return edge.Filter(
                should=[
                    _condition(keywords),
                    *(_range(field, gte=number, lte=number) for number in numbers),
                ]
            )
        case filters.Compare(field, operator, number):
            bound = {"<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}[operator]
            return edge.Filter(must=[_range(field, **{bound: number})])
        case filters.Exists(field):
            return edge.Filter(must_not=[edge.IsEmptyCondition(path(KEYWORDS, field))])
        case filters.HasPicture():
            return edge.Filter(must_not=[edge.IsEmptyCondition("record.picture_size")])
        case filters.Not(operand):
            return edge.Filter(must_not=[_condition(operand)])
        case filters.And(operands):
            return edge.Filter(must=[_condition(operand) for operand in operands])
        case filters.Or(operands):
            return edge.Filter(should=[_condition(operand) for operand in operands])
        case Among(keys, negated):
            listed = edge.HasIdCondition(set(keys))
            return edge.Filter(must_not=[listed]) if negated else edge.Filter(must=[listed])
        case HasKeyword(field, listed_keywords):
            match = edge.MatchAny(list(listed_keywords))
            return edge.Filter(must=[edge.FieldCondition(path(KEYWORDS, field), match=match)])
        case HasVector(name):
            return edge.Filter(must=[edge.HasVectorCondition(name)])
        case _:
            assert_never(part)


def _range(field: str, **bounds: float) -> edge.FieldCondition:
    return edge.FieldCondition(path(NUMBERS, field), range=edge.RangeFloat(**bounds))
