"""Filters in an engine's terms, and the payload that they run on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, assert_never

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


@dataclass(frozen=True)
class Dialect:
    """How one client spells a filter and the conditions in it."""

    # It takes `must`, `should` or `must_not`, each a list of conditions and filters.
    filter: Callable[..., Any]
    among: Callable[[Iterable[int]], Any]
    has_keyword: Callable[[str, list[str]], Any]
    in_range: Callable[[str, dict[str, float]], Any]
    is_empty: Callable[[str], Any]
    has_vector: Callable[[str], Any]

    def translate(self, where: Where) -> Any:
        return self.filter(must=[self._condition(part) for part in where]) if where else None

    def _condition(self, part: Condition) -> Any:
        match part:
            case filters.OneOf(field, values):
                keywords = self.has_keyword(path(KEYWORDS, field), [as_keyword(value) for value in values])
                numbers = [number for number in map(as_exact_number, values) if number is not None]
                equal = [self.in_range(path(NUMBERS, field), {"gte": n, "lte": n}) for n in numbers]
                return self.filter(should=[keywords, *equal])
            case filters.Compare(field, operator, number):
                bound = {"<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}[operator]
                return self.in_range(path(NUMBERS, field), {bound: number})
            case filters.Exists(field):
                return self.filter(must_not=[self.is_empty(path(KEYWORDS, field))])
            case filters.HasPicture():
                return self.filter(must_not=[self.is_empty("record.picture_size")])
            case filters.Not(operand):
                return self.filter(must_not=[self._condition(operand)])
            case filters.And(operands):
                return self.filter(must=[self._condition(operand) for operand in operands])
            case filters.Or(operands):
                return self.filter(should=[self._condition(operand) for operand in operands])
            case Among(keys, negated):
                return self.filter(must_not=[self.among(keys)]) if negated else self.among(keys)
            case HasKeyword(field, listed):
                return self.has_keyword(path(KEYWORDS, field), list(listed))
            case HasVector(name):
                return self.has_vector(name)
            case _:
                assert_never(part)
