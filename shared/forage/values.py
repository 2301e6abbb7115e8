"""What a field's value is to filters, facets and sorting: a keyword, and perhaps a number too.

A CSV file holds only strings, so "19.99" and "2026-01-31" are ordered like the number and the date.
"""

import hashlib
import math
import re
import unicodedata
from datetime import UTC, datetime

Scalar = str | int | float | bool

# A leading zero marks a code, such as "007".
_DIGITS = r"(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)"
_NUMBER = re.compile(f"[-+]?{_DIGITS}")
CURRENCY = "[$€£¥₹₩₽₺₪฿₫]"
# An exponent has its sign, as spreadsheets and programs write it. "12E3" is a code.
_AMOUNT = re.compile(rf"([-+]?)(?:{CURRENCY}\s?)?({_DIGITS}(?:[eE][-+][0-9]{{1,2}})?)(?:\s?{CURRENCY})?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_LONGEST_KEYWORD = 160
_EXACT_DIGITS = 15


def as_number(value: Scalar) -> float | None:
    """A number, or a date as seconds since 1970 (UTC unless it names a zone)."""
    if not isinstance(value, str):
        return None if isinstance(value, bool) else float(value)
    if _DATE.match(value):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return None
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return as_amount(value)


def as_amount(text: str) -> float | None:
    """A number, perhaps with a currency's sign."""
    amount = _AMOUNT.fullmatch(text)
    return number if amount and math.isfinite(number := float(amount[1] + amount[2])) else None


def as_exact_number(value: str) -> float | None:
    """The number that `= value` also matches: 30 finds "30.00". Longer ones would match their neighbours."""
    return float(value) if len(value) <= _EXACT_DIGITS and _NUMBER.fullmatch(value) else None


def as_keyword(value: Scalar) -> str:
    """A long text is cut and ends in its hash, so that it stays distinct and small."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if not isinstance(value, str):
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)
    value = unicodedata.normalize("NFC", value)
    if len(value) <= _LONGEST_KEYWORD:
        return value
    digest = hashlib.blake2b(value.encode(), digest_size=8).hexdigest()
    return f"{value[: _LONGEST_KEYWORD - len(digest) - 1]}…{digest}"
