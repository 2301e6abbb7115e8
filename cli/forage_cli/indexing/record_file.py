"""A JSON, JSON Lines or CSV file whose picture field may name local files."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from forage.cells import Conventions
from forage.documents import id_of
from forage.errors import ForageError
from forage.records import BadRecord, Format, Record, read_documents
from forage_cli.failure import CommandError
from forage_cli.files import encoded_picture, is_url
from forage_cli.indexing.target import Target
from forage_cli.indexing.upload import Document, Failure, upload
from forage_cli.terminal import counted, say

_FORMATS = {
    ".json": Format.JSON,
    ".jsonl": Format.JSON_LINES,
    ".ndjson": Format.JSON_LINES,
    ".csv": Format.CSV,
    ".tsv": Format.CSV,
}
# How a JPEG, PNG, GIF, WebP, TIFF, BMP, HEIC or AVIF file starts. A file's name may be base64 too.
_BASE64_PICTURE = re.compile(r"(/9j/|iVBOR|R0lGO|UklGR|SUkq|TU0A|Qk|AAAA)[\w+/=\s-]{32,}", re.ASCII)


def format_of(path: Path) -> Format:
    if (format := _FORMATS.get(path.suffix.lower())) is None:
        raise CommandError(
            f"Cannot read {path}: a file of records should end in {', '.join(_FORMATS)}. "
            "A spreadsheet can be saved as CSV."
        )
    return format


def index_file(target: Target, path: Path, said: Conventions) -> bool:
    """Say whether every record was indexed."""
    format = format_of(path)
    fields = target.id_field, target.image_field, target.text_fields
    records = read_documents(path.read_bytes(), format, *fields, said)
    _check_ids([record for record in records if isinstance(record, dict)], target.id_field)
    if (target.id_field, target.image_field) != (Target.id_field, Target.image_field):
        target.create()  # with the default fields the first batch does, which a write key may send
    items = (_item(record, number, target, path.parent) for number, record in enumerate(records, 1))
    outcome = upload(target, items, len(records))
    say(f"Indexed {counted(outcome.indexed, 'document')} into {target.name}; {outcome.failed:,} failed.")
    return not outcome.failed


def _check_ids(records: list[dict[str, Any]], id_field: str) -> None:
    ids = Counter(str(record[id_field]) for record in records if id_field in record)
    if records and not ids:
        raise CommandError(
            f"No record has the field {id_field!r}; the first has {list(records[0])!r:.300}. "
            "Add ids, or name their field with --id-field."
        )
    if repeated := [id for id, count in ids.items() if count > 1]:
        say(f"Repeated ids: {len(repeated):,}, such as {repeated[0]:.80}. The last record wins.", "yellow")


def _item(record: Record, number: int, target: Target, folder: Path) -> Document | Failure:
    if isinstance(record, BadRecord):
        return Failure(record.message)
    try:
        id = id_of(record, target.id_field)
    except ForageError as error:
        return Failure(f"Record {number}: {error}")
    picture = record.get(target.image_field)
    if not isinstance(picture, str) or not picture or is_url(picture) or _BASE64_PICTURE.fullmatch(picture):
        return Document(id, record)
    try:
        # A list made on Windows names its files with backslashes.
        path = folder / picture.replace("\\", "/")
        return Document(id, record | {target.image_field: encoded_picture(path)})
    except CommandError as error:
        return Failure(f"{id}: {error}")
