"""A file of training examples."""

from typing import Any

import orjson

from forage.cells import Conventions, Decimal
from forage.errors import Code, ForageError
from forage.records import Format, read_whole
from forage.trained.request import Example

# How a cell begins that holds a list, well written or not. A query may begin with a bracket too.
_LISTS = {"turns": ('["', "['"), "box": ("",)}


def read_examples(data: bytes, format: Format, decimal: Decimal | None = None) -> list[dict[str, Any]]:
    fields, said = tuple(Example.model_fields), Conventions(decimal, "text")
    records = read_whole(data, format, fields, said, lambda column: column == "relevance")
    return [
        # An empty cell leaves its field out.
        {name: _value(name, cell, number) for name, cell in record.items() if cell not in ("", None)}
        for number, record in enumerate(records, 1)
    ]


def _value(name: str, cell: Any, number: int) -> Any:
    if not (isinstance(cell, str) and cell.startswith(_LISTS.get(name, ()))):
        return cell
    try:
        return orjson.loads(cell)
    except orjson.JSONDecodeError:
        raise ForageError(
            Code.INVALID_EXAMPLES,
            f"Example {number}: `{name}` is {cell!r:.80}. Write a list as JSON does, such as "
            '["a dog", "on grass"] or [0.1, 0.2, 0.5, 0.9].',
        ) from None
