"""Reads JSON, JSON Lines and CSV into records. One bad line never costs the others."""

import csv
import io
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import islice
from typing import Any

from forage.cells import Conventions, InDoubt, respelt
from forage.errors import Code, ForageError
from forage.values import as_amount

# Of one request.
MAX_RECORDS = 2_000_000
_MAX_DEPTH = 32
_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 20
# Going back after a runaway quote reads the rest of the file again.
_MAX_REREADS = 5

_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_TEXT = "is not UTF-8 text. Save the file as UTF-8 (in Excel, “CSV UTF-8”)"
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum(me)?:?", re.IGNORECASE)
# What Excel makes of a code of twelve digits or more.
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+[1-9]\d")


class Format(Enum):
    JSON = "JSON"
    JSON_LINES = "JSON Lines"
    CSV = "CSV"

    @property
    def media_type(self) -> str:
        return {"JSON": "application/json", "JSON_LINES": "application/x-ndjson", "CSV": "text/csv"}[
            self.name
        ]


@dataclass(frozen=True)
class BadRecord:
    """Stands in the place of a record that cannot be read. The message names the place and the cause."""

    message: str


Record = dict[str, Any] | BadRecord
_UNSAID = Conventions()


def read_documents(
    data: bytes,
    format: Format,
    id_field: str = "id",
    image_field: str = "image",
    text_fields: Sequence[str] | None = None,
    said: Conventions = _UNSAID,
    most: float = math.inf,
) -> list[Record]:
    fields = (id_field, image_field, *(text_fields or ()))
    return read_records(data, format, fields, said, lambda name: name not in (id_field, image_field), most)


def read_whole(
    data: bytes, format: Format, fields: Sequence[str], said: Conventions, is_typed: Callable[[str], bool]
) -> list[dict[str, Any]]:
    """For a caller that can do without no record."""
    records = read_records(data, format, fields, said, is_typed)
    if bad := next((record for record in records if isinstance(record, BadRecord)), None):
        raise _malformed(format, bad.message)
    return [record for record in records if isinstance(record, dict)]


def read_records(
    data: bytes,
    format: Format,
    fields: Sequence[str] = (),
    said: Conventions = _UNSAID,
    is_typed: Callable[[str], bool] = lambda name: False,
    most: float = math.inf,
) -> list[Record]:
    """The records in order, each safe to write as JSON again. Raises when none can be read.

    `fields` are the names that mean something to the caller. They tell a CSV file's header from the titles
    above it, and a column that differs from one only in case or spacing takes its spelling. In the columns
    that `is_typed`, numbers, dates and truths are respelt. The others stay as they were written.
    More than `most` records, or lines that may each be one, are refused before they are looked into.
    """
    # Bytes that are not UTF-8 become lone surrogates, which fail only the record that holds them.
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "surrogateescape").readlines()
    first = next((line.lstrip() for line in lines if not line.isspace()), None)
    if first is None:
        raise _malformed(format, "it is empty.")
    if _SURROGATE.match(first):
        raise _malformed(format, f"it {_NOT_TEXT}.")
    if format is Format.CSV:
        records = _read_csv(_at_most(most, lines), fields, said, is_typed)
    elif format is Format.JSON or first.startswith("["):
        records = _read_json(lines, format, most)
    else:
        records = _read_json_lines(_at_most(most, lines))
    if records and isinstance(records[0], BadRecord) and not any(isinstance(one, dict) for one in records):
        raise _malformed(format, records[0].message)
    return records


def _malformed(format: Format, cause: str) -> ForageError:
    return ForageError(Code.MALFORMED_PAYLOAD, f"Cannot read the {format.value}: {cause}")


def _at_most(most: float, records: list[Any]) -> list[Any]:
    if len(records) > most:
        message = f"The file has {len(records):,} records or lines; the limit is {most:,}. Send it in parts."
        raise ForageError(Code.PAYLOAD_TOO_LARGE, message)
    return records


