"""What has been sent of which files, so that the next run sends only the changes."""

import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from forage_cli.files import file_id
from forage_cli.indexing.folder import File

# No file has this size, so one that was sent but not confirmed counts as changed.
_UNCONFIRMED = -1


class Ledger:
    """One SQLite file for each index. It goes by the uid, so a recreated index starts with none."""

    def __init__(self, data: Path, index_uid: str) -> None:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        (data / "ledgers").mkdir(mode=0o700, exist_ok=True)
        name = f"{quote(index_uid, safe='')}.v1.sqlite"
        self._database = sqlite3.connect(data / "ledgers" / name, timeout=30)
        self._database.execute(
            "CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, size INT, modified_ns TEXT, mount BLOB)"
        )

    def close(self) -> None:
        self._database.close()

    def under(self, folder: Path) -> dict[str, File]:
        """The files by their documents' ids."""
        prefix = bytes(folder).rstrip(b"/") + b"/"
        rows = self._database.execute(
            "SELECT * FROM files WHERE substr(path, 1, ?) = ?", (len(prefix), prefix)
        )
        files = (File(_path(path), size, int(modified), _path(mount)) for path, size, modified, mount in rows)
        return {file_id(file.path): file for file in files}

    def note_sending(self, files: Iterable[File]) -> None:
        """If the run is cut short, the next one still knows that these may be in the index."""
        self.note_indexed(File(file.path, _UNCONFIRMED, 0, file.mount) for file in files)

    def note_indexed(self, files: Iterable[File]) -> None:
        rows = [(bytes(file.path), file.size, str(file.modified_ns), bytes(file.mount)) for file in files]
        with self._database:
            self._database.executemany("REPLACE INTO files VALUES (?, ?, ?, ?)", rows)

    def note_removed(self, files: Iterable[File]) -> None:
        with self._database:
            self._database.executemany("DELETE FROM files WHERE path = ?", [(bytes(f.path),) for f in files])


def _path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))
