"""Respells a table's numbers, dates and truths, which spreadsheets write as their user's country does.

One cell seldom shows its convention, so a whole column is read in each. What stays in doubt is refused.
"""

import re
import unicodedata
from calendar import month_abbr, month_name
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Literal

from forage.values import CURRENCY, as_number

Decimal = Literal["point", "comma"]
Dates = Literal["day-first", "month-first", "text"]
# Each cell by its line.
Column = Mapping[int, str]
# The plain spelling of each cell that has one.
_Reading = dict[str, str]


@dataclass(frozen=True)
class Conventions:
    """What the user says of a file. The rest is read from its cells."""

    decimal: Decimal | None = None
    dates: Dates | None = None


class InDoubt(ValueError):
    """The message names the line, the value and the remedy."""


@dataclass(frozen=True)
class _Kind:
    has_shape: Callable[[str], object]
    # By convention. Each gives None for a cell that does not follow it.
    readers: Mapping[str, Callable[[str], str | None]]
    remedy: str
    # Whether a cell that no convention reads shows its column to hold codes or lists, as 38,40,42 does.
    strict: bool = True


_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−]?)(?:(?P<before>{CURRENCY}\s?)(?P<inner>-)?)?"
    r"(?P<digits>\d[\d.,．'’\s]{0,40}?)"
    rf"(?P<power>[eE][-+]\d+)?(?P<minus>-)?(?P<after>\s?{CURRENCY})?(?(open)\))"
)
# Spreadsheets group with a no-break space. A plain one, with no decimals after it, is a telephone number's.
_DIGITS = {
    mark: re.compile(
        rf"(\d+|[1-9]\d{{0,2}}(?:(?:[{between}'’\xa0\u202f]| (?=.*[{mark}]))\d{{3}})+)(?:[{mark}](\d+))?"
    )
    for mark, between in (".,", ",.")
}
_DAYS = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
    r"(?P<day>\d\d?)[- ](?P<month>[A-Za-z]{3,9})[- ](?P<year>\d\d|\d{4})",
    r"(?P<month>[A-Za-z]{3,9}) (?P<day>\d\d?), (?P<year>\d{4})",
)
# Day and month in either order.
_EITHER = (
    r"(?P<day>\d\d?)/(?P<month>\d\d?)/(?P<year>\d\d|\d{4})",
    r"(?P<day>\d\d?)-(?P<month>\d\d?)-(?P<year>\d{4})",
)
_TIME = r"(?:,? (?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?:\s(?P<half>[AP])M)?)?"
_MOMENTS = {re.compile(day + _TIME, re.ASCII): day in _EITHER for day in (*_EITHER, *_DAYS)}
_MONTHS = {name.lower(): n for names in (month_abbr, month_name) for n, name in enumerate(names)}


def respelt(columns: Mapping[str, Column], delimiter: str, said: Conventions) -> dict[str, _Reading]:
    """For each column, the cells that change and what they become."""
    changes = {name: _truths(column) for name, column in columns.items()}
    for name, reading in _numbers(columns, delimiter, said.decimal).items():
        changes[name] |= reading
    if said.dates != "text":
        for name, reading in _dates(columns, said.dates).items():
            changes[name] |= reading
    return changes


def _truths(column: Column) -> _Reading:
    cells = set(column.values())
    return (
        {cell: cell.lower() for cell in cells} if all(c.lower() in ("true", "false") for c in cells) else {}
    )


def _numbers(columns: Mapping[str, Column], delimiter: str, said: Decimal | None) -> dict[str, _Reading]:
    readers = {"point": partial(_number, mark="."), "comma": partial(_number, mark=",")}
    kind = _Kind(
        _AMOUNT.fullmatch, readers, "Say which is the decimal mark, with the option `decimal`: point or comma"
    )

    def usual(column: Column) -> str | None:
        """Spreadsheets separate with semicolons where the comma is the decimal mark."""
        has_commas = any("," in cell for cell in column.values())
        if delimiter == ";":
            return "comma" if has_commas else None
        return None if has_commas and delimiter != "," else "point"

    # Between commas, "38,40" may as well be a list, which is what the other convention leaves it.
    return _settled(kind, columns, said, usual, distrusted="comma" if delimiter == "," else None)


