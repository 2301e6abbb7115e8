"""A file of visits: `useful`, perhaps `user` and `task`, and a column of numbers for each behaviour."""

from pathlib import Path
from typing import Any

from forage.records import BadRecord, read_records
from forage.values import as_number
from forage_cli.failure import CommandError
from forage_cli.indexing.record_file import format_of
from forage_cli.terminal import say

_NAMED = ("user", "task", "useful")
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


def read_visits(path: Path) -> dict[str, list[dict[str, Any]]]:
    """The body of an analysis. Visits whose `useful` is empty are to be predicted."""
    rows = []
    for record in read_records(path.read_bytes(), format_of(path), _NAMED):
        if isinstance(record, BadRecord):
            raise CommandError(record.message)
        nested = record.pop("behaviour") if isinstance(record.get("behaviour"), dict) else {}
        rows.append({name: cell for name, cell in (record | nested).items() if cell not in (None, "")})
    columns = list(dict.fromkeys(name for row in rows for name in row))
    if "useful" not in columns:
        raise CommandError(f"No visit in {path} says whether it was `useful`; they have {columns!r:.300}.")

    others = [name for name in columns if name not in _NAMED]
    behaviours = [name for name in others if any(_number(row.get(name)) is not None for row in rows)]
    if ignored := [name for name in others if name not in behaviours]:
        say(f"Left out, as they hold no numbers: {', '.join(ignored)}.", "yellow")
    visits = [_visit(row, behaviours, number) for number, row in enumerate(rows, 1)]
    return {
        "visits": [visit for visit in visits if "useful" in visit],
        "predict": [visit for visit in visits if "useful" not in visit],
    }


def _visit(row: dict[str, Any], behaviours: list[str], number: int) -> dict[str, Any]:
    visit: dict[str, Any] = {name: str(row[name]) for name in ("user", "task") if name in row}
    visit["behaviour"] = {name: _number(row[name]) for name in behaviours if name in row}
    for name, value in visit["behaviour"].items():
        if value is None:
            raise CommandError(f"Visit {number}: `{name}` is {row[name]!r:.40}. Give a number, or nothing.")
    if "useful" in row:
        if (useful := _number(row["useful"])) not in (0, 1):
            raise CommandError(
                f"Visit {number}: `useful` is {row['useful']!r:.40}. Give 1 or 0, or yes or no."
            )
        visit["useful"] = bool(useful)
    return visit


def _number(cell: object) -> float | None:
    text = str(cell).strip().lower()
    if text in _TRUTHS:
        return float(_TRUTHS[text])
    return float(cell) if isinstance(cell, int | float) else as_number(text)