def _read_json(lines: list[str], format: Format, most: float) -> list[Record]:
    try:
        # Not orjson, which rounds long integers and refuses the whole file for one NaN.
        value = json.loads("".join(lines))
    except (ValueError, RecursionError) as error:
        by_line = _read_json_lines(_at_most(most, lines))
        # Database dumps call their JSON Lines ".json".
        if 2 * sum(isinstance(one, dict) for one in by_line) >= len(by_line):
            return by_line
        raise _malformed(format, _syntax_fault(error, first_line=1)) from None
    items = _at_most(most, value) if isinstance(value, list) else [value]
    return [_checked(item, f"Item {number}") for number, item in enumerate(items, 1)]


def _read_json_lines(lines: list[str]) -> list[Record]:
    records: list[Record] = []
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            records.append(_checked(json.loads(line.rstrip()), f"Line {number}"))
        except (ValueError, RecursionError) as error:
            records.append(BadRecord(_syntax_fault(error, first_line=number)))
    return records


def _syntax_fault(error: Exception, first_line: int) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return f"The value from line {first_line} is nested too deeply or holds a huge number."
    place = f"Line {first_line + error.lineno - 1}, column {error.colno}"
    found = ascii(error.doc[error.pos : error.pos + 20]) if error.pos < len(error.doc) else "the end"
    return f"{place} is not JSON: {error.msg.removesuffix(' at')} at {found}."


def _checked(value: Any, place: str) -> Record:
    if not isinstance(value, dict):
        return BadRecord(f'{place} is {json.dumps(value):.40}, not an object such as {{"id": "1"}}.')
    for name, field in value.items():
        if fault := _unstorable(name) or _unstorable(field):
            return BadRecord(f"{place}: the field {name!r:.80} {fault}.")
    return value


