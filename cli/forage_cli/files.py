"""Local files as the API takes them."""

import base64
import os
import stat
from pathlib import Path

from forage.settings import MEGABYTE
from forage_cli.failure import CommandError

# As base64 this still fits in a request.
_LARGEST_FILE = 74 * MEGABYTE


def file_id(path: Path) -> str:
    """A folder's documents go by their whole path, which keeps the folders of one index apart."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def is_url(value: str) -> bool:
    return value[:8].lower().startswith(("http://", "https://", "data:"))


def read_file(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            problem = "it is not a file"
        elif status.st_size > _LARGEST_FILE:
            problem = f"it has {status.st_size // MEGABYTE} MB, and the limit is {_LARGEST_FILE // MEGABYTE}"
        elif data := path.read_bytes():
            return data
        else:
            problem = "it is empty"
    except (OSError, ValueError) as error:
        problem = getattr(error, "strerror", str(error))
    raise CommandError(f"Cannot read {file_id(path):.300}: {problem}.")


def encoded_picture(path: Path) -> str:
    return base64.b64encode(read_file(path)).decode("ascii")
