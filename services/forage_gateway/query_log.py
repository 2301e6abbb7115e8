"""Reads the rows of an uploaded query log. A bad row is reported by itself."""

from typing import Any

from forage.cells import Conventions, Decimal
from forage.documents import id_of
from forage.errors import Code, ForageError
from forage.queries.imported import LoggedQuery
from forage.records import MAX_RECORDS, BadRecord, Format, read_records
from forage.tasks import Failure
from forage.text.wording import MAX_CHARACTERS, shown
from forage.values import as_amount

_FIELDS = ("q", "count", "object_id")
_MOST_TIMES = 10**12


def logged_queries(
    data: bytes, format: Format, decimal: Decimal | None = None
) -> tuple[list[LoggedQuery], list[Failure]]:
    """Other fields are passed over, for logs are seldom exported with just these."""
    said = Conventions(decimal, "text")
    records = read_records(data, format, _FIELDS, said, lambda name: name == "count", MAX_RECORDS)
    rows, failed = [], []
    for number, record in enumerate(records, 1):
        if isinstance(record, BadRecord):
            failed.append(Failure(id=None, code=Code.INVALID_REQUEST.slug, message=record.message))
            continue
        try:
            rows.append(LoggedQuery(_query(record), _times(record.get("count")), _object_id(record)))
        except ValueError as error:
            failed.append(Failure(id=None, code=Code.INVALID_REQUEST.slug, message=f"Row {number}: {error}"))
    return rows, failed


def _query(record: dict[str, Any]) -> str:
    if "q" not in record:
        raise ValueError(f"`q` is missing among the fields {list(record)!r:.200}. It holds the query.")
    q = record["q"]
    text = shown(str(q)) if type(q) in (str, int) else ""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"`q` has {len(text):,} characters, and may have {MAX_CHARACTERS}: {text[:60]!r}…")
    if not text:
        raise ValueError(f"`q` is {q!r:.60}. It should be a text of 1 to {MAX_CHARACTERS} characters.")
    return text


def _times(count: Any) -> float:
    if count is None:
        return 1
    times = as_amount(count) if isinstance(count, str) else count
    if times is None or type(times) not in (int, float) or not 0 < times <= _MOST_TIMES:
        raise ValueError(f"`count` is {count!r:.60}. It should be a number above 0, up to {_MOST_TIMES:,}.")
    return float(times)


def _object_id(record: dict[str, Any]) -> str | None:
    value = record.get("object_id")
    if value in (None, ""):
        return None
    try:
        return id_of(record, "object_id")
    except ForageError:
        raise ValueError(f"`object_id` is {value!r:.60}. It should be a document's id.") from None
