"""The pictures and texts in a folder, and the documents that they become."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forage.image_formats import SUFFIXES as PICTURE_SUFFIXES
from forage_cli.failure import CommandError
from forage_cli.files import encoded_picture, file_id, read_file

TEXT_SUFFIXES = frozenset({".txt", ".md", ".markdown"})
SEARCHED_FIELDS = ("name", "text")

# Thumbnails and rubbish that file servers and Windows keep beside the real files.
_SYSTEM_FOLDERS = frozenset({"@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information", "lost+found"})
_WORD_BREAKS = re.compile(r"[\s_]+|(?<=[a-z])(?=[A-Z][a-z])")
_CAMERA_PREFIX = re.compile(
    r"^(img|mvimg|dsc[fn]?|pxl|dji|gopr|pict|image|photo)(?=[\s\d-]+\d)", re.IGNORECASE
)
_HASH = re.compile(r"(?=[a-f]*\d)[\da-f]{4,}", re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z]{2}|[^\0-\x7f]")


@dataclass(frozen=True, slots=True)
class File:
    path: Path
    size: int
    modified_ns: int
    # Where its file system is mounted. While nothing is mounted there, its absence means nothing.
    mount: Path


def scan(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[File]:
    """In a fixed order, leaving out what is hidden. Links to folders are not followed."""
    mounts = {folder.parent: next(path for path in (folder, *folder.parents) if os.path.ismount(path))}
    for place, folders, names in os.walk(folder, onerror=on_error):
        here = Path(place)
        mounts[here] = here if os.path.ismount(here) else mounts[here.parent]
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _SYSTEM_FOLDERS)
        for path in (here / name for name in sorted(names) if name[0] != "."):
            suffix = path.suffix.lower()
            if suffix not in PICTURE_SUFFIXES and suffix not in TEXT_SUFFIXES:
                continue
            try:
                status = path.stat()
            except OSError as error:
                on_error(error)
                continue
            if stat.S_ISREG(status.st_mode):
                yield File(path, status.st_size, status.st_mtime_ns, mounts[here])


def fields_of(file: File, image_field: str) -> dict[str, Any]:
    """Only `name` and `text` are strings, so an index searches nothing else without being told."""
    fields: dict[str, Any] = {"modified": file.modified_ns // 10**9, "size": file.size}
    if name := name_words(file_id(Path(file.path.stem))):
        fields["name"] = name
    if file.path.suffix.lower() not in TEXT_SUFFIXES:
        return fields | {image_field: encoded_picture(file.path)}
    try:
        return fields | {"text": read_file(file.path).decode("utf-8-sig") if file.size else ""}
    except UnicodeDecodeError:
        raise CommandError(f"{file_id(file.path)} is not UTF-8 text. Save it as UTF-8.") from None


def name_words(stem: str) -> str | None:
    """What a person wrote in a file's name. A camera's counter or a hash would only blur the search."""
    words = _CAMERA_PREFIX.sub("", _WORD_BREAKS.sub(" ", stem).strip()).strip(" -")
    return words if _WORD.search(_HASH.sub(" ", words)) else None
