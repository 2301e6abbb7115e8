"""A file of visits: `useful`, perhaps `user` and `task`, and a column of numbers for each behaviour."""

from typing import Any, NamedTuple

from forage.cells import Conventions, Decimal
from forage.errors import Code, ForageError
from forage.records import Format, read_whole
from forage.values import as_amount

_OWNERS = ("user", "task")
_NAMED = (*_OWNERS, "useful")
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


class VisitsFile(NamedTuple):
    # The body of an analysis. Visits whose `useful` is empty are to be predicted.
    body: dict[str, list[dict[str, Any]]]
    # The columns that hold no numbers.
    left_out: list[str]


def read_visits(data: bytes, format: Format, decimal: Decimal | None = None) -> VisitsFile:
    rows = []
    for record in read_whole(data, format, _NAMED, Conventions(decimal, "text"), lambda c: c not in _OWNERS):
        nested = record.pop("behaviour") if isinstance(record.get("behaviour"), dict) else {}
        rows.append({name: cell for name, cell in (record | nested).items() if cell not in (None, "")})
    columns = list(dict.fromkeys(name for row in rows for name in row))
    if "useful" not in columns:
        raise _invalid(f"No visit says whether it was `useful`; they have {columns!r:.300}.")

    others = [name for name in columns if name not in _NAMED]
    numeric = {name for row in rows for name, cell in row.items() if _number(cell) is not None}
    behaviours = numeric.intersection(others)
    visits = [_visit(row, behaviours, number) for number, row in enumerate(rows, 1)]
    body = {
        "visits": [visit for visit in visits if "useful" in visit],
        "predict": [visit for visit in visits if "useful" not in visit],
    }
    return VisitsFile(body, [name for name in others if name not in behaviours])


def _visit(row: dict[str, Any], behaviours: set[str], number: int) -> dict[str, Any]:
    visit: dict[str, Any] = {name: str(row[name]) for name in _OWNERS if name in row}
    visit["behaviour"] = {name: _number(cell) for name, cell in row.items() if name in behaviours}
    for name, value in visit["behaviour"].items():
        if value is None:
            raise _invalid(f"Visit {number}: `{name}` is {row[name]!r:.40}. Give a number, or nothing.")
    if "useful" in row:
        if (useful := _number(row["useful"])) not in (0, 1):
            raise _invalid(f"Visit {number}: `useful` is {row['useful']!r:.40}. Give 1 or 0, or yes or no.")
        visit["useful"] = bool(useful)
    return visit


def _number(cell: object) -> float | None:
    text = str(cell).strip().lower()
    if text in _TRUTHS:
        return float(_TRUTHS[text])
    return float(cell) if isinstance(cell, int | float) else as_amount(text)


def _invalid(message: str) -> ForageError:
    return ForageError(Code.INVALID_REQUEST, message)
