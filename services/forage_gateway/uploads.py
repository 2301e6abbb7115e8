"""A body that is a file of records."""

from typing import Annotated

from fastapi import Depends, Request

from forage.errors import Code, ForageError
from forage.records import Format

_FORMATS = {format.media_type: format for format in Format} | {
    "application/jsonl": Format.JSON_LINES,
    "application/x-jsonlines": Format.JSON_LINES,
    "text/tab-separated-values": Format.CSV,
    # What browsers on Windows call a .csv file.
    "application/vnd.ms-excel": Format.CSV,
}
TAKES_RECORDS = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {"schema": {"type": "array", "items": {"type": "object"}}},
            "application/x-ndjson": {"schema": {"type": "string"}},
            "text/csv": {"schema": {"type": "string"}},
        },
    }
}


async def _file(request: Request) -> tuple[bytes, Format]:
    media_type = request.headers.get("content-type", "application/json").partition(";")[0].strip().lower()
    if media_type not in _FORMATS:
        raise ForageError(
            Code.UNSUPPORTED_MEDIA_TYPE,
            f"`Content-Type` is `{media_type[:80]}`. It should be "
            "application/json, application/x-ndjson or text/csv.",
        )
    return await request.body(), _FORMATS[media_type]


File = Annotated[tuple[bytes, Format], Depends(_file)]