def _unstorable(value: Any, depth: int = 1) -> str | None:
    """Why a value would not survive being stored as JSON, if it would not."""
    match value:
        case str() if not value.isascii() and _SURROGATE.search(value):
            return _NOT_TEXT
        case float() if not math.isfinite(value):
            return f"holds {value}, which JSON has no number for. Write null or leave it out"
        case int() if not -(2**63) <= value < 2**63:
            return f"holds {value!s:.40}, which does not fit in 64 bits. Put it in quotes"
        case list() | dict() if depth > _MAX_DEPTH:
            return f"is nested more than {_MAX_DEPTH} levels deep"
        case list() | dict():
            parts = [*value, *value.values()] if isinstance(value, dict) else value
            return next(filter(None, (_unstorable(part, depth + 1) for part in parts)), None)
    return None


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]
    fault: str | None = None

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def _read_csv(
    lines: list[str], fields: Sequence[str], said: Conventions, is_typed: Callable[[str], bool]
) -> list[Record]:
    csv.field_size_limit(2**31 - 1)  # a cell may hold a picture
    spellings = {_folded(field): field for field in fields}
    hint = re.fullmatch(r'"?sep=([^\w\s"]|\t)"?\W*', lines[0], re.IGNORECASE)
    start = 1 if hint else 0
    headers = {
        delimiter: _find_header(_rows(lines, start, delimiter), spellings)
        for delimiter in (hint[1] if hint else _DELIMITERS)
    }
    delimiter = max(headers, key=lambda one: (_is_known(headers[one], spellings), headers[one].filled))
    header = headers[delimiter]
    names = _column_names(header, spellings)
    codes = [name for name in names if name in fields and not is_typed(name)]
    rows = (row for row in _rows(lines, start, delimiter) if row.line > header.line)
    records = {row.line: _record(row, header.line, names, codes) for row in rows}
    good = {line: record for line, record in records.items() if isinstance(record, dict)}
    _respell(good, list(filter(is_typed, names)), delimiter, said)
    if _ends_in_totals(list(good.values())):
        records[max(good)] = BadRecord(f"Line {max(good)} is a row of totals, and not a record. Remove it.")
    return list(records.values())


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def _rows(lines: list[str], start: int, delimiter: str) -> Iterator[_Row]:
    """The rows that hold anything, from the line at index `start`."""
    rereads = 0
    while start < len(lines):
        rest = (lines[index] for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        line = start + 1
        try:
            for cells in reader:
                row = _Row(line, [cell.strip() for cell in cells])
                if row.filled:
                    yield row
                line = start + reader.line_num + 1
            return
        except csv.Error:
            last = start + reader.line_num
            rereads += last > line
            start = line if rereads <= _MAX_REREADS else last
            lost = f", which swallows the lines up to {last}" if start > line else ""
            yield _Row(line, [], f'has a stray quote{lost}. Close it, and write a quote in a cell as ""')


def _is_known(row: _Row, spellings: dict[str, str]) -> bool:
    return any(_folded(cell) in spellings for cell in row.cells)


def _find_header(rows: Iterator[_Row], spellings: dict[str, str]) -> _Row:
    """The first row that names a known field and is wider than any title above it; or else the first."""
    top = list(islice(rows, _ROWS_ABOVE_HEADER + 1))
    for position, row in enumerate(top):
        if _is_known(row, spellings) and all(above.filled < row.filled for above in top[:position]):
            return row
    return top[0] if top else _Row(1, [], "names no columns")


def _column_names(header: _Row, spellings: dict[str, str]) -> list[str]:
    names = [
        cell if spellings.get(_folded(cell)) in header.cells else spellings.get(_folded(cell), cell)
        for cell in header.cells
    ]
    fault = header.fault or _unstorable(names)
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        fault = f"names the column {twice[0]!r:.80} more than once. Give each column its own name"
    if fault:
        raise _malformed(Format.CSV, f"The header on line {header.line} {fault}.")
    return names


def _record(row: _Row, header_line: int, names: list[str], codes: list[str]) -> Record:
    place, header = f"Line {row.line}", f"the header on line {header_line}"
    if row.fault:
        return BadRecord(f"{place} {row.fault}.")
    if any(row.cells[len(names) :]) or any(names[len(row.cells) :]):
        return BadRecord(
            f"{place} has {len(row.cells)} cells, but {header} has {len(names)}. "
            "Give every column a cell, and put quotes around one that holds a separator or a line break."
        )
    cells = list(zip(names, row.cells, strict=False))
    for column, (name, cell) in enumerate(cells, 1):
        if cell and not name:
            return BadRecord(f"{place} has {cell!r:.40} in column {column}, which {header} does not name.")
        if name in codes and _ROUNDED.fullmatch(cell):
            return BadRecord(
                f"{place} has {cell!r:.40} under {name!r:.80}: a spreadsheet has rounded a long code. "
                "Format the column as text, and save the file again."
            )
    return _checked({name: cell for name, cell in cells if cell}, place)


def _respell(records: dict[int, dict[str, Any]], names: list[str], delimiter: str, said: Conventions) -> None:
    columns = {name: {line: one[name] for line, one in records.items() if name in one} for name in names}
    try:
        changes = respelt(columns, delimiter, said)
    except InDoubt as doubt:
        raise _malformed(Format.CSV, str(doubt)) from None
    for name, changed in changes.items():
        for line, cell in columns[name].items() if changed else ():
            records[line][name] = changed.get(cell, cell)


def _ends_in_totals(records: list[dict[str, Any]]) -> bool:
    """The last row says so, and holds the sum of a column."""
    if len(records) < 3 or not _TOTAL.fullmatch(next(iter(records[-1].values()))):
        return False
    *above, last = records
    return any(
        math.isclose(total, sum(as_amount(record.get(name, "")) or 0 for record in above), rel_tol=1e-4)
        for name, cell in last.items()
        if (total := as_amount(cell))
    )