def _dates(columns: Mapping[str, Column], said: Dates | None) -> dict[str, _Reading]:
    readers = {
        "day-first": partial(_moment, month_first=False),
        "month-first": partial(_moment, month_first=True),
    }
    remedy = "Say how dates are written, with the option `dates`: day-first, month-first or text"
    kind = _Kind(lambda cell: any(form.fullmatch(cell) for form in _MOMENTS), readers, remedy, strict=False)
    return _settled(kind, columns, said, usual=lambda _: None)


def _settled(
    kind: _Kind,
    columns: Mapping[str, Column],
    said: str | None,
    usual: Callable[[Column], str | None],
    distrusted: str | None = None,
) -> dict[str, _Reading]:
    """A column goes by what was said; else by its own cells, the other columns', or what is usual."""
    readings = {name: found for name, column in columns.items() if (found := _readings(kind, column))}
    if said:
        return {name: found[said] for name, found in readings.items()}
    fitting = {name: _fitting(found) for name, found in readings.items()}
    shown = {fits[0] for fits in fitting.values() if len(fits) == 1}
    settled = {}
    for name, found in readings.items():
        fits, (one, other) = fitting[name], found.values()
        if one == other:
            settled[name] = one
            continue
        chosen = fits[0] if len(fits) == 1 else min(shown) if len(shown) == 1 else usual(columns[name])
        if chosen is None or chosen not in fits or chosen == distrusted:
            raise InDoubt(f"{_doubt(name, columns[name], one, other)}. {kind.remedy}.")
        settled[name] = found[chosen]
    return settled


def _readings(kind: _Kind, column: Column) -> dict[str, _Reading]:
    """By convention, if most cells are of this kind."""
    shaped = [cell for cell in column.values() if kind.has_shape(cell)]
    if 2 * len(shaped) <= len(column):
        return {}
    cells = set(shaped)
    found = {
        convention: {cell: plain for cell in cells if (plain := read(cell))}
        for convention, read in kind.readers.items()
    }
    return {} if kind.strict and cells != set().union(*found.values()) else found


def _fitting(found: Mapping[str, _Reading]) -> list[str]:
    cells = set().union(*found.values())
    return [convention for convention, reading in found.items() if len(reading) == len(cells)]


def _doubt(name: str, column: Column, *readings: _Reading) -> str:
    line, cell = next((n, cell) for n, cell in column.items() if len({r.get(cell) for r in readings}) > 1)
    meanings = " or ".join(reading.get(cell, "text") for reading in readings)
    return f"Line {line} has {cell!r:.40} under {name!r:.80}, which could be {meanings:.80}"


def _number(cell: str, mark: str) -> str | None:
    """A currency's sign stays, for it is part of what the user wants shown."""
    if cell.isascii() and cell.isdecimal():
        return cell
    amount = _AMOUNT.fullmatch(cell)
    if not amount or not (digits := _DIGITS[mark].fullmatch(amount["digits"].replace("．", "."))):
        return None
    if (amount["open"] or amount["minus"]) and amount["digits"].isdecimal():
        return cell  # more likely a year, as in (2019) or 1990-, than an accountant's negative
    plain = unicodedata.normalize(
        "NFKC", re.sub(r"\D", "", digits[1]) + (f".{digits[2]}" if digits[2] else "")
    )
    is_negative = any(amount.group("open", "inner", "minus")) or amount["sign"] in ("-", "−")
    parts = amount.groupdict("")
    return f"{'-' if is_negative else parts['sign']}{parts['before']}{plain}{parts['power']}{parts['after']}"


def _moment(cell: str, month_first: bool) -> str | None:
    """In ISO 8601. A year of two digits is one of 1930 to 2029, as Excel has it."""
    if as_number(cell) is not None:
        return cell
    parts, either = next(
        (found, either) for form, either in _MOMENTS.items() if (found := form.fullmatch(cell))
    )
    day, month = parts.group("month", "day") if either and month_first else parts.group("day", "month")
    year = int(parts["year"]) if len(parts["year"]) == 4 else 1930 + (int(parts["year"]) - 30) % 100
    hour, minute, second = (int(part or 0) for part in parts.group("hour", "minute", "second"))
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "P")
    try:
        moment = datetime(year, int(_MONTHS.get(month.lower(), month)), int(day), hour, minute, second)
    except ValueError:
        return None
    return moment.isoformat() if parts["hour"] else moment.date().isoformat()
