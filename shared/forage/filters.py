"""The filter language: `price < 50 AND (colour = red OR colour IN [blue, "navy blue"])`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from forage.errors import Code, ForageError
from forage.values import as_number

MAX_CHARACTERS = 100_000
MAX_DEPTH = 32


@dataclass(frozen=True)
class OneOf:
    field: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class Compare:
    field: str
    operator: Literal["<", "<=", ">", ">="]
    number: float


@dataclass(frozen=True)
class Exists:
    field: str


@dataclass(frozen=True)
class HasPicture:
    """What `EXISTS` means for an index's image field, whose value is not kept."""


@dataclass(frozen=True)
class Not:
    operand: "Filter"


@dataclass(frozen=True)
class And:
    operands: tuple["Filter", ...]


@dataclass(frozen=True)
class Or:
    operands: tuple["Filter", ...]


Filter = OneOf | Compare | Exists | HasPicture | Not | And | Or

_GRAMMAR = r"""
?any_of: all_of (_OR all_of)*
?all_of: term (_AND term)*
?term: _NOT term                    -> negate
     | "(" any_of ")"
     | text "=" text                -> equal
     | text "!=" text               -> unequal
     | text ORDER text              -> compare
     | text _IN values              -> one_of
     | text _NOT _IN values         -> none_of
     | text _EXISTS                 -> exists
     | _EXISTS text                 -> exists
     | text _NOT _EXISTS            -> missing
values: "[" (text ("," text)* ","?)? "]"
text: WORD | QUOTED

ORDER: "<=" | ">=" | "<" | ">"
WORD: /[^\s()\[\],=<>!"'][^\s()\[\],=<>!"]*/
QUOTED: /"([^"\\]|\\.)*"|'([^'\\]|\\.)*'/s
_END: /(?![^\s(\["'])/
_AND.2: "and"i _END
_OR.2: "or"i _END
_NOT.2: "not"i _END
_IN.2: "in"i _END
_EXISTS.2: "exists"i /(?![^\s)"'])/
%ignore /\s+/
"""


@v_args(inline=True)
class _Builder(Transformer[Token, Filter]):
    def any_of(self, *operands: Filter) -> Filter:
        return Or(operands)

    def all_of(self, *operands: Filter) -> Filter:
        return And(operands)

    def negate(self, operand: Filter) -> Filter:
        return Not(operand)

    def equal(self, field: str, value: str) -> Filter:
        return OneOf(field, (value,))

    def unequal(self, field: str, value: str) -> Filter:
        return Not(OneOf(field, (value,)))

    def compare(self, field: str, operator: Token, value: str) -> Filter:
        number = as_number(value)
        if number is None:
            raise ForageError(
                Code.INVALID_FILTER,
                f"`filter` compares `{field}` with `{value[:80]}`, but `{operator}` needs a number such as "
                "19.99 or a date such as 2026-01-31.",
            )
        return Compare(field, operator.value, number)

    def one_of(self, field: str, values: tuple[str, ...]) -> Filter:
        return OneOf(field, values)

    def none_of(self, field: str, values: tuple[str, ...]) -> Filter:
        return Not(OneOf(field, values))

    def exists(self, field: str) -> Filter:
        return Exists(field)

    def missing(self, field: str) -> Filter:
        return Not(Exists(field))

    def values(self, *values: str) -> tuple[str, ...]:
        return values

    def text(self, token: Token) -> str:
        return re.sub(r"\\([\\\"'])", r"\1", token[1:-1]) if token.type == "QUOTED" else str(token)


@lru_cache(maxsize=1)
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="any_of", parser="lalr", transformer=_Builder())


@lru_cache(maxsize=128)
def parse(source: str) -> Filter:
    if len(source) > MAX_CHARACTERS:
        raise ForageError(
            Code.INVALID_FILTER, f"`filter` has {len(source):,} characters; the limit is {MAX_CHARACTERS:,}."
        )
    try:
        parsed: Filter = _parser().parse(source)  # type: ignore[assignment]
    except UnexpectedInput as error:
        raise ForageError(Code.INVALID_FILTER, _explain(source, error)) from None
    if any(depth > MAX_DEPTH for depth, _ in _walk(parsed)):
        raise ForageError(Code.INVALID_FILTER, f"`filter` nests deeper than the limit of {MAX_DEPTH}.")
    return parsed


def fields_of(parsed: Filter) -> set[str]:
    return {part.field for _, part in _walk(parsed) if isinstance(part, OneOf | Compare | Exists)}


def _walk(parsed: Filter, depth: int = 0) -> Iterator[tuple[int, Filter]]:
    yield depth, parsed
    if isinstance(parsed, Not):
        yield from _walk(parsed.operand, depth + 1)
    elif isinstance(parsed, And | Or):
        for operand in parsed.operands:
            yield from _walk(operand, depth + 1)


def _explain(source: str, error: UnexpectedInput) -> str:
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        problem = f"ends too early, after `{source[-40:]}`"
    else:
        at = error.pos_in_stream or 0
        problem = f"has an unexpected `{source[at : at + 20]}` at character {at + 1}"
    return (
        f'`filter` {problem}. Write conditions such as `price < 50`, `colour IN [red, "navy blue"]` or '
        "`brand EXISTS`, joined by AND, OR and NOT, and quote values that hold spaces."
    )
