"""The base of every JSON record that outlives a process, and the format of the data folder."""

import os
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from forage.errors import Code, ForageError

FORMAT = 1
_FOLDER_FORMAT = "format.json"


def check_format(found: int, what: str) -> None:
    if found > FORMAT:
        raise ForageError(
            Code.UNSUPPORTED_FORMAT,
            f"{what} has format {found}, and this Forage reads up to {FORMAT}. Upgrade Forage.",
        )


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = FORMAT

    @classmethod
    def load(cls, data: bytes | str) -> Self:
        what = f"The stored {cls.__name__}"
        try:
            record = cls.model_validate_json(data)
        except ValidationError:
            # A newer record need not have today's fields.
            check_format(Stored.model_validate_json(data).format, what)
            raise
        check_format(record.format, what)
        return record

    def write(self, path: Path) -> None:
        write_whole(path, self.model_dump_json())


def write_whole(path: Path, text: str) -> None:
    """After a crash the file is the old one or the new one, whole."""
    draft = path.with_name(f"{path.name}.new")
    with draft.open("w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    sync_folder(path.parent)


def check_folder(data: Path) -> None:
    """Before anything opens the folder's files, for that alone may change them."""
    if (path := data / _FOLDER_FORMAT).exists():
        try:
            check_format(Stored.model_validate_json(path.read_bytes()).format, f"The data folder {data}")
        except ValidationError:
            message = f'{path} is damaged. It should hold the format of the folder, such as {{"format": 1}}.'
            raise ForageError(Code.UNSUPPORTED_FORMAT, message) from None


def mark_folder(data: Path) -> None:
    """Check the folder, and give a new one today's format."""
    check_folder(data)
    if not (data / _FOLDER_FORMAT).exists():
        Stored().write(data / _FOLDER_FORMAT)


def sync_folder(folder: Path) -> None:
    """Put its renames on disk."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
